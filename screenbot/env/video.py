"""Records videos of the opening and the ending of a genome's game."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from screenbot.env.callbacks import FrameSampler, SampledFrame, StepInfo
from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.calibration import Game
from screenbot.spec.genome import Genome
from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord

OPENING_SECONDS = 20
ENDING_SECONDS = 3
_FRAME_SECONDS = 0.08
_MAX_PIXELS = 160_000


@dataclass(frozen=True)
class Video:
    record: EpisodeRecord
    frames: Sequence[SampledFrame]
    step: int
    """How many game pixels one pixel of a frame spans."""

    @property
    def opening(self) -> list[SampledFrame]:
        return [each for each in self.frames if each.time <= OPENING_SECONDS]

    @property
    def ending(self) -> list[SampledFrame]:
        return [each for each in self.frames if each.time >= self.record.game_seconds - ENDING_SECONDS]


class _VideoSampler(FrameSampler):
    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__(size, _MAX_PIXELS)
        self.expected_seconds = math.inf
        self.on_episode_start(0)

    def on_episode_start(self, seed: int) -> None:
        self.frames: list[SampledFrame] = []
        self._time = 0.0

    def is_due(self, ending: bool) -> bool:
        if ending or not self.frames or abs(self._time - self.expected_seconds) <= ENDING_SECONDS:
            return True
        return self._time < OPENING_SECONDS and self._time > self.frames[-1].time + _FRAME_SECONDS / 2

    def on_step(self, step: StepInfo) -> None:
        self._time = step.time
        super().on_step(step)

    def on_sample(self, sample: SampledFrame) -> None:
        self.frames.append(sample)


class VideoRecorder:
    """Records videos on a stage that it opens when first needed."""

    def __init__(self, game: Game, launch: Launch) -> None:
        self._sampler = _VideoSampler(game.calibration.size)
        self._runner = EpisodeRunner(game, launch, [self._sampler])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._runner.close()

    def record(self, genome: Genome, seed: int, limits: Limits, expected_seconds: float = math.inf) -> Video:
        """Play a game and return its video, which has the ending only if that is near `expected_seconds`."""
        self._sampler.expected_seconds = expected_seconds
        record = self._runner.play_through(genome, seed, limits)
        return Video(record, self._sampler.frames, self._sampler.step)

    def record_ending(self, genome: Genome, seed: int, limits: Limits, expected_seconds: float) -> Video:
        """Return a video that has the ending. A game of an unexpected length is played a second time."""
        video = self.record(genome, seed, limits, expected_seconds)
        if video.record.game_seconds != expected_seconds:
            video = self.record(genome, seed, limits, video.record.game_seconds)
        return video
