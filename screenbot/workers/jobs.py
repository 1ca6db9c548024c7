"""Jobs, the protocol of workers, and the worker that runs in this process."""

import contextlib
import queue
from collections.abc import Collection, Generator, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.rollout import Rollout
from screenbot.spec.trajectory import Trajectory

_WAIT_SECONDS = 0.2
T = TypeVar("T")


class JobResult(NamedTuple):
    record: EpisodeRecord
    trajectory: Trajectory | None = None
    rollout: Rollout | None = None


Results = Generator[tuple[int, JobResult], None, None]
"""Yields each job's index in its batch and its result, in the order in which the jobs finish."""


@dataclass(frozen=True)
class Job:
    genome: Genome
    seed: int
    limits: Limits
    keep_trajectory: bool = False
    filmed_area: Area | None = None
    """With this, the episode comes back as a rollout."""

    def play(self, runner: EpisodeRunner) -> JobResult:
        runner.keeps_trajectories, runner.filmed_area = self.keep_trajectory, self.filmed_area
        record = runner.play_through(self.genome, self.seed, self.limits)
        return JobResult(record, runner.trajectory, runner.rollout)


class Workers(Protocol):
    def run(self, jobs: Sequence[Job]) -> Results:
        """Play the jobs and yield their results. Closing the generator cancels those that have not begun."""

    def close(self) -> None: ...


def completed(futures: Collection[Future[T]]) -> Iterator[Future[T]]:
    """Yield futures as they finish. On Windows, Ctrl-C cannot interrupt the wait in `as_completed`."""
    finished: queue.SimpleQueue[Future[T]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    for _ in range(len(futures)):
        done = None
        while not done:
            with contextlib.suppress(queue.Empty):
                done = finished.get(timeout=_WAIT_SECONDS)
        yield done


class InProcess:
    def __init__(self, runner: EpisodeRunner) -> None:
        self._runner = runner

    def run(self, jobs: Sequence[Job]) -> Results:
        for index, job in enumerate(jobs):
            yield index, job.play(self._runner)

    def close(self) -> None:
        self._runner.close()
