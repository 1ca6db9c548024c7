"""A training run: its budget, its checkpoints and its champion."""

import logging
import math
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from pathlib import Path

from screenbot.learning.algorithm import AlgorithmContext, Iteration
from screenbot.learning.champion import Champion
from screenbot.learning.evaluator import Evaluator, Progress
from screenbot.learning.learners import LEARNERS
from screenbot.learning.settings import RunPlan
from screenbot.learning.verdict import Outcome, Remedy
from screenbot.learning.warnings import TrainingWarnings
from screenbot.spec.errors import BadInputError
from screenbot.spec.runs import Checkpoint, GenerationFile, Summary
from screenbot.store.genomes import read_genome
from screenbot.store.runs import Run
from screenbot.workers.jobs import Workers

log = logging.getLogger(__name__)

# A generation that is cut short is lost, so one that has reached its trial gets a little longer.
_TRIAL_OVERRUN_SHARE = 0.05


@dataclass(frozen=True)
class TrainResult:
    """A run, as it stood after one generation."""

    generation: int
    """The number of the generation, from 1."""
    best: float
    """The highest fitness of a candidate in the first round, which all play on the same seeds."""
    median: float
    """The median fitness of the candidates in that round."""
    champion: Path
    """The genome file of the run's champion."""
    champion_fitness: float | None
    """The champion's mean over games that did not select it, or None if no score of theirs could be read."""
    champion_games: int | None
    """The number of those games."""
    champion_interval: tuple[float, float] | None
    """The 95% interval of that mean, or None if too few games have been played to tell."""
    limit: float
    """The game seconds after which an episode was cut off."""
    game_seconds: float
    """The game time of the whole run."""
    wall_seconds: float
    """The real time of the whole run."""
    run: Path
    """The run's folder."""
    game: str
    """The game's name."""
    verdict: Outcome = "unknown"
    """`learned` if the champion's fresh games are surely and well above those of random input, `chance` if
    they are not above them, and otherwise `unknown`."""
    explanation: str = ""
    """The verdict in plain sentences."""
    remedy: Remedy | None = None
    """What to try next if it has not learned: to `train` for longer, to `show` the game, or `doctor`."""


class _OutOfTimeError(Exception):
    """The run's minutes ran out within a generation."""


class TrainingRun:
    """Iterates an algorithm until the budget is spent, and saves every generation."""

    def __init__(
        self, plan: RunPlan, run: Run, workers: Workers, on_progress: Callable[[Progress], None]
    ) -> None:
        """Raise `BadInputError`, with nothing saved, if the algorithm refuses its settings."""
        self._run, self._settings, self._on_progress = run, plan.settings, on_progress
        self._warnings = TrainingWarnings(plan.game.name)
        self._checkpoint = saved = run.checkpoint()
        self._began = time.monotonic() - (saved.wall_seconds if saved else 0)
        self._evaluator = evaluator = Evaluator(plan.settings, workers, plan.fitness, self._after_episode)
        if saved:
            evaluator.game_seconds, since = saved.game_seconds, saved.summary.champion_generation
            genome = read_genome(run.champion_file(since))
            self._champion = Champion(plan.settings, evaluator, genome, since, saved.trials)
        else:
            self._champion = Champion(plan.settings, evaluator, plan.settings.parent, 0)
        context = AlgorithmContext(plan.game, plan.settings, plan.recordings, evaluator, self._champion)
        self._algorithm = LEARNERS[plan.settings.training.learner](context)
        if saved:
            try:
                self._algorithm.load(run.folder, saved.learner)
            except (KeyError, TypeError, ValueError):
                raise BadInputError(
                    f"{run.folder}: the checkpoint does not fit the run's settings."
                ) from None

    def generations(self) -> Generator[TrainResult]:
        """Yield each generation once it is on disk. If none is added, yield the last one again."""
        first = self._generation
        try:
            while not self._is_finished():
                limit = self._checkpoint.next_limit if self._checkpoint else self._settings.training.seconds
                self._evaluator.begin(self._generation, limit)
                yield self._result(self._save(self._algorithm.iterate()))
        except _OutOfTimeError:
            log.info("The minutes ran out within generation %d, which is left out.", self._generation)
        finally:
            self._save_totals()
        if self._checkpoint and self._generation == first:
            yield self._result(self._checkpoint.summary)

    @property
    def _generation(self) -> int:
        """The number of the generation in progress."""
        return self._checkpoint.summary.generation + 1 if self._checkpoint else 1

    @property
    def _wall_seconds(self) -> float:
        return time.monotonic() - self._began

    def _is_finished(self) -> bool:
        most = self._settings.generations
        is_late = bool(self._checkpoint) and self._budget_left() <= 0
        return self._algorithm.is_finished or bool(most and self._generation > most) or is_late

    def _budget_left(self) -> float:
        minutes = self._settings.minutes
        return 60 * minutes - self._wall_seconds if minutes else math.inf

    def _after_episode(self, progress: Progress) -> None:
        self._on_progress(replace(progress, seconds_left=self._seconds_left(progress)))
        self._evaluator.seconds_left = left = self._budget_left()
        if not progress.latest.round:
            left += _TRIAL_OVERRUN_SHARE * 60 * (self._settings.minutes or 0)
        # The first generation is always finished, so that every run has a champion.
        if left <= 0 and self._checkpoint and progress.episodes_done < progress.episodes:
            raise _OutOfTimeError

    def _seconds_left(self, progress: Progress) -> float | None:
        settings, spent, estimates = self._settings, self._wall_seconds, []
        if settings.minutes:
            estimates.append(max(0, 60 * settings.minutes - spent))
        if settings.generations:
            done = progress.generation - 1 + progress.episodes_done / progress.episodes
            estimates.append(spent / done * (settings.generations - done))
        return min(estimates, default=None)

    def _save(self, iteration: Iteration) -> Summary:
        evaluator, champion = self._evaluator, self._champion
        summary = Summary(
            generation=evaluator.generation,
            best=iteration.best,
            median=iteration.median,
            champion_generation=champion.generation,
            champion_fitness=champion.fitness,
            champion_games=len(champion.fitnesses),
            champion_interval=champion.interval,
            limit=evaluator.limit,
            game_seconds=evaluator.game_seconds,
            wall_seconds=self._wall_seconds,
        )
        longer = min(2 * evaluator.limit, self._settings.training.longest_seconds or 0)
        checkpoint = Checkpoint(
            summary=summary,
            next_limit=max(evaluator.limit, longer) if champion.outlasts_limit else evaluator.limit,
            learner=self._algorithm.save(self._run.folder),
            trials=champion.state,
            game_seconds=summary.game_seconds,
            wall_seconds=summary.wall_seconds,
        )
        self._run.save_generation(
            GenerationFile(summary=summary, evaluations=tuple(evaluator.evaluations)),
            champion.genome if champion.generation == summary.generation else None,
        )
        self._run.save_checkpoint(checkpoint)
        self._checkpoint = checkpoint
        for warning in self._warnings.review(evaluator.evaluations):
            log.warning(warning)
        return summary

    def _save_totals(self) -> None:
        """Count the time of a generation that was cut short, so that `--minutes` is a true total."""
        if self._checkpoint and self._evaluator.game_seconds > self._checkpoint.game_seconds:
            totals = {"game_seconds": self._evaluator.game_seconds, "wall_seconds": self._wall_seconds}
            self._run.save_checkpoint(self._checkpoint.model_copy(update=totals))

    def _result(self, summary: Summary) -> TrainResult:
        return TrainResult(
            generation=summary.generation,
            best=summary.best,
            median=summary.median,
            champion=self._run.champion_file(summary.champion_generation),
            champion_fitness=summary.champion_fitness,
            champion_games=summary.champion_games,
            champion_interval=summary.champion_interval,
            limit=summary.limit,
            game_seconds=summary.game_seconds,
            wall_seconds=summary.wall_seconds,
            run=self._run.folder,
            game=self._settings.game,
        )
