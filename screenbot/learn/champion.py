"""A run's champion, and the trial that can replace it."""

from statistics import fmean

from screenbot.learn.evaluator import Evaluator
from screenbot.spec.genome import Genome, Origin, Scores
from screenbot.spec.runs import RunSettings


class Champion:
    def __init__(
        self, settings: RunSettings, evaluator: Evaluator, genome: Genome | None, generation: int
    ) -> None:
        self._settings, self._evaluator = settings, evaluator
        self.genome = genome
        self.generation = generation
        """The generation in which it became champion, or 0 before the first trial."""
        self.fitness = 0.0
        self.outlasts_limit = False
        """Whether it reached the time limit in every episode of its last trial."""

    @property
    def trial_episodes(self) -> int:
        return self._settings.training.trials * (2 if self.genome else 1)

    def challenge(self, challenger: Genome, candidate: int) -> None:
        """Play both on new seeds, since the winner of a race is partly lucky, and keep the better."""
        evaluator = self._evaluator
        entries = {candidate: challenger} | ({None: self.genome} if self.genome else {})
        played = evaluator.play(entries, None, self._settings.training.trials)
        fitnesses = [fmean(each.fitness for each in evaluations) for evaluations in played]
        self.fitness = max(fitnesses)
        best = fitnesses.index(self.fitness)
        episodes = [each.episode for each in played[best]]
        self.outlasts_limit = all(
            each.end == "limit" and each.game_seconds > 0.9 * evaluator.limit for each in episodes
        )
        if best and self.generation:
            return
        scores = Scores(
            stage=self._settings.launch.stage,
            scores=tuple(episode.score for episode in episodes),
            fitness=self.fitness,
            limit=evaluator.limit,
        )
        winner = list(entries.values())[best]
        origin = winner.trained if best else self._origin(winner)
        self.genome = winner.model_copy(update={"trained": origin, "scored": (scores,)})
        self.generation = evaluator.generation

    def _origin(self, genome: Genome) -> Origin:
        settings, own = self._settings, genome.trained
        parent = settings.parent.trained if settings.parent else None
        return Origin(
            learner=settings.training.learner,
            stage=settings.launch.stage,
            seed=settings.seed,
            generation=self._evaluator.generation,
            candidate=own.candidate if own else None,
            game_seconds=round(self._evaluator.game_seconds),
            settings=(own and own.settings)
            or settings.training.model_dump(mode="json", exclude_defaults=True),
            parent=parent.model_copy(update={"parent": None}) if parent else None,
        )
