"""Play the episodes of a generation on the workers, and collect their results."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from screenbot.env.episode import Limits
from screenbot.learning.fitness import Fitness
from screenbot.learning.warnings import SpeedReport
from screenbot.spec.base import derive_seed
from screenbot.spec.genome import Genome
from screenbot.spec.rollout import Rollout
from screenbot.spec.runs import Evaluation, RunSettings
from screenbot.spec.trajectory import Trajectory
from screenbot.workers.jobs import Job, Workers


@dataclass(frozen=True)
class Progress:
    """How far a generation has come, after one more episode."""

    generation: int
    episodes_done: int
    episodes: int
    latest: Evaluation
    seconds_left: float | None = None
    """The real time until the run ends, roughly, or None if it has no end."""


class Evaluator:
    def __init__(
        self,
        settings: RunSettings,
        workers: Workers,
        fitness: Fitness,
        on_progress: Callable[[Progress], None],
    ) -> None:
        """`on_progress` may raise, which cancels the episodes that have not begun."""
        self._settings, self._workers = settings, workers
        self._fitness, self._on_progress = fitness, on_progress
        self._speed = SpeedReport(settings.launch)
        self.seconds_left = math.inf
        """What remains of the run's minutes. At 0, no optional episode should begin."""
        self.game_seconds = 0.0
        """The game time of the whole run so far."""
        self.on_trajectory: Callable[[Trajectory], None] | None = None
        """Set by an algorithm that learns from each step. It hears of every episode, trials included."""
        self.begin(1, settings.training.seconds)

    def begin(self, generation: int, limit: float) -> None:
        self.generation, self.limit = generation, limit
        self.evaluations: list[Evaluation] = []
        self.planned = 0
        """How many episodes this generation is expected to play."""

    def play(
        self,
        entries: Mapping[int | None, Genome],
        round_: int | None,
        episodes: int,
        seconds: float | None = None,
    ) -> list[list[Evaluation]]:
        """Play every entry on the same seeds, for at most `seconds`, and return each entry's evaluations."""
        seeds = [derive_seed(self._settings.seed, self.generation, round_ or 0, n) for n in range(episodes)]
        limits = Limits(min(self.limit, seconds or self.limit), self._settings.training.stall_seconds)
        jobs = [Job(genome, seed, limits) for genome in entries.values() for seed in seeds]
        played = self.run(jobs, [candidate for candidate in entries for _ in seeds], round_)
        return [played[start : start + episodes] for start in range(0, len(jobs), episodes)]

    def run(
        self, jobs: Sequence[Job], candidates: Sequence[int | None], round_: int | None
    ) -> list[Evaluation]:
        """Play the jobs, each for its candidate, and return their evaluations in the same order."""
        return [evaluation for evaluation, _ in self.film(jobs, candidates, round_)]

    def film(
        self, jobs: Sequence[Job], candidates: Sequence[int | None], round_: int | None
    ) -> list[tuple[Evaluation, Rollout | None]]:
        """Play as `run` does, and also return the rollout of each job that names an area to film."""
        jobs = [replace(job, keep_trajectory=self.on_trajectory is not None) for job in jobs]
        self.planned = max(self.planned, len(self.evaluations) + len(jobs))
        done, trajectories, rollouts = {}, {}, {}
        try:
            with contextlib.closing(self._workers.run(jobs)) as results:
                for index, (record, trajectories[index], rollouts[index]) in results:
                    done[index] = evaluation = Evaluation(
                        candidate=candidates[index],
                        round=round_,
                        fitness=self._fitness(record),
                        episode=record.model_copy(update={"costs": None}),
                    )
                    self._speed.add(record)
                    count = len(self.evaluations) + len(done)
                    self._on_progress(Progress(self.generation, count, self.planned, evaluation))
        finally:
            # An exact sum does not depend on the order in which the workers finish.
            self.game_seconds += math.fsum(each.episode.game_seconds for each in done.values())
        for index in range(len(jobs)):
            if self.on_trajectory and (trajectory := trajectories[index]):
                self.on_trajectory(trajectory)
        self.evaluations += [done[index] for index in range(len(jobs))]
        return [(done[index], rollouts[index]) for index in range(len(jobs))]
