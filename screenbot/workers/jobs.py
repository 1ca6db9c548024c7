"""Jobs, the protocol of workers, and the worker that runs in this process."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Protocol

from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.genome import Genome
from screenbot.spec.results import EpisodeRecord

Results = Generator[tuple[int, EpisodeRecord], None, None]
"""Yields each job's index in its batch and its record, in the order in which the jobs finish."""


@dataclass(frozen=True)
class Job:
    genome: Genome
    seed: int
    limits: Limits


class Workers(Protocol):
    def run(self, jobs: Sequence[Job]) -> Results:
        """Play the jobs and yield their results. Closing the generator cancels those that have not begun."""

    def close(self) -> None: ...


class InProcess:
    def __init__(self, runner: EpisodeRunner) -> None:
        self._runner = runner

    def run(self, jobs: Sequence[Job]) -> Results:
        for index, job in enumerate(jobs):
            yield index, self._runner.play_through(job.genome, job.seed, job.limits)

    def close(self) -> None:
        self._runner.close()
