"""Jobs, and doing them in this process."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Protocol

from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.genome import Genome
from screenbot.spec.results import EpisodeRecord

Results = Generator[tuple[int, EpisodeRecord], None, None]
"""Each job's place in its batch and its record, in the order in which they end."""


@dataclass(frozen=True)
class Job:
    genome: Genome
    seed: int
    limits: Limits


class Workers(Protocol):
    def run(self, jobs: Sequence[Job]) -> Results:
        """Closing the results gives up the jobs that have not begun."""

    def close(self) -> None: ...


class InProcess:
    def __init__(self, player: EpisodeRunner) -> None:
        self._player = player

    def run(self, jobs: Sequence[Job]) -> Results:
        for place, job in enumerate(jobs):
            yield place, self._player.play_through(job.genome, job.seed, job.limits)

    def close(self) -> None:
        self._player.close()
