"""The learner `model`: fit a model of the game and plan in it, or learn with none where none fits."""

import itertools
import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import JsonValue, TypeAdapter

from screenbot.env import study
from screenbot.env.episode import Limits
from screenbot.learning.algorithm import AlgorithmContext, Iteration
from screenbot.learning.evolution.algorithm import Standings, race, race_episodes
from screenbot.learning.fitness import known, with_survival
from screenbot.learning.model import boards, bubbles, holding, maze, objects, timing
from screenbot.learning.rl.algorithm import QLearning
from screenbot.spec.base import derive_seed
from screenbot.spec.boards import BoardSpec
from screenbot.spec.bubbles import BubblesSpec
from screenbot.spec.descriptions import describe
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.geometry import Area
from screenbot.spec.holding import HoldSpec
from screenbot.spec.maze import MazeSpec
from screenbot.spec.objects import AimSpec, PathSpec
from screenbot.spec.policies import ModelPolicy, PolicySpec, RandomSpec
from screenbot.spec.rollout import Rollout
from screenbot.spec.timing import TimingSpec
from screenbot.spec.training import Round
from screenbot.store.recordings import open_recording
from screenbot.workers.jobs import Job
from screenbot.world.objects.scenery import is_line_art

log = logging.getLogger(__name__)

Approach = Literal["undecided", "model", "no model"]

_FIRST_ROUNDS = (Round(seconds=20), Round(share=0.4, episodes=2, seconds=30))
_LATER_ROUNDS = (Round(seconds=45), Round(share=0.35, episodes=1))
# A network improves on its first rule, so that rule need not win yet.
_PROMISING_SHARE = 0.8
# The best of several wrong models often beats chance in a few short games, but not by this factor.
_CLEAR_LEAD = 2


class ModelLearning:
    """Generation 1 fits models to random play, and races their policies against chance.

    Each later generation fits the model again to the champion's own play, and races variants of it.
    """

    is_finished = False

    def __init__(self, context: AlgorithmContext) -> None:
        self._context, parent = context, context.settings.parent
        self._approach: Approach = "undecided"
        self._is_stale = False
        """The last generation's policy scored no more than the one before, or little more than chance."""
        self._without_model: QLearning | None = None
        if parent and not isinstance(parent.controller, ModelPolicy):
            self._approach, self._without_model = "no model", self._q_learning()
        # Unusable recordings are refused before the run is saved.
        self._recordings = [open_recording(each, context.game) for each in context.recordings]

    def iterate(self) -> Iteration:
        champion = self._context.champion
        if self._without_model:
            return self._without_model.iterate()
        if not champion.genome:
            return self._begin()
        policy = champion.genome.controller
        assert isinstance(policy, ModelPolicy)
        if self._approach == "undecided" and self._is_stale:
            return self._try_without_model()
        return self._improve(policy)

    def save(self, folder: Path) -> JsonValue:
        learner = self._without_model
        return {
            "approach": self._approach,
            "is_stale": self._is_stale,
            "without_model": learner.save(folder) if learner else None,
        }

    def load(self, folder: Path, state: Any) -> None:
        self._approach = TypeAdapter(Approach).validate_python(state["approach"])
        self._is_stale = bool(state.get("is_stale"))
        if self._approach == "no model":
            self._without_model = self._q_learning()
            self._without_model.load(folder, state["without_model"])

    def _begin(self) -> Iteration:
        cause = "No model predicts this game"
        for policies in filter(None, self._proposals()):
            standings = self._race([RandomSpec(), *policies], _FIRST_ROUNDS)
            if standings.winner:
                return self._adopt(policies[standings.winner - 1], standings)
            cause = "No model's policy beat random input"
        log.info("%s, so it is learned by trial and error.", cause)
        self._approach, self._without_model = "no model", self._q_learning()
        return self._without_model.iterate()

    def _proposals(self) -> Iterator[Sequence[ModelPolicy]]:
        """Yield the policies of each kind of model. A later kind is fitted only if the earlier ones lose."""
        log.info("Playing at random, to find out how the game works.")
        calibration, seed = self._context.game.calibration, self._seed("fit")
        area = study.study_area(calibration)
        if not (rollouts := self._study(area)):
            return
        # The player of a maze moves from tile to tile as a snake does.
        yield [
            *boards.first_policies(calibration.actions, area, rollouts, self._filming(area), seed),
            *maze.first_policies(calibration.actions, area, rollouts),
            *bubbles.first_policies(calibration, area, rollouts),
        ]
        if area != (finer := study.study_area(calibration, is_fine=True)) and is_line_art(rollouts):
            area, rollouts = finer, self._study(finer)
        film = self._filming(area)
        among_objects = objects.first_policies(calibration, area, rollouts, film, seed) if rollouts else []
        yield [each for each in among_objects if isinstance(each, PathSpec)]
        # Each of these might beat chance in a game of another's kind, so they race each other.
        yield [
            *(each for each in among_objects if isinstance(each, AimSpec)),
            *holding.first_policies(calibration, area, film),
            *timing.first_policies(calibration, area, film),
        ]

    def _study(self, area: Area) -> list[Rollout]:
        shown = study.shown_rollouts(self._context.game, self._recordings, area)
        return [*self._film(study.random_players(self._context.game.calibration), study.STUDY, area), *shown]

    def _adopt(self, policy: ModelPolicy, standings: Standings) -> Iteration:
        own, chance = standings.means[standings.winner], standings.means[0]
        log.info(
            "Chose a model, which earned %.0f in short games where random input earned %.0f.", own, chance
        )
        genome = self._genome(policy, standings.winner + 1)
        log.info("%s", " ".join(describe(genome)))
        # A board's rule predicts nearly every move, and trial and error has never come near its policy.
        if isinstance(policy, BoardSpec | BubblesSpec):
            self._approach = "model"
        self._is_stale = own < _CLEAR_LEAD * abs(chance)
        self._context.champion.challenge(genome, standings.winner + 1)
        return standings.first_round

    def _improve(self, policy: ModelPolicy) -> Iteration:
        calibration, seed = self._context.game.calibration, self._seed("variants")
        policies: Sequence[ModelPolicy]
        if isinstance(policy, PathSpec | AimSpec):
            # A genome that the run began with has not been fitted to the recordings.
            unused = [] if self._context.champion.generation else self._recordings
            shown = study.shown_rollouts(self._context.game, unused, policy.area)
            film = self._filming(policy.area)
            policies = objects.variants(calibration, policy, lambda each: [*film(each), *shown], seed)
        elif isinstance(policy, MazeSpec):
            policies = maze.variants(policy, seed)
        elif isinstance(policy, BubblesSpec):
            policies = bubbles.variants(policy)
        elif isinstance(policy, TimingSpec):
            policies = timing.variants(policy, seed)
        elif isinstance(policy, HoldSpec):
            policies = holding.variants(policy)
        else:
            policies = boards.variants(policy, seed)
        standings = self._race(policies[: self._affordable_variants()], _LATER_ROUNDS)
        candidate = standings.winner + 1
        # The winner knows all that the champion knows, and few generations fit into the minutes.
        genome = self._genome(policies[standings.winner], candidate)
        self._context.champion.challenge(genome, candidate, needs_proof=False)
        self._is_stale = self._context.champion.last_gain <= 0
        return standings.first_round

    def _affordable_variants(self) -> int | None:
        """A generation that the minutes cut short is lost, so the last one races only as many as fit them."""
        settings, evaluator, champion = (
            self._context.settings,
            self._context.evaluator,
            self._context.champion,
        )
        games = champion.state.games
        if not (settings.minutes and games and math.isfinite(evaluator.seconds_left)):
            return None
        speed = evaluator.game_seconds / (60 * settings.minutes - evaluator.seconds_left)
        episodes_left = speed * evaluator.seconds_left / max(fmean(game.seconds for game in games), 1)
        for_the_race = episodes_left - champion.trial_episodes - settings.training.trials
        return max(1, int(for_the_race / sum(each.share * each.episodes for each in _LATER_ROUNDS)))

    def _try_without_model(self) -> Iteration:
        context, learner = self._context, self._q_learning()
        iteration = learner.iterate()
        trials = [each for each in context.evaluator.evaluations if each.candidate and not each.round]
        own, champions = fmean(known(each.fitness for each in trials) or [0]), context.champion.fitness or 0
        has_won = context.champion.generation == context.evaluator.generation
        if has_won or own >= champions - (1 - _PROMISING_SHARE) * abs(champions):
            self._approach, self._without_model = "no model", learner
            log.info("Going on by trial and error, whose first rule already earns %.0f.", own)
        else:
            self._approach, context.evaluator.on_trajectory = "model", None
            log.info(
                "Keeping the model, which earns %.0f where trial and error starts at %.0f.", champions, own
            )
        return iteration

    def _race(self, policies: Sequence[PolicySpec], rounds: Sequence[Round]) -> Standings:
        evaluator = self._context.evaluator
        rounds = rounds if len(policies) > 1 else rounds[:1]
        episodes = race_episodes(rounds, len(policies))
        evaluator.planned = len(evaluator.evaluations) + episodes + self._context.champion.trial_episodes

        def play_round(number: int, entered: Sequence[int], episodes: int) -> list[list[float | None]]:
            entries: dict[int | None, Genome] = {n + 1: self._genome(policies[n], n + 1) for n in entered}
            played = evaluator.play(entries, number, episodes, rounds[number - 1].seconds)
            return [[with_survival(each) for each in evaluations] for evaluations in played]

        return race(len(policies), rounds, play_round)

    def _filming(self, area: Area) -> study.Film:
        return lambda policy: self._film([policy] * study.OWN_PLAY.games, study.OWN_PLAY, area)

    def _film(self, policies: Sequence[PolicySpec], amount: study.Amount, area: Area) -> list[Rollout]:
        """Play the policies in turn until there are enough steps."""
        evaluator = self._context.evaluator
        limits = Limits(min(amount.seconds, evaluator.limit))

        def film(policy: PolicySpec) -> Rollout | None:
            seed = self._seed("film", len(evaluator.evaluations))
            job = Job(self._genome(policy, 1), seed, limits, filmed_area=area)
            [(_, rollout)] = evaluator.film([job], [1], 1)
            return rollout

        settings, give_up_at = self._context.settings, math.inf
        if settings.launch.realtime and settings.minutes:
            give_up_at = time.monotonic() + amount.live_share * 60 * settings.minutes
        in_time = itertools.takewhile(lambda _: time.monotonic() < give_up_at, policies)
        return amount.taken_from(map(film, in_time))

    def _q_learning(self) -> QLearning:
        context, parent = self._context, self._context.settings.parent
        if parent and isinstance(parent.controller, ModelPolicy):
            context = replace(context, settings=context.settings.model_copy(update={"parent": None}))
        return QLearning(context)

    def _genome(self, policy: PolicySpec, candidate: int) -> Genome:
        game, generation = self._context.game, self._context.evaluator.generation
        origin = Origin(learner="model", generation=generation, candidate=candidate)
        return Genome(game=game.name, actions=game.calibration.actions, controller=policy, trained=origin)

    def _seed(self, *parts: int | str) -> int:
        return derive_seed(self._context.settings.seed, "model", self._context.evaluator.generation, *parts)
