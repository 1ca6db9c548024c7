"""Playing by action values, which a small network estimates from a scene or from sensors."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from screenbot.policies.objects.overlays import box
from screenbot.policies.q_inputs import Encoder, ValueEncoder
from screenbot.policies.q_network import INPUT_LEVELS, Network
from screenbot.policies.q_rule import RulePlayer
from screenbot.policies.scene_features import SceneEncoder
from screenbot.spec.calibration import Calibration
from screenbot.spec.inputs import MOUSE
from screenbot.spec.network import Input
from screenbot.spec.protocols import OTHER, OWN, TARGET, Action, Observation, Overlay, Policy
from screenbot.spec.q_policy import ACTION_INPUTS, QPolicySpec
from screenbot.spec.trajectory import Decided

_LONGEST_EXPLORATION = 20
_LONGEST_STILL = 15


class QPolicy(Policy):
    def __init__(self, spec: QPolicySpec, calibration: Calibration, sensors: Sequence[Input] = ()) -> None:
        self._spec, self._size = spec, calibration.size
        self._scenes = SceneEncoder(spec.scene, calibration.size) if spec.scene else None
        self._encoder: Encoder = self._scenes or ValueEncoder(sensors)
        self.needs = replace(self._encoder.needs, decide_seconds=spec.decide_seconds)
        self._network, self._rule = Network.of(spec), RulePlayer(spec, calibration)
        self._mouse = frozenset(name for name in calibration.actions if calibration.buttons[name] == MOUSE)
        self._fading = None
        if spec.memory_seconds and not spec.scene:
            seconds = spec.decide_seconds or calibration.timing.decide_seconds
            self._fading = math.exp(-seconds / spec.memory_seconds)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._encoder.reset()
        self._rule.reset(seed)
        self._random = random.Random(f"exploration {seed}")
        self._exploring_steps = self._choice = self._choice_before = 0
        self._shares = np.zeros(len(self._spec.choices), np.float32)
        self._action = Action()

    def act(self, observation: Observation) -> Action:
        return self._take(self._choose(self._observe(observation)))

    def follow(self, observation: Observation, shown: Action) -> None:
        """Observe as `act` does, and take the choice that is most like a person's action."""
        self._observe(observation)
        aimed_kind = self._kind_at(shown.pointer)

        def unlikeness(number: int) -> tuple[int, float]:
            choice = self._spec.choices[number]
            other_buttons = len(shown.buttons ^ {*choice.buttons})
            if choice.place and shown.pointer:
                return other_buttons, math.dist(self._pointer_at(choice.place), shown.pointer)
            return other_buttons, 0 if choice.aim == aimed_kind and not choice.place else math.inf

        self._take(min(range(len(self._spec.choices)), key=unlikeness))

    def _observe(self, observation: Observation) -> int:
        """Make the network's inputs, and return the rule's choice."""
        features = self._encoder.features(observation)
        if self._fading is not None:
            self._shares *= self._fading
            self._shares[self._choice] += 1 - self._fading
            features = np.concatenate([features, self._shares])
        suggested = self._rule.choose(
            self._scenes.scene if self._scenes else None, features, self._action.buttons
        )
        recent = np.zeros((ACTION_INPUTS, len(self._spec.choices)), np.float32)
        recent[range(ACTION_INPUTS), [suggested, self._choice, self._choice_before]] = 1
        self._inputs = np.rint(np.concatenate([features, recent.ravel()]) * INPUT_LEVELS).astype(np.int8)
        return suggested

    def _take(self, choice: int) -> Action:
        self._choice_before, self._choice = self._choice, choice
        self._action = self._action_of(choice)
        return self._action

    def _kind_at(self, pointer: tuple[float, float] | None) -> int | None:
        """Return the main kind of the object that is nearest to the pointer."""
        scene = self._scenes.scene if self._scenes else None
        if not (pointer and scene and self._spec.scene and len(scene.objects.places)):
            return None
        offsets = scene.objects.places - np.divide(pointer, self._spec.scene.step)
        return int(scene.objects.kinds[np.hypot(*offsets.T).argmin()])

    def last_decision(self) -> Decided:
        return Decided(self._inputs, self._choice)

    def overlays(self) -> Sequence[Overlay]:
        if not (self._spec.scene and self._scenes and (scene := self._scenes.scene)):
            return ()
        step, player = self._spec.scene.step, self._spec.scene.player

        objects = zip(scene.objects.places, scene.objects.sizes, strict=True)
        shown = [box(place, size, step, OTHER) for place, size in objects]
        if player and scene.has_player:
            shown.append(box(scene.origin, player.size, step, OWN, "player"))
        if planner := self._rule.planner:
            shown.append(Overlay("path", [(x, y) for x, y in (planner.path * step).tolist()], OWN))
        if self._action.pointer:
            shown.append(
                box(np.array(self._action.pointer, np.float32) / step, (6, 6), step, TARGET, "pointer")
            )
        return shown

    def _choose(self, suggested: int) -> int:
        if self._exploring_steps:
            self._exploring_steps -= 1
            return self._choice
        # One step moves little, so a random choice lasts for several: about 3, with a heavy tail.
        if self._random.random() < self._spec.exploration / 3:
            self._exploring_steps = min(math.floor(self._random.paretovariate(1.2)), _LONGEST_EXPLORATION) - 1
            return self._random.randrange(len(self._spec.choices))
        if not self._network.layers:
            return suggested
        # A picture that stands still gives the same choice for ever, so press something else.
        if self._scenes and self._scenes.still_steps > _LONGEST_STILL and len(self._rule.by_buttons) > 1:
            return self._random.choice([*self._rule.by_buttons.values()])
        values = self._network.action_values(self._inputs[None].astype(np.float32) / INPUT_LEVELS)[0]
        values[suggested] += self._spec.rule_bonus
        return int(values.argmax())

    def _pointer_at(self, place: tuple[int, int]) -> tuple[float, float]:
        return (self._size[0] - 1) * place[0] / 100, (self._size[1] - 1) * place[1] / 100

    def _action_of(self, number: int) -> Action:
        choice = self._spec.choices[number]
        if choice.place:
            return Action(frozenset(choice.buttons), self._pointer_at(choice.place))
        if choice.aim is None or not (self._spec.scene and self._scenes and (scene := self._scenes.scene)):
            return Action(frozenset(choice.buttons))
        areas = (scene.objects.amounts * scene.objects.has_kind)[:, choice.aim]
        # A click ends where it began, so the mouse button is released before the pointer moves on.
        if self._action.buttons & self._mouse or not areas.any():
            return Action(frozenset(choice.buttons) - self._mouse)
        x, y = (scene.objects.places[areas.argmax()] * self._spec.scene.step).tolist()
        return Action(frozenset(choice.buttons), (x, y))
