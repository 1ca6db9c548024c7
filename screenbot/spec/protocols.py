"""The three protocols that carry everything, and what passes through them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from screenbot.spec.genome import ControllerSpec
from screenbot.spec.geometry import Area, View
from screenbot.spec.results import EpisodeRecord

Pixels = NDArray[Any]
"""Bytes in rows and columns, with a third axis of red, green and blue where there is colour."""
Mask = NDArray[np.bool_]
Action = frozenset[str]
"""The names of the buttons to hold."""
Held = frozenset[str | tuple[int, int]]
"""What a stage holds down: keys by name, and the mouse button at a point of the game."""
Values = Mapping[str, float]
"""Sensor values by `sensor.field`. One that could not be read is left out."""


@dataclass(frozen=True)
class Frame:
    time: float
    """Seconds on the stage's clock. Only differences mean anything."""
    pixels: Mapping[Area, Pixels]
    width: float | None = None
    """The game's width in its own pixels, where a window can narrow it. What lies beyond is not the game."""
    fresh: bool = False
    """The pixels are sure to show the game's latest frame. A desktop's may be older, by any while."""


@dataclass(frozen=True)
class Mark:
    """Something to draw over the game: a box by two corners, or a path, in game pixels."""

    shape: Literal["box", "path"]
    points: Sequence[tuple[float, float]]
    colour: tuple[int, int, int]
    label: str = ""


class Stage(Protocol):
    """A running game: takes keys, gives pixels."""

    @property
    def view(self) -> View: ...

    def reset(self, seed: int) -> bool:
        """Get ready for an episode, with the game found and nothing held. True if it is freshly loaded."""

    def reload(self) -> bool:
        """Load the game afresh and find it. False where that cannot be done."""

    def find(self) -> bool:
        """Look for the game again, as it may have moved. False if it is not there."""

    def step(self, held: Held, seconds: float, areas: Collection[Area]) -> Frame:
        """Hold exactly `held`, let `seconds` pass since the last frame, and look at `areas`."""


class Controller(Protocol):
    def reset(self) -> None: ...

    def act(self, observation: Values, game_time: float) -> Action: ...

    def lag(self) -> float:
        """By how many seconds the next look should come later than usual; negative for sooner."""
        return 0

    def marks(self) -> Sequence[Mark]:
        """What the controller has in mind, for overlays."""
        return ()


class Learner(Protocol):
    """Proposes controllers and hears how they did. It knows no game and no cluster."""

    def ask(self) -> Sequence[ControllerSpec]: ...

    def tell(self, fitnesses: Sequence[float]) -> None:
        """Take one finite number for each candidate of the last `ask`; more is better."""

    def state(self) -> JsonValue:
        """All that `restore` needs to go on exactly from here, after a `tell`."""

    def restore(self, state: JsonValue) -> None: ...


@runtime_checkable
class Reviewer(Protocol):
    """A learner that also cares how its candidates' games ended."""

    def review(self, episodes: Sequence[Sequence[EpisodeRecord]]) -> None:
        """Take each candidate's games, just before `tell`."""
