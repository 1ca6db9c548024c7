"""The learner `q`: race some simple rules, then improve on the best by learning from each step."""

import itertools
import logging
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.env.study import shown_rollouts
from screenbot.learning.algorithm import AlgorithmContext, Iteration
from screenbot.learning.evolution.algorithm import race, race_episodes
from screenbot.learning.fitness import known, with_survival
from screenbot.learning.rl.choices import choice_symmetries, list_choices, list_rules
from screenbot.learning.rl.demonstration import cloned_rules, shown_trajectory
from screenbot.learning.rl.files import LearnerFiles
from screenbot.learning.rl.q_learning import QLearner
from screenbot.learning.rl.replay import ReplayBuffer
from screenbot.learning.rl.scene_fit import fit_scene
from screenbot.policies.scene_features import Symmetry
from screenbot.spec.base import derive_seed
from screenbot.spec.errors import BadInputError, NotFoundError, UnreadableScoreError
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.network import Input
from screenbot.spec.q_policy import Choice, QPolicySpec
from screenbot.spec.runs import Evaluation
from screenbot.spec.training import Round
from screenbot.spec.trajectory import Trajectory
from screenbot.store.recordings import open_recording
from screenbot.workers.jobs import Job

log = logging.getLogger(__name__)

_RULE_ROUNDS = (Round(seconds=12), Round(share=0.2, episodes=2, seconds=25), Round(share=0.06, episodes=2))
# The race stops between such groups when the run's minutes have run out.
_RULES_AT_ONCE = 12
_BATCH_EPISODES = (4, 60)
_BONUSES = (0, 0.01, 0.04, 0.15, 0.6)
_EXPLORATIONS = (0.01, 0.04, 0.01, 0.15)
_TIME_MARGIN = 1.5
_LENGTH_EPISODES = 8


class QLearning:
    """Generation 1 fits the scene and races the rules. Each later one alternates playing and learning."""

    is_finished = False

    def __init__(self, context: AlgorithmContext) -> None:
        self._context, self._settings = context, context.settings.training.q
        parent = context.settings.parent
        if parent and not isinstance(parent.controller, QPolicySpec):
            raise BadInputError(
                "The learner q goes on only from a genome of its own, and --genome is not one."
            )
        self._sensors = parent.sensors if parent else _observed(context)
        if context.recordings and self._sensors:
            raise BadInputError(
                "The learner q takes --from only where it sees the picture. Try --learner imitate."
            )
        # Unusable recordings are refused before the run is saved.
        self._recordings = [open_recording(each, context.game) for each in context.recordings]
        self._bonus_level = len(_BONUSES) // 2
        self._mean_steps = 300.0
        self._unlearned_steps = 0
        self._files = LearnerFiles(self._settings.replay_steps)
        self._buffer: ReplayBuffer | None = None
        self._pending: list[Trajectory] = []
        context.evaluator.on_trajectory = self._pending.append

    def iterate(self) -> Iteration:
        return self._improve(self._buffer) if self._buffer is not None else self._begin()

    def save(self, folder: Path) -> JsonValue:
        generation = self._context.evaluator.generation
        stored = self._files.save(folder, generation, self._learner.arrays())
        return {
            "generation": generation,
            "policy": self._policy.model_dump(mode="json"),
            "bonus_level": self._bonus_level,
            "mean_steps": self._mean_steps,
            "unlearned_steps": self._unlearned_steps,
            "steps": [*stored],
        }

    def load(self, folder: Path, state: Any) -> None:
        buffer = self._set_up(QPolicySpec.model_validate(state["policy"]))
        self._learner.restore(self._files.load(folder, state["generation"], state["steps"], buffer))
        self._bonus_level, self._mean_steps = int(state["bonus_level"]), float(state["mean_steps"])
        self._unlearned_steps = int(state["unlearned_steps"])

    def _begin(self) -> Iteration:
        context, candidates = self._context, self._first_candidates()
        evaluator, base = context.evaluator, candidates[0]
        shown = shown_rollouts(context.game, self._recordings, base.scene.area) if base.scene else []
        if base.scene and shown and not base.layers:
            steps = [shown_trajectory(each, base, context.game.calibration) for each in shown]
            clones = cloned_rules(steps, base.scene, self._symmetries(base))
            candidates = [*(base.model_copy(update={"rule": each}) for each in clones), *candidates]
        evaluator.planned += race_episodes(_RULE_ROUNDS, len(candidates))
        evaluator.planned += context.champion.trial_episodes

        def play_round(number: int, entered: Sequence[int], episodes: int) -> list[list[float | None]]:
            played: list[list[Evaluation]] = []
            while (part := entered[len(played) :][:_RULES_AT_ONCE]) and evaluator.seconds_left > 0:
                entries: dict[int | None, Genome] = {n + 1: self._genome(candidates[n], n + 1) for n in part}
                played += evaluator.play(entries, number, episodes, _RULE_ROUNDS[number - 1].seconds)
            played += [[]] * (len(entered) - len(played))
            return [[with_survival(each) for each in evaluations] for evaluations in played]

        standings = race(len(candidates), _RULE_ROUNDS, play_round)
        winner = candidates[standings.winner]
        context.champion.challenge(self._genome(winner, standings.winner + 1), standings.winner + 1)
        buffer = self._set_up(winner)
        if winner.rule.clone:
            log.info("Starting from a rule that imitates the recorded play, as that beat the others.")
        self._bonus_level += bool(winner.rule.avoid)  # Planning rules start with a larger override margin.
        self._pending += [shown_trajectory(each, winner, context.game.calibration) for each in shown]
        self._store_pending(buffer)
        self._learn(buffer, 0)
        return standings.first_round

    def _first_candidates(self) -> list[QPolicySpec]:
        context, parent, scene, motion = self._context, self._context.settings.parent, None, None
        if parent and isinstance(parent.controller, QPolicySpec):
            return [parent.controller]
        calibration = context.game.calibration.deciding_every(self._settings.decide_seconds)
        if not self._sensors:
            log.info("Finding the game's colours and its player.")
            with EpisodeRunner(
                replace(context.game, calibration=calibration), context.settings.launch
            ) as runner:
                scene, motion = fit_scene(runner, context.settings.seed)
            found = "a player" if scene.player else "no single player"
            log.info("Found %d kinds of object and %s.", scene.kind_count - 1, found)
        choices = tuple(Choice(buttons=each) for each in self._settings.choices)
        base = QPolicySpec(
            scene=scene,
            motion=motion,
            sensors=len(self._sensors),
            decide_seconds=self._settings.decide_seconds,
            memory_seconds=self._settings.memory_seconds,
            choices=choices or list_choices(calibration, scene),
        )
        return [base.model_copy(update={"rule": rule}) for rule in list_rules(calibration, base)]

    def _improve(self, buffer: ReplayBuffer) -> Iteration:
        context, evaluator, batches = self._context, self._context.evaluator, self._settings.batches
        level, fitnesses = self._bonus_level, defaultdict[int, list[float]](list)
        levels = [level, max(level - 1, 0), min(level + 1, len(_BONUSES) - 1)]
        levels = levels if self._settings.prefers_rule else [0]
        began = time.monotonic()
        for batch in itertools.count():
            done = len(evaluator.evaluations)
            episodes = int(np.clip(round(self._settings.batch_steps / self._mean_steps), *_BATCH_EPISODES))
            if done and self._is_time_for_trial(batch, episodes, (time.monotonic() - began) / done):
                break
            evaluator.planned = done + max(batches - batch, 1) * episodes + context.champion.trial_episodes
            policy = self._policy.model_copy(update=self._learner.layers())
            numbers = range(done, done + episodes)
            used = [levels[number % len(levels)] for number in numbers]
            jobs = [self._exploring_job(policy, *each) for each in zip(used, numbers, strict=True)]
            with ThreadPoolExecutor(1) as thread:
                learning = thread.submit(self._learn, buffer, batch + 1)
                if context.settings.launch.realtime:  # Learning beside a live game would delay its keys.
                    learning.result()
                played = evaluator.run(jobs, [each + 1 for each in used], 1)
                learning.result()
            self._store_pending(buffer)
            for each, evaluation in zip(used, played, strict=True):
                fitnesses[each] += known([with_survival(evaluation)])
        evaluator.planned = len(evaluator.evaluations) + context.champion.trial_episodes
        if not (means := {level: fmean(each) for level, each in fitnesses.items() if each}):
            raise UnreadableScoreError
        self._bonus_level = level = max(means, key=means.__getitem__)
        changes = self._learner.layers() | {"rule_bonus": _BONUSES[level]}
        context.champion.challenge(
            self._genome(self._policy.model_copy(update=changes), level + 1), level + 1, needs_proof=False
        )
        self._store_pending(buffer)
        return Iteration(means[level], median(means.values()))

    def _is_time_for_trial(self, batches_done: int, episodes: int, episode_seconds: float) -> bool:
        """A generation that the minutes cut short is lost, so the last one is made to fit them."""
        context = self._context
        trials = context.champion.trial_episodes + context.settings.training.trials
        needed, left = (episodes + _TIME_MARGIN * trials) * episode_seconds, context.evaluator.seconds_left
        return left < needed or (batches_done >= self._settings.batches and left > 2.5 * needed)

    def _set_up(self, policy: QPolicySpec) -> ReplayBuffer:
        calibration = self._context.game.calibration.deciding_every(policy.decide_seconds)
        discount = math.exp(-calibration.timing.decide_seconds / self._settings.horizon_seconds)
        self._policy = policy
        self._learner = QLearner(
            policy, self._settings, discount, self._symmetries(policy), self._seed("weights")
        )
        self._buffer = ReplayBuffer(self._settings.replay_steps, policy.input_count)
        return self._buffer

    def _symmetries(self, policy: QPolicySpec) -> dict[Symmetry, NDArray[np.intp]]:
        if not policy.scene:
            return {Symmetry(): np.arange(len(policy.choices))}
        return choice_symmetries(self._context.game.calibration, policy.scene, policy.choices)

    def _store_pending(self, buffer: ReplayBuffer) -> None:
        for trajectory in self._pending:
            buffer.add(trajectory)
            self._unlearned_steps += len(trajectory.choices)
        if latest := self._pending[-_LENGTH_EPISODES:]:
            self._mean_steps = (self._mean_steps + fmean(len(each.choices) for each in latest)) / 2
        self._files.unsaved += self._pending
        self._pending.clear()

    def _learn(self, buffer: ReplayBuffer, batch: int) -> None:
        if not len(buffer):
            raise NotFoundError(
                "No episode gave a step to learn from. `screenbot doctor` tries the calibration."
            )
        steps, self._unlearned_steps = self._unlearned_steps * self._settings.replay_ratio, 0
        self._learner.learn(buffer, steps, np.random.default_rng(self._seed("replay", batch)))

    def _exploring_job(self, policy: QPolicySpec, level: int, number: int) -> Job:
        changes = {"rule_bonus": _BONUSES[level], "exploration": _EXPLORATIONS[number % len(_EXPLORATIONS)]}
        limits = Limits(self._context.evaluator.limit, self._context.settings.training.stall_seconds)
        return Job(
            self._genome(policy.model_copy(update=changes), level + 1), self._seed("play", number), limits
        )

    def _genome(self, policy: QPolicySpec, candidate: int) -> Genome:
        game, generation = self._context.game, self._context.evaluator.generation
        origin = Origin(learner="q", generation=generation, candidate=candidate)
        return Genome(
            game=game.name,
            observation=self._context.settings.training.observation if self._sensors else None,
            sensors=self._sensors,
            actions=game.calibration.actions,
            controller=policy,
            trained=origin,
        )

    def _seed(self, *parts: int | str) -> int:
        return derive_seed(self._context.settings.seed, "q", self._context.evaluator.generation, *parts)


def _observed(context: AlgorithmContext) -> tuple[Input, ...]:
    """Return the sensor values that the settings ask for, or none where the network sees the picture."""
    training, calibration = context.settings.training, context.game.calibration
    if unknown := {name for each in training.q.choices for name in each} - set(calibration.actions):
        raise BadInputError(
            f"q.choices: there is no {min(unknown)!r}; choose from {', '.join(calibration.actions)}."
        )
    if training.q.sees == "picture":
        return ()
    if not (inputs := calibration.observations.get(training.observation or "")):
        raise BadInputError(
            "q.sees: the calibration has no observation. Leave it out to learn from the picture."
        )
    return inputs
