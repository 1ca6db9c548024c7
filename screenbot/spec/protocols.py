"""The stage and policy protocols, and the values that pass through them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.geometry import Area, View
from screenbot.spec.images import ImageSpec, Pixels
from screenbot.spec.inputs import InputState
from screenbot.spec.network import Input

Mask = NDArray[np.bool_]
Values = Mapping[str, float]
"""Sensor values by `sensor.field`. One that could not be read is left out."""
PageEnding = Literal["alert", "reload"]
"""How a page may end a game with nothing to see: it shows a dialog, or it reloads itself."""


@dataclass(frozen=True)
class Overlay:
    """Something to draw over the game: a box by two corners, or a path, in game pixels."""

    shape: Literal["box", "path"]
    points: Sequence[tuple[float, float]]
    colour: tuple[int, int, int]
    label: str = ""


OWN, TARGET, OTHER = (0, 190, 80), (255, 0, 0), (255, 150, 0)
"""The colours of overlays: for what a policy moves, for what it aims at, and for all else that it sees."""


@dataclass(frozen=True)
class Frame:
    """The pixels that a stage returns for one step."""

    time: float
    """Seconds on the stage's clock. Only differences are meaningful."""
    pixels: Mapping[Area, Pixels]
    width: float | None = None
    """The game's width in its own pixels, where a window can narrow it."""
    ended: PageEnding | None = None
    """What the page did since the last capture. The pixels may already show the next game."""
    mirrored: bool = False
    """The pixels were flipped back from a mirrored game, so any text in them is reversed."""


@dataclass(frozen=True, slots=True)
class Observation:
    """The input to one decision of a policy."""

    time: float
    """Game seconds since the episode began."""
    values: Values
    images: Mapping[str, Pixels] = field(default_factory=dict)
    """Only the images that the policy asked for in `Needs.images`."""


@dataclass(frozen=True, slots=True)
class Action:
    """The output of one decision, in the calibration's button names and game pixels."""

    buttons: frozenset[str] = frozenset()
    """The names of the calibration's buttons to hold."""
    pointer: tuple[float, float] | None = None
    """Where to move the pointer, in game pixels. None leaves it, and a place outside is held at the edge."""


NO_ACTION = Action()


@dataclass(frozen=True)
class Needs:
    """The values and images that a policy observes. Nothing else is read, which saves time."""

    values: tuple[str, ...] = ()
    images: Mapping[str, ImageSpec | Area] = field(default_factory=dict)
    """Each is a shrunken picture of the whole game, or the pixels of an area as they are."""
    decide_seconds: float | None = None
    """The time from one decision to the next, where it is not the calibration's."""

    @classmethod
    def of(cls, inputs: Iterable[Input]) -> "Needs":
        return cls(tuple(each.value for each in inputs))


NO_NEEDS = Needs()


class Stage(Protocol):
    """A running game, which takes input and returns pixels."""

    @property
    def view(self) -> View: ...

    @property
    def realtime(self) -> bool:
        """Whether the game runs on between steps. If so, a frame may be stale and a seed has no effect."""

    def reset(self, seed: int) -> bool:
        """Prepare an episode, with the game found and nothing held. Return whether it was just loaded."""

    def reload(self) -> bool:
        """Load the game again and find it. Return False where that cannot be done."""

    def find(self) -> bool:
        """Search for the game again, as it may have moved. Return False if it is not there."""

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        """Hold exactly `inputs`, let `seconds` pass since the last frame, and capture `areas`."""


@dataclass(frozen=True)
class PageProblems:
    """What has gone wrong in a page since it loaded, each in words for the user."""

    missing: tuple[str, ...] = ()
    """The files that did not come, scripts first."""
    errors: tuple[str, ...] = ()
    """The errors that no script caught, oldest first."""
    rejections: tuple[str, ...] = ()
    """The same for promises. Most are harmless, as that of a post which was not sent is."""

    def __str__(self) -> str:
        """Return sentences on the likeliest causes of a game that does not run, each after a space."""
        errors = self.errors or self.rejections
        causes = [*self.missing[:2], *(f"Its script failed with {error}" for error in errors[:1])]
        return "".join(f" {cause.rstrip('.')}." for cause in causes)


@runtime_checkable
class PageStage(Protocol):
    """A stage that may have opened its game's page itself, and can then tell what went wrong in it."""

    def problems(self) -> PageProblems: ...


def problems_of(stage: Stage) -> PageProblems:
    return stage.problems() if isinstance(stage, PageStage) else PageProblems()


class Policy(Protocol):
    """Turns observations into actions."""

    needs: Needs = NO_NEEDS

    def reset(self, seed: int) -> None:
        """Forget the last episode. Any randomness in the next one derives from `seed`."""

    def act(self, observation: Observation) -> Action: ...

    def overlays(self) -> Sequence[Overlay]:
        """Return what to draw over the game to explain the last action."""
        return ()


@runtime_checkable
class FrameAlignedPolicy(Protocol):
    """A policy that shifts the time of its observations, to keep them in step with the game's frames."""

    def next_step_offset(self) -> float:
        """Return how many seconds later than usual the next observation should come. Negative is sooner."""
