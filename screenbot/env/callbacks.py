"""Defines the callbacks through which the dashboard, the recorder and others follow an episode."""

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
    """Describes one frame, and the action that was chosen on it."""

    time: float
    """Game seconds since the episode began."""
    frame: Frame
    reading: Reading
    score: float
    """The score that has been confirmed so far."""
    action: Action
    realtime: bool
    overlays: Callable[[], Sequence[Overlay]]
    """Returns what the sensors found and the policy plans. It is valid only until `on_step` returns."""


class Callback:
    """Receives an episode's events.

    The methods run between the capture of a frame and the input that answers it, so they must pass slow work
    to another thread.
    """

    def on_genome(self, genome: Genome) -> None:
        """Receive the genome that plays next. In training, its `trained` says which candidate it is."""

    def on_episode_start(self, seed: int) -> None:
        """Prepare for an episode. After an interruption, this comes again with no `on_episode_end`."""

    def areas(self) -> tuple[Area, ...]:
        """Return the areas that the next frame should hold in addition to the sensors'."""
        return ()

    def on_frame(self, frame: Frame, view: View) -> None:
        """Receive every frame before it is read, even one on which no action will be chosen."""

    def on_step(self, step: StepInfo) -> None:
        """Receive each step, including the last of an episode."""

    def on_episode_end(self, record: EpisodeRecord) -> None:
        """Receive the record of an episode that has ended."""


@dataclass(frozen=True)
class SampledFrame:
    """Holds a picture of the game, with what was read and done at that step."""

    time: float
    picture: Pixels
    """The whole game in colour, subsampled by `FrameSampler.step`."""
    overlays: Sequence[Overlay]
    values: Values
    score: float
    action: Action


class FrameSampler(Callback):
    """Captures subsampled pictures only when they are due, as they cost far more than sensor areas."""

    def __init__(self, size: tuple[int, int], most_pixels: int) -> None:
        self.step = math.ceil(math.sqrt(size[0] * size[1] / most_pixels))
        self._area = Area(0, 0, *size, self.step, self.step, colour=True)
        self._awaiting_step = False

    def is_due(self, ending: bool) -> bool:
        """Return whether the next frame should include a picture."""
        raise NotImplementedError

    def on_sample(self, sample: SampledFrame) -> None:
        raise NotImplementedError

    def areas(self) -> tuple[Area, ...]:
        # Two frames with no step between them mean that the episode is confirming an ending.
        ending, self._awaiting_step = self._awaiting_step, True
        return (self._area,) if self.is_due(ending) else ()

    def on_step(self, step: StepInfo) -> None:
        self._awaiting_step = False
        if (picture := step.frame.pixels.get(self._area)) is not None:
            values = step.reading.values
            self.on_sample(
                SampledFrame(step.time, picture, list(step.overlays()), values, step.score, step.action)
            )
