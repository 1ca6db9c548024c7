"""Onlookers of an episode, such as the dashboard and the recorder."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from screenbot.sensors.reader import Reading
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Action, Frame, Overlay, Values
from screenbot.spec.results import EpisodeRecord


@dataclass(frozen=True)
class StepInfo:
    """One look at the game, and what was decided on it."""

    time: float
    """Game seconds since the episode began."""
    frame: Frame
    reading: Reading
    score: float
    """The last score that could be read."""
    action: Action
    realtime: bool
    overlays: Callable[[], Sequence[Overlay]]
    """What the sensors found and the controller plans. It holds only until `see` returns."""


class Callback:
    """Called inside the loop, between a look and its keys, so it must hand any real work on."""

    def on_genome(self, genome: Genome) -> None:
        """This genome plays next. In training, its `trained` says which candidate it is."""

    def on_episode_start(self, seed: int) -> None:
        """An episode is about to start. If it is spoiled, `begin` comes again with no `finish` before it."""

    def areas(self) -> tuple[Area, ...]:
        """What the next frame should hold beside the sensors' areas."""
        return ()

    def on_frame(self, frame: Frame, view: View) -> None:
        """Take every frame before it is read, even one on which nothing will be decided."""

    def on_step(self, step: StepInfo) -> None:
        """Take one look, the last of an episode included."""

    def on_episode_end(self, record: EpisodeRecord) -> None:
        """The episode has ended."""


@dataclass(frozen=True)
class SampledFrame:
    """A moment, with its picture."""

    time: float
    picture: Pixels
    """All of the game, in colour, thinned by the camera's `step`."""
    overlays: Sequence[Overlay]
    values: Values
    score: float
    action: Action


class FrameSampler(Callback):
    """A picture costs far more than the sensors' pixels do, so it is thinned, and fetched only when due."""

    def __init__(self, size: tuple[int, int], most_pixels: int) -> None:
        self.step = math.ceil(math.sqrt(size[0] * size[1] / most_pixels))
        self._area = Area(0, 0, *size, self.step, self.step, colour=True)
        self._unseen = False

    def is_due(self, ending: bool) -> bool:
        """Whether the next look should bring a picture."""
        raise NotImplementedError

    def on_sample(self, shot: SampledFrame) -> None:
        raise NotImplementedError

    def areas(self) -> tuple[Area, ...]:
        # Two looks with no decision between them: the loop is watching an ending settle.
        ending, self._unseen = self._unseen, True
        return (self._area,) if self.is_due(ending) else ()

    def on_step(self, step: StepInfo) -> None:
        self._unseen = False
        if (picture := step.frame.pixels.get(self._area)) is not None:
            values = step.reading.values
            self.on_sample(
                SampledFrame(step.time, picture, list(step.overlays()), values, step.score, step.action)
            )
