"""A person's play, in the loop that bots play in."""

import contextlib
import math
from collections.abc import Iterator

from screenbot.input.fingers import Fingers, watching_fingers
from screenbot.spec.calibration import Game
from screenbot.spec.errors import SpoiledError
from screenbot.spec.protocols import Action, Controller, Values
from screenbot.stages.live.stage import LiveStage


class Person(Controller):
    """Decides nothing: it tells which of the game's actions a person holds."""

    def __init__(self, game: Game, stage: LiveStage, fingers: Fingers, banner: str) -> None:
        self._stage, self._fingers, self._banner = stage, fingers, banner
        buttons = {action: game.calibration.buttons[action] for action in game.calibration.actions}
        self._keys = {action: key for action, key in buttons.items() if isinstance(key, str)}
        self._points = {action: point for action, point in buttons.items() if not isinstance(point, str)}

    def is_present(self) -> bool:
        return self._stage.has_focus()

    def reset(self) -> None:
        self._fingers.claim()
        self._stage.announce(self._banner)

    def act(self, observation: Values, game_time: float) -> Action:
        grip = self._fingers.take()
        # Asked after the look and the keys were taken, so that neither can be of something else.
        if not self.is_present():
            raise SpoiledError("the game lost the focus")
        clicked = (self._clicked(*each) for each in grip if not isinstance(each, str))
        return frozenset(
            [*(action for action, key in self._keys.items() if key in grip), *filter(None, clicked)]
        )

    def _clicked(self, x: int, y: int) -> str | None:
        """A click anywhere in the game counts as the nearest of its buttons."""
        view = self._stage.view
        left, top, width, height = view.region
        if not (0 <= x - left < width and 0 <= y - top < height):
            return None
        return min(self._points, key=lambda action: math.dist(view.to_screen(*self._points[action]), (x, y)))


@contextlib.contextmanager
def person_at(game: Game, stage: LiveStage, banner: str) -> Iterator[Person]:
    """`banner` tells them, in the title of a window of ours, that they are being watched."""
    buttons = [game.calibration.buttons[action] for action in game.calibration.actions]
    keys = [each for each in buttons if isinstance(each, str)]
    with watching_fingers(stage.desktop, keys, clicks=len(keys) < len(buttons)) as fingers:
        yield Person(game, stage, fingers, banner)


def describe_action(game: Game, action: str) -> str:
    button = game.calibration.buttons[action]
    return f"{action} ({f'the {button.capitalize()} key' if isinstance(button, str) else 'a click'})"
