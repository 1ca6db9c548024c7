"""A run's champion, and the trials that can replace it.

A new champion plays games on new seeds. They measure its fitness, and each challenger
plays the same seeds, so most pairs of games cost only one.
"""

import math
import random
from collections.abc import Sequence
from statistics import fmean

from screenbot.env.episode import Limits
from screenbot.learning.evaluator import Evaluator
from screenbot.learning.evidence import LEAST_PAIRS, MOST_PAIRS, Verdict, interval, judge
from screenbot.spec.base import derive_seed
from screenbot.spec.genome import Genome, Origin, Scores
from screenbot.spec.runs import CARRIED_OVER, Challenger, Evaluation, RunSettings, TrialGame, TrialState
from screenbot.workers.jobs import Job

# Trials may take this share of the game time that the generation spent on learning.
_TRIAL_SHARE = 0.45
_ENOUGH_GAMES = 200
_GAMES_FOR_A_RANGE = 8


class Champion:
    def __init__(
        self,
        settings: RunSettings,
        evaluator: Evaluator,
        genome: Genome | None,
        generation: int,
        state: TrialState | None = None,
    ) -> None:
        self._settings, self._evaluator = settings, evaluator
        self.genome = genome
        self.generation = generation
        """The generation in which it became champion, or 0 before the first trial."""
        self.outlasts_limit = False
        """Whether it or its challenger reached the time limit in all of its latest games."""
        self.last_gain = 0.0
        """By how much the latest challenger's fitness was higher, in the mean of the paired games."""
        self._challenger: Challenger | None = None
        self._restore(state or TrialState(limit=evaluator.limit))

    @property
    def state(self) -> TrialState:
        return TrialState(
            limit=self._limit,
            games=tuple(self._games),
            challenger=self._challenger,
            fitness_range=self._range,
            games_in_range=self._games_in_range,
        )

    @property
    def fitnesses(self) -> list[float]:
        """Its fitness in each game under the present time limit. None of those games selected it."""
        return [game.fitness for game in self._games if game.fitness is not None]

    @property
    def fitness(self) -> float | None:
        return fmean(self.fitnesses) if self.fitnesses else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of its fitness, or None if the run has played too few games to tell."""
        if not (self.fitnesses and self._range) or self._games_in_range < _GAMES_FOR_A_RANGE:
            return None
        return interval(self.fitnesses, *self._range)

    @property
    def trial_episodes(self) -> int:
        """The fewest episodes that the next challenge plays."""
        trials = self._settings.training.trials
        return trials + (self._new_games() if self.genome else 0)

    def challenge(self, genome: Genome, candidate: int, *, needs_proof: bool = True) -> None:
        """Compare a genome with the champion, and make it champion if the games show that it is better.

        A comparison that is still open when its share of time is spent goes on in the next generation,
        and that generation's own challenger is passed over. Without `needs_proof`, as for a later stage
        of the champion's own network, it is enough to score no less in the first games.
        """
        evaluator, trials = self._evaluator, self._settings.training.trials
        if self._limit != evaluator.limit:  # Fitnesses under different limits cannot be compared.
            carried = self._challenger and self._challenger.model_copy(update={"games": {}})
            self._restore(TrialState(limit=evaluator.limit, challenger=carried))
        self._widen_range(evaluator.evaluations)
        self.outlasts_limit = False
        if not self.genome:
            self._promote(genome, self._origin(genome))
            return
        if self._challenger:
            candidate = CARRIED_OVER
        else:
            self._challenger = Challenger(genome=genome)
        verdict = self._play_pairs(trials, candidate, self._new_games())
        if not needs_proof:
            verdict = "better" if (gains := self._gains()) and fmean(gains) >= 0 else "not better"
        while verdict == "open" and (count := self._affordable_pairs()):
            verdict = self._play_pairs(count, candidate)
        challenger = self._challenger
        assert challenger
        self.last_gain = fmean(self._gains() or [0])
        self.outlasts_limit = self._outlasts(self._games) or self._outlasts(list(challenger.games.values()))
        self._challenger = challenger if verdict == "open" else None
        if verdict == "better":
            self._promote(challenger.genome, self._origin(challenger.genome))
        elif not self.generation:  # The genome that the run started from has stayed.
            self._record(self.genome, self.genome.trained)

    def _restore(self, state: TrialState) -> None:
        self._limit, self._games, self._challenger = state.limit, list(state.games), state.challenger
        self._range, self._games_in_range = state.fitness_range, state.games_in_range

    def _gains(self) -> list[float]:
        assert self._challenger
        pairs = ((game.fitness, self._games[index].fitness) for index, game in self._challenger.games.items())
        return [new - old for new, old in pairs if new is not None and old is not None]

    def _new_games(self) -> int:
        """Return how many games the champion is to play anyway, so that its interval narrows."""
        played = len(self._games) if self._limit == self._evaluator.limit else 0
        return max(self._settings.training.trials - played, int(played < _ENOUGH_GAMES))

    def _play_pairs(self, count: int, candidate: int, new_games: int = 0) -> Verdict:
        """Play the challenger on `count` more of the champion's seeds, and judge all its games."""
        assert self._challenger
        challenger = self._challenger
        total = max(len(self._games) + new_games, len(challenger.games) + count)
        unplayed = [index for index in range(total) if index not in challenger.games]
        # With a fixed order, one lucky game of the champion's would stop every challenger.
        chance = random.Random(derive_seed(self._settings.seed, "pairs", self._evaluator.generation))
        indices = chance.sample(unplayed, count)
        played = self._play(total, challenger.genome, indices, candidate)
        games = challenger.games | dict(zip(indices, played, strict=True))
        self._challenger = challenger.model_copy(update={"games": games})
        low, high = self._range or (0, 0)
        verdict = judge(self._gains(), high - low)
        return "not better" if verdict == "open" and len(games) >= MOST_PAIRS else verdict

    def _affordable_pairs(self) -> int:
        """Return how many more pairs to play before the challenger is judged again."""
        assert self._challenger
        games, evaluations = self._challenger.games, self._evaluator.evaluations
        if self._evaluator.seconds_left <= 0:
            return 0
        if len(games) < LEAST_PAIRS:
            return LEAST_PAIRS - len(games)
        learning = math.fsum(each.episode.game_seconds for each in evaluations if each.round)
        trials = math.fsum(each.episode.game_seconds for each in evaluations if not each.round)
        own, champions = (fmean(game.seconds for game in each) for each in (games.values(), self._games))
        for count in range(min(max(2, len(games) // 2), MOST_PAIRS - len(games)), 0, -1):
            cost = count * own + max(0, len(games) + count - len(self._games)) * champions
            if trials + cost <= _TRIAL_SHARE * learning:
                return count
        return 0

    def _play(
        self, total: int, challenger: Genome | None = None, indices: Sequence[int] = (), candidate: int = 0
    ) -> list[TrialGame]:
        """Bring the champion's games up to `total`, and return a challenger's on the seeds at `indices`."""
        assert self.genome
        entries = [(self.genome, index) for index in range(len(self._games), total)]
        new = len(entries)
        entries += [(challenger, index) for index in indices if challenger]
        limits = Limits(self._limit, self._settings.training.stall_seconds)
        parts = self._settings.seed, "trial", self.generation or "parent", str(self._limit)
        jobs = [Job(genome, self._seed(parts, index), limits) for genome, index in entries]
        evaluations = self._evaluator.run(jobs, [*[None] * new, *[candidate] * len(indices)], None)
        self._widen_range(evaluations)
        games = [TrialGame.of(each) for each in evaluations]
        self._games += games[:new]
        return games[new:]

    def _seed(self, parts: Sequence[int | str], index: int) -> int:
        return self._games[index].seed if index < len(self._games) else derive_seed(*parts, index)

    def _widen_range(self, evaluations: Sequence[Evaluation]) -> None:
        if fitnesses := [each.fitness for each in evaluations if each.fitness is not None]:
            self._games_in_range += len(fitnesses)
            fitnesses += self._range or [0]  # Any game may earn nothing, even if none has so far.
            self._range = min(fitnesses), max(fitnesses)

    def _outlasts(self, games: Sequence[TrialGame]) -> bool:
        latest = games[-self._settings.training.trials :]
        return all(game.end == "limit" and game.seconds > 0.9 * self._limit for game in latest)

    def _promote(self, genome: Genome, origin: Origin) -> None:
        self.genome, self.generation, self._games = genome, self._evaluator.generation, []
        self._play(self._settings.training.trials)
        self.outlasts_limit |= self._outlasts(self._games)
        self._record(genome, origin)

    def _record(self, genome: Genome, origin: Origin | None) -> None:
        scores = Scores(
            stage=self._settings.launch.stage,
            scores=tuple(game.score for game in self._games if game.score is not None),
            fitness=self.fitness,
            limit=self._limit,
        )
        self.genome = genome.model_copy(update={"trained": origin, "scored": (scores,)})
        self.generation = self._evaluator.generation

    def _origin(self, genome: Genome) -> Origin:
        settings, own = self._settings, genome.trained
        parent = settings.parent.trained if settings.parent else None
        return Origin(
            learner=settings.training.learner,
            stage=settings.launch.stage,
            seed=settings.seed,
            generation=(own and own.generation) or self._evaluator.generation,
            candidate=own.candidate if own else None,
            game_seconds=round(self._evaluator.game_seconds),
            settings=(own and own.settings)
            or settings.training.model_dump(mode="json", exclude_defaults=True),
            parent=parent.model_copy(update={"parent": None}) if parent else None,
        )
