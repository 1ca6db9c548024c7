"""Gives each generation of a run its verdict, and plays the games of random input that this needs."""

from dataclasses import replace

from screenbot.learning.chance import play_chance
from screenbot.learning.review import Reviewer
from screenbot.learning.run import TrainResult
from screenbot.learning.settings import RunPlan
from screenbot.spec.errors import BadInputError
from screenbot.spec.results import EpisodeRecord
from screenbot.store.runs import Run
from screenbot.workers.jobs import Workers

# Games of random input may take this long, and this share of the run.
_CHANCE_SECONDS, _CHANCE_SHARE = 2, 0.04


class RunningJudge:
    def __init__(self, run: Run, plan: RunPlan, workers: Workers) -> None:
        self._run, self._plan, self._workers, self._reviewer = run, plan, workers, Reviewer(run)
        checkpoint = run.checkpoint()
        self._earlier_generations = checkpoint.summary.generation if checkpoint else 0

    def with_verdict(self, result: TrainResult) -> TrainResult:
        plan = self._plan
        if result.generation > self._earlier_generations:  # A run with nothing left to do opens no game.
            allowed = _CHANCE_SECONDS + _CHANCE_SHARE * result.wall_seconds
            play_chance(
                self._run,
                plan.settings,
                result.limit,
                plan.game,
                plan.settings.launch,
                self._workers,
                allowed,
            )
        verdict = self._reviewer.review().verdict(self._fitness)
        explanation = " ".join([verdict.headline, *verdict.sentences])
        return replace(result, verdict=verdict.outcome, explanation=explanation, remedy=verdict.remedy)

    def _fitness(self, record: EpisodeRecord) -> float | None:
        try:
            return self._plan.fitness(record)
        except BadInputError:  # A user's function may not expect play as poor as random input's.
            return None
