"""Playing by action values, which a small network estimates from a scene or from sensors."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from screenbot.policies.q_inputs import Encoder, SceneEncoder, ValueEncoder
from screenbot.spec.calibration import Calibration
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import MOUSE
from screenbot.spec.network import Input
from screenbot.spec.protocols import Action, Observation, Overlay, Policy
from screenbot.spec.q_policy import ACTION_INPUTS, QPolicySpec
from screenbot.spec.trajectory import Decided

Direction = tuple[int, int]

INPUT_LEVELS = 127
"""Inputs are rounded to this many levels on each side of 0, so that a transition takes a byte for each."""

_ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_LETTERS = {"a": (-1, 0), "d": (1, 0), "w": (0, -1), "s": (0, 1)}
_LONGEST_EXPLORATION = 20
_DEAD_ZONE_SHARE = 0.2
_PLAYER_COLOUR, _OBJECT_COLOUR, _AIM_COLOUR = (0, 190, 80), (255, 150, 0), (255, 0, 0)


def button_directions(calibration: Calibration) -> dict[str, Direction]:
    """Return the direction of each action that is an arrow key, or one of W, A, S and D in that role."""
    keys = {action: calibration.buttons[action] for action in calibration.actions}
    known: dict[Any, Direction] = _ARROWS | (_LETTERS if {"a", "d"} <= set(keys.values()) else {})
    return {action: known[key] for action, key in keys.items() if key in known}


def action_values(layers: Sequence[Any], inputs: Any, numpy: Any = np) -> Any:
    """Run the network: hidden layers with layer normalisation and ReLU, and a linear last layer.

    Each layer is a pair of weights and biases. Training passes a `numpy` that records gradients.
    """
    *hidden, (last_weights, last_biases) = layers
    for weights, biases in hidden:
        levels = numpy.dot(inputs, weights) + biases
        scale = (numpy.mean(levels * levels, axis=-1, keepdims=True) + 1e-5) ** -0.5
        inputs = numpy.maximum(levels * scale, 0)
    return numpy.dot(inputs, last_weights) + last_biases


class QPolicy(Policy):
    def __init__(self, spec: QPolicySpec, calibration: Calibration, sensors: Sequence[Input] = ()) -> None:
        self._spec = spec
        self._scenes = SceneEncoder(spec.scene, calibration.size) if spec.scene else None
        self._encoder: Encoder = self._scenes or ValueEncoder(sensors)
        self.needs = replace(self._encoder.needs, decide_seconds=spec.decide_seconds)
        matrices = (layer.decode().astype(np.float32) for layer in spec.layers)
        self._layers = [(matrix[:-1], matrix[-1]) for matrix in matrices]
        self._directions = button_directions(calibration)
        self._mouse = frozenset(name for name in calibration.actions if calibration.buttons[name] == MOUSE)
        self._by_buttons = {frozenset(c.buttons): n for n, c in enumerate(spec.choices) if c.aim is None}
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._encoder.reset()
        self._random = random.Random(f"exploration {seed}")
        self._steps = self._exploring_steps = self._choice = self._choice_before = 0
        self._action = Action()

    def act(self, observation: Observation) -> Action:
        features = self._encoder.features(observation)
        suggested = self._rule_choice()
        recent = np.zeros((ACTION_INPUTS, len(self._spec.choices)), np.float32)
        recent[range(ACTION_INPUTS), [suggested, self._choice, self._choice_before]] = 1
        self._inputs = np.rint(np.concatenate([features, recent.ravel()]) * INPUT_LEVELS).astype(np.int8)
        self._choice_before, self._choice = self._choice, self._choose(suggested)
        self._steps += 1
        self._action = self._action_of(self._choice)
        return self._action

    def last_decision(self) -> Decided:
        return Decided(self._inputs, self._choice)

    def overlays(self) -> Sequence[Overlay]:
        if not (self._spec.scene and self._scenes and (scene := self._scenes.scene)):
            return ()
        step, player = self._spec.scene.step, self._spec.scene.player

        def box(
            middle: Pixels, size: tuple[int, int], colour: tuple[int, int, int], label: str = ""
        ) -> Overlay:
            corners = [(middle + side * np.array(size) / 2) * step for side in (-1, 1)]
            return Overlay("box", [(float(x), float(y)) for x, y in corners], colour, label)

        shown = [
            box(scene.origin + offset, (3, 3), _OBJECT_COLOUR) for offset in scene.offsets[scene.present]
        ]
        if player and scene.has_player:
            shown.append(box(scene.origin, player.size, _PLAYER_COLOUR, "player"))
        if self._action.pointer:
            shown.append(
                box(np.array(self._action.pointer, np.float32) / step, (6, 6), _AIM_COLOUR, "pointer")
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
        if not self._layers:
            return suggested
        values = action_values(self._layers, self._inputs.astype(np.float32) / INPUT_LEVELS)
        values[suggested] += self._spec.rule_bonus
        return int(values.argmax())

    def _rule_choice(
        self,
    ) -> int:
        rule, scene = self._spec.rule, self._scenes and self._scenes.scene
        player = self._spec.scene and self._spec.scene.player
        choice = rule.cycle[self._steps % len(rule.cycle)]
        if rule.follow is None or not (player and scene and scene.present[rule.follow]):
            return choice
        x, y = (scene.offsets[rule.follow] + rule.lead * scene.velocities[rule.follow]).tolist()
        gains = {
            name: x * right + y * down - _DEAD_ZONE_SHARE * player.size[abs(down)]
            for name, (right, down) in self._directions.items()
        }
        toward = [name for name in sorted(gains, key=gains.__getitem__)[-1:] if gains[name] > 0]
        return self._by_buttons.get(frozenset([*self._spec.choices[choice].buttons, *toward]), choice)

    def _action_of(self, number: int) -> Action:
        choice = self._spec.choices[number]
        if choice.aim is None or not (self._scenes and self._spec.scene):
            return Action(frozenset(choice.buttons))
        # A click ends where it began, so the mouse button is released before the pointer moves on.
        if self._action.buttons & self._mouse or not (
            place := self._scenes.reader.largest_object(choice.aim)
        ):
            return Action(frozenset(choice.buttons) - self._mouse)
        step = self._spec.scene.step
        return Action(frozenset(choice.buttons), (place[0] * step, place[1] * step))
