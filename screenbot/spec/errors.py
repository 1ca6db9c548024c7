"""Errors meant for the user. Each message names the cause and the cure."""


class ScreenbotError(Exception):
    """The base of every error that screenbot explains."""

    exit_status = 1


class NotFoundError(ScreenbotError):
    """The game, the display or a program is not there."""


class StageLostError(NotFoundError):
    """The browser or the display died or froze. A new stage may work."""


class EpisodeInterruptedError(ScreenbotError):
    """Something outside the game disturbed an episode, so its result says nothing of the player."""


class BadInputError(ScreenbotError):
    """An argument or a file is wrong."""

    exit_status = 2


class FocusLostError(EpisodeInterruptedError):
    """The user turned to another window, which says nothing against the set-up."""


def require_positive(**numbers: float | None) -> None:
    for name, number in numbers.items():
        if number is not None and not 0 < number < float("inf"):
            raise BadInputError(f"--{name} must be a number above 0, not {number}.")
