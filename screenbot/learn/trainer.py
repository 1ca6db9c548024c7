"""The trainer: generation after generation, each raced, judged and saved."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from screenbot.episode.loop import Limits
from screenbot.learn.advice import Adviser
from screenbot.learn.fitness import Fitness
from screenbot.learn.learners.brief import Brief
from screenbot.learn.race import entrants, race
from screenbot.learn.workers.jobs import Job, Workers
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import ControllerSpec, Genome, Origin, Scores
from screenbot.spec.protocols import Learner, Reviewer
from screenbot.spec.runs import Checkpoint, Evaluation, GenerationFile, RunSettings, Summary
from screenbot.spec.seeds import derive_seed
from screenbot.store.genomes import read_genome
from screenbot.store.runs import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Progress:
    """How far a generation has come, after one more episode."""

    generation: int
    episodes_done: int
    episodes: int
    latest: Evaluation


class _OutOfTimeError(Exception):
    """The run's minutes ran out within a generation."""


class Trainer:
    def __init__(
        self,
        game: Game,
        run: Run,
        settings: RunSettings,
        workers: Workers,
        fitness: Fitness,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._game, self._run, self._settings, self._training = game, run, settings, settings.training
        self._workers, self._fitness, self._on_progress = workers, fitness, on_progress
        self._adviser = Adviser(game.name)
        self._checkpoint = saved = run.checkpoint()
        self._champion = settings.parent
        if saved and (path := run.champion_path(saved.summary.generation)):
            self._champion = read_genome(path)
        self._limit = saved.next_limit if saved else self._training.seconds
        self._game_seconds = saved.game_seconds if saved else 0.0
        self._began = time.monotonic() - (saved.wall_seconds if saved else 0)
        self._evaluations: list[Evaluation] = []
        self._episodes = 0
        self._outlasted = False

    @property
    def brief(self) -> Brief:
        calibration, parent = self._game.calibration, self._settings.parent
        inputs = calibration.observations.get(self._training.observation or "", ())
        inputs = parent.sensors if parent and parent.sensors else inputs
        actions = parent.actions if parent else calibration.actions
        return Brief(
            inputs, actions, self._training, self._settings.seed, parent.controller if parent else None
        )

    def evolve(self, learner: Learner) -> Iterator[Summary]:
        """Each generation's summary once it is safe on disk, until the run's totals are reached."""
        if self._checkpoint:
            try:
                learner.restore(self._checkpoint.learner)
            except (KeyError, TypeError, ValueError):
                raise BadInputError(
                    f"{self._run.folder}: the checkpoint does not fit the run's settings."
                ) from None
        try:
            while not self._is_finished():
                yield self._next_generation(learner)
        except _OutOfTimeError:
            pass
        finally:
            self._save_totals()

    def adopt(self, genome: Genome) -> Summary:
        """Try a genome that was made in one go, and save it as the first generation."""
        self._evaluations, self._episodes, self._champion = [], self._training.trials, None
        champion, fitness = self._trial(genome, 1)
        return self._save(champion, fitness, best=fitness, middle=fitness, learner=None)

    @property
    def _generation(self) -> int:
        """The one being worked on."""
        return self._checkpoint.summary.generation + 1 if self._checkpoint else 1

    @property
    def _wall_seconds(self) -> float:
        return time.monotonic() - self._began

    def _is_finished(self) -> bool:
        generations = self._settings.generations
        return bool(generations and self._generation > generations) or self._is_out_of_time()

    def _is_out_of_time(self) -> bool:
        # The first generation is always finished, so that every run has a champion.
        minutes = self._settings.minutes
        return bool(minutes and self._checkpoint and self._wall_seconds >= 60 * minutes)

    def _next_generation(self, learner: Learner) -> Summary:
        rounds, brief = self._training.rounds, self.brief
        genomes = [self._genome(each, number, brief) for number, each in enumerate(learner.ask(), start=1)]
        counts = entrants(rounds, len(genomes))
        self._episodes = sum(count * each.episodes for count, each in zip(counts, rounds, strict=True))
        self._episodes += self._training.trials * (2 if self._champion else 1)
        self._evaluations = []

        def play_round(number: int, candidates: Sequence[int], episodes: int) -> list[list[float]]:
            played = self._play({each + 1: genomes[each] for each in candidates}, number, episodes)
            return [[evaluation.fitness for evaluation in each] for each in played]

        standings = race(len(genomes), rounds, play_round)
        champion, fitness = self._trial(genomes[standings.winner], standings.winner + 1)
        if isinstance(learner, Reviewer):
            played = self._evaluations
            learner.review([[e.episode for e in played if e.candidate == n + 1] for n in range(len(genomes))])
        learner.tell(standings.ranked)
        return self._save(
            champion, fitness, standings.means[standings.winner], median(standings.means), learner
        )

    def _genome(self, controller: ControllerSpec, candidate: int, brief: Brief) -> Genome:
        return Genome(
            game=self._game.name,
            observation=None if controller.blind else self._training.observation,
            sensors=() if controller.blind else brief.inputs,
            actions=brief.actions,
            controller=controller,
            trained=Origin(learner=self._training.learner, generation=self._generation, candidate=candidate),
        )

    def _trial(self, challenger: Genome, candidate: int) -> tuple[Genome | None, float]:
        """The new champion, if there is one, and the fitness of whichever reigns.

        A race's winner is partly just lucky, so it must match the champion in games that neither has met.
        """
        entries = {candidate: challenger} | ({None: self._champion} if self._champion else {})
        played = self._play(entries, None, self._training.trials)
        fitnesses = [fmean(each.fitness for each in evaluations) for evaluations in played]
        best = fitnesses.index(max(fitnesses))
        episodes = [each.episode for each in played[best]]
        scores = Scores(
            stage=self._settings.launch.stage,
            scores=tuple(episode.score for episode in episodes),
            fitness=fitnesses[best],
            limit=self._limit,
        )
        self._outlasted = all(
            each.end == "limit" and each.game_seconds > 0.9 * self._limit for each in episodes
        )
        if best and self._checkpoint:
            return None, fitnesses[best]
        winner = list(entries.values())[best]
        origin = winner.trained if best else self._origin(winner)
        return winner.model_copy(update={"trained": origin, "scored": (scores,)}), fitnesses[best]

    def _origin(self, genome: Genome) -> Origin:
        parent = self._settings.parent.trained if self._settings.parent else None
        return Origin(
            learner=self._training.learner,
            stage=self._settings.launch.stage,
            seed=self._settings.seed,
            generation=self._generation,
            candidate=genome.trained.candidate if genome.trained else None,
            game_seconds=round(self._game_seconds),
            settings=genome.trained.settings
            if genome.trained and genome.trained.settings
            else self._training.model_dump(mode="json", exclude_defaults=True),
            parent=parent.model_copy(update={"parent": None}) if parent else None,
        )

    def _play(
        self, entries: dict[int | None, Genome], round_: int | None, episodes: int
    ) -> list[list[Evaluation]]:
        """Each entry's evaluations. All play the same seeds."""
        seeds = [
            derive_seed(self._settings.seed, self._generation, round_ or 0, each) for each in range(episodes)
        ]
        shorter = self._training.rounds[round_ - 1].seconds if round_ else None
        limits = Limits(min(self._limit, shorter or self._limit), self._training.stall_seconds)
        jobs = [Job(genome, seed, limits) for genome in entries.values() for seed in seeds]
        candidates, done = list(entries), {}
        try:
            with contextlib.closing(self._workers.run(jobs)) as results:
                for place, record in results:
                    done[place] = evaluation = Evaluation(
                        candidate=candidates[place // episodes],
                        round=round_,
                        fitness=self._fitness(record),
                        episode=record,
                    )
                    count = len(self._evaluations) + len(done)
                    if self._on_progress:
                        self._on_progress(Progress(self._generation, count, self._episodes, evaluation))
                    if self._is_out_of_time() and count < self._episodes:
                        raise _OutOfTimeError
        finally:
            # An exact sum, so that the order in which the workers finish leaves no trace.
            self._game_seconds += math.fsum(each.episode.game_seconds for each in done.values())
        ordered = [done[place] for place in range(len(jobs))]
        self._evaluations += ordered
        return [ordered[start : start + episodes] for start in range(0, len(jobs), episodes)]

    def _save(
        self, champion: Genome | None, fitness: float, best: float, middle: float, learner: Learner | None
    ) -> Summary:
        reigning_since = self._checkpoint.summary.champion_generation if self._checkpoint else 1
        summary = Summary(
            generation=self._generation,
            best=best,
            median=middle,
            champion_generation=self._generation if champion else reigning_since,
            champion_fitness=fitness,
            limit=self._limit,
            game_seconds=self._game_seconds,
            wall_seconds=self._wall_seconds,
        )
        if self._outlasted:
            self._limit = max(self._limit, min(2 * self._limit, self._training.longest_seconds or 0))
        checkpoint = Checkpoint(
            summary=summary,
            next_limit=self._limit,
            learner=learner.state() if learner else None,
            game_seconds=summary.game_seconds,
            wall_seconds=summary.wall_seconds,
        )
        self._run.save_generation(
            GenerationFile(summary=summary, evaluations=tuple(self._evaluations)), champion
        )
        self._run.save_checkpoint(checkpoint)
        self._checkpoint, self._champion = checkpoint, champion or self._champion
        for warning in self._adviser.review(self._evaluations):
            log.warning(warning)
        return summary

    def _save_totals(self) -> None:
        """Count the time of a generation that was cut short, so that `--minutes` is a true total."""
        if self._checkpoint and self._game_seconds > self._checkpoint.game_seconds:
            totals = {"game_seconds": self._game_seconds, "wall_seconds": self._wall_seconds}
            self._run.save_checkpoint(self._checkpoint.model_copy(update=totals))
