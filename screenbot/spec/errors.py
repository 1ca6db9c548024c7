"""Errors that are shown to the user. Each message names the cause and the remedy."""


class ScreenbotError(Exception):
    """The base of every error that screenbot explains."""

    exit_status = 1


class NotFoundError(ScreenbotError):
    """The game, the display or a program is not there."""


class StageLostError(NotFoundError):
    """The browser or the display died or froze. A new stage may work."""


class EpisodeInterruptedError(ScreenbotError):
    """Something outside the game disturbed an episode, so its result does not measure the player."""


class UnreadableScoreError(ScreenbotError):
    """No game of a generation has a score, so there is nothing to learn from."""

    def __init__(self) -> None:
        super().__init__(
            "The final score could not be read in any game of a generation. "
            "Check the calibration with `screenbot doctor GAME`."
        )


class BadInputError(ScreenbotError):
    """An argument or a file is wrong."""

    exit_status = 2


class FocusLostError(EpisodeInterruptedError):
    """The user switched to another window. This is not a fault in the set-up."""


def require_positive(**numbers: float | None) -> None:
    for name, number in numbers.items():
        if number is not None and not 0 < number < float("inf"):
            raise BadInputError(f"--{name} must be a number above 0, not {number}.")
