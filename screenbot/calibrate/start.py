"""The keys and clicks that take a newly opened game into play, and the screens on which they are pressed."""

from collections.abc import Sequence
from dataclasses import dataclass

from screenbot.calibrate import words
from screenbot.calibrate.footage import Control
from screenbot.calibrate.signs import Showing, Sign, best_sign
from screenbot.calibrate.words import Text
from screenbot.spec.images import Pixels


@dataclass(frozen=True)
class StartScreen:
    """What a game shows when it is left alone for a few seconds."""

    pictures: list[Pixels]
    """In grey. The last is the one with the most detail, in which a blinking text is on."""
    colour: Pixels
    texts: list[Text]

    def sign(self, play: Sequence[Pixels], others: Sequence[Showing] = ()) -> Sign | None:
        """Return its sign, which must hold on `others` of its showings too."""
        return best_sign([self.pictures, *others], play, self.texts, words.STARTING)


@dataclass(frozen=True)
class Step:
    wait: float
    control: Control
    screen: StartScreen
    """The screen that it leaves."""


@dataclass(frozen=True)
class Start:
    steps: tuple[Step, ...] = ()

    @property
    def controls(self) -> list[Control]:
        return [step.control for step in self.steps]

    @property
    def texts(self) -> list[Text]:
        return [text for step in self.steps for text in step.screen.texts]
