"""The simple rule from which a Q policy starts: a cycle with steering, dodging or planning, or a clone."""

from collections.abc import Collection
from typing import Any

import numpy as np

from screenbot.policies.path_planner import PathPlanner
from screenbot.spec.base import derive_seed
from screenbot.spec.calibration import Calibration
from screenbot.spec.q_policy import QPolicySpec
from screenbot.spec.scene import SceneSpec
from screenbot.vision.palette import Floats
from screenbot.vision.scene import Scene

Direction = tuple[int, int]

_ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_LETTERS = {"a": (-1, 0), "d": (1, 0), "w": (0, -1), "s": (0, 1)}
_DEAD_ZONE_SHARE = 0.2
# In many games a jump is higher if its key is held.
_DODGE_STEPS = 3


def button_directions(calibration: Calibration, scene: SceneSpec | None = None) -> dict[str, Direction]:
    """Return the direction of each action that is an arrow key, or one of W, A, S and D in that role.

    Where there is none, the moves that were seen in the scene count.
    """
    keys = {action: calibration.buttons[action] for action in calibration.actions}
    known: dict[Any, Direction] = _ARROWS | (_LETTERS if {"a", "d"} <= set(keys.values()) else {})
    seen = scene.player.moves if scene and scene.player else {}
    named = {action: known[key] for action, key in keys.items() if key in known}
    return named or {action: _ARROWS[way] for action, way in seen.items() if action in keys}


class RulePlayer:
    def __init__(self, spec: QPolicySpec, calibration: Calibration) -> None:
        self._rule, self._choices = spec.rule, spec.choices
        self._player = spec.scene.player if spec.scene else None
        self._directions = button_directions(calibration, spec.scene)
        self.by_buttons = {frozenset(c.buttons): n for n, c in enumerate(spec.choices) if not c.points}
        self._clone = spec.rule.clone.decode().astype(np.float32) if spec.rule.clone else None
        self.planner = None
        if spec.rule.avoid and spec.motion and self._player:
            self.planner = PathPlanner(spec.motion, spec.rule, self._player.size)
        self._steps = self._dodging_until = 0

    def reset(self, seed: int) -> None:
        self._steps = self._dodging_until = 0
        if self.planner:
            self.planner.reset(derive_seed(seed, "plans"))

    def choose(self, scene: Scene | None, features: Floats, held: Collection[str]) -> int:
        """Return the number of the rule's choice, given the buttons that were really held last."""
        if self._clone is not None:
            return int((features @ self._clone[:-1] + self._clone[-1]).argmax())
        choice = self._rule.cycle[self._steps % len(self._rule.cycle)]
        self._steps += 1
        if not scene:
            return choice
        added = self.planner.choose(scene, held) if self.planner else self._dodge(scene) or self._steer(scene)
        if not added:
            return choice
        return self.by_buttons.get(frozenset([*self._choices[choice].buttons, *added]), choice)

    def _dodge(self, scene: Scene) -> tuple[str, ...]:
        rule, objects = self._rule, scene.objects
        if rule.dodge is None or not self._player:
            return ()
        times = np.arange(1, rule.lead + 1)[:, None, None]
        gaps = abs(objects.places + times * objects.velocities - scene.origin)
        hits = (gaps < (objects.sizes + self._player.size) / 2).all(axis=2)
        if (hits & (objects.amounts.sum(axis=1) >= rule.least_cells)).any():
            self._dodging_until = self._steps + _DODGE_STEPS
        return (rule.dodge,) if self._steps < self._dodging_until else ()

    def _steer(self, scene: Scene) -> tuple[str, ...]:
        """Return the direction key, if any, that leads toward the nearest object of the followed kind."""
        rule, objects = self._rule, scene.objects
        if rule.follow is None or not (
            self._player and (is_followed := objects.has_kind[:, rule.follow]).any()
        ):
            return ()
        nearest = np.where(is_followed, np.hypot(*(objects.places - scene.origin).T), np.inf).argmin()
        x, y = (objects.places[nearest] + rule.lead * objects.velocities[nearest] - scene.origin).tolist()
        gains = {
            name: x * right + y * down - _DEAD_ZONE_SHARE * self._player.size[abs(down)]
            for name, (right, down) in self._directions.items()
        }
        return tuple(name for name in sorted(gains, key=gains.__getitem__)[-1:] if gains[name] > 0)
