"""Jobs, the protocol of workers, and the worker that runs in this process."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.genome import Genome
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.trajectory import Trajectory


class JobResult(NamedTuple):
    record: EpisodeRecord
    trajectory: Trajectory | None = None


Results = Generator[tuple[int, JobResult], None, None]
"""Yields each job's index in its batch and its result, in the order in which the jobs finish."""


@dataclass(frozen=True)
class Job:
    genome: Genome
    seed: int
    limits: Limits
    keep_trajectory: bool = False

    def play(self, runner: EpisodeRunner) -> JobResult:
        runner.keeps_trajectories = self.keep_trajectory
        return JobResult(runner.play_through(self.genome, self.seed, self.limits), runner.trajectory)


class Workers(Protocol):
    def run(self, jobs: Sequence[Job]) -> Results:
        """Play the jobs and yield their results. Closing the generator cancels those that have not begun."""

    def close(self) -> None: ...


class InProcess:
    def __init__(self, runner: EpisodeRunner) -> None:
        self._runner = runner

    def run(self, jobs: Sequence[Job]) -> Results:
        for index, job in enumerate(jobs):
            yield index, job.play(self._runner)

    def close(self) -> None:
        self._runner.close()
