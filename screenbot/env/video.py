"""Films of a genome's play: how a game opens, and how it ends."""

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
_SHOT_SECONDS = 0.08
_MOST_PIXELS = 160_000


@dataclass(frozen=True)
class Video:
    record: EpisodeRecord
    shots: Sequence[SampledFrame]
    step: int
    """Game pixels to one of a picture."""

    @property
    def opening(self) -> list[SampledFrame]:
        return [shot for shot in self.shots if shot.time <= OPENING_SECONDS]

    @property
    def ending(self) -> list[SampledFrame]:
        return [shot for shot in self.shots if shot.time >= self.record.game_seconds - ENDING_SECONDS]


class _VideoSampler(FrameSampler):
    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__(size, _MOST_PIXELS)
        self.expected_seconds = math.inf
        self.on_episode_start(0)

    def on_episode_start(self, seed: int) -> None:
        self.shots: list[SampledFrame] = []
        self._time = 0.0

    def is_due(self, ending: bool) -> bool:
        if ending or not self.shots or abs(self._time - self.expected_seconds) <= ENDING_SECONDS:
            return True
        return self._time < OPENING_SECONDS and self._time > self.shots[-1].time + _SHOT_SECONDS / 2

    def on_step(self, step: StepInfo) -> None:
        self._time = step.time
        super().on_step(step)

    def on_sample(self, shot: SampledFrame) -> None:
        self.shots.append(shot)


class VideoRecorder:
    """Films on the stepped stage, which opens when first needed."""

    def __init__(self, game: Game, launch: Launch) -> None:
        self._camera = _VideoSampler(game.calibration.size)
        self._player = EpisodeRunner(game, launch, [self._camera])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._player.close()

    def film(self, genome: Genome, seed: int, limits: Limits, expected_seconds: float = math.inf) -> Video:
        """The ending is in the film only if the game lasts about `expected_seconds`."""
        self._camera.expected_seconds = expected_seconds
        record = self._player.play_through(genome, seed, limits)
        return Video(record, self._camera.shots, self._camera.step)

    def film_ending(self, genome: Genome, seed: int, limits: Limits, expected_seconds: float) -> Video:
        """As `film`, but a game of another length is played again, now that its length is known."""
        film = self.film(genome, seed, limits, expected_seconds)
        if film.record.game_seconds != expected_seconds:
            film = self.film(genome, seed, limits, film.record.game_seconds)
        return film
