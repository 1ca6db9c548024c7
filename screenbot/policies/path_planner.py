"""Planning the player's path among objects: model-predictive control by random shooting.

Each step it tries variants of its last plan and some new ones on the motion model, with every object going
straight on, and takes the first choice of the cheapest. Places are in cells, and times in steps.
"""

from collections.abc import Collection

import numpy as np

from screenbot.policies.motion import (
    EARLIER_CHOICES,
    MOVES,
    Choices,
    choice_of,
    choice_terms,
    set_place_terms,
)
from screenbot.spec.q_policy import Rule
from screenbot.spec.scene import MotionSpec
from screenbot.vision.palette import Floats
from screenbot.vision.scene import Scene

_PLANS, _STEPS = 192, 16
_NEW_PLANS = 32
_DISCOUNT = 0.88
# A path costs less and less as it passes farther from an object, by a factor of e in this distance.
_SOFTNESS = 1.8
_KEY_JITTER = 0.6
_BORDER_MARGIN = 2
_FOLLOWING_COST = 0.01
_PRESSING_COST = 0.002
_MOST_OBJECTS = 8
_LEAST_AGE, _SPECK_CELLS = 3, 6


class PathPlanner:
    def __init__(self, motion: MotionSpec, rule: Rule, player_size: tuple[int, int]) -> None:
        self._rule, self._count, self._size = rule, len(motion.choices), np.array(player_size, np.float32)
        self._choices, self._repeats = motion.choices, motion.repeats
        self._low, self._high = np.array([motion.low, motion.high], np.float32)
        self._coefficients = motion.weights.decode().astype(np.float32)
        self._weights = (_DISCOUNT ** np.arange(_STEPS)).astype(np.float32)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._plan, self._taken = np.zeros(_STEPS, np.intp), np.zeros(EARLIER_CHOICES, np.intp)
        self._moves = np.zeros((MOVES, 2), np.float32)
        self.path = np.zeros((0, 2), np.float32)
        """Where the last plan leads."""

    def choose(self, scene: Scene, held: Collection[str]) -> tuple[str, ...]:
        """Return the buttons to hold next, given those that were really held last."""
        self._taken = np.append(self._taken[1:], choice_of(held, self._choices))
        self._moves = np.vstack([scene.velocity, self._moves[:-1]])
        plans = self._variants(np.append(self._plan[1:], self._plan[-1]))
        terms = choice_terms(np.hstack([np.tile(self._taken, (_PLANS, 1)), plans]), len(self._choices))
        paths = self._paths(terms, scene.origin)
        costs = self._weights @ (self._costs(paths, scene) + _PRESSING_COST * (plans > 0).T)
        if self._repeats:
            costs += terms[..., 1 - len(self._choices) :].sum(axis=2) @ self._weights
        best = costs.argmin()
        self._plan, self.path = plans[best], paths[:, best]
        return self._choices[int(self._plan[0])]

    def _variants(self, plan: Choices) -> Choices:
        """Return the plan, and copies with a part of it made earlier, later or anew."""
        random, steps, column = self._random, np.arange(_STEPS), (_PLANS, 1)
        changes = np.cumsum(
            random.random((_PLANS, _STEPS)) < random.random(column) ** 1.5, axis=1, dtype=np.intp
        )
        drawn = random.integers(self._count, size=(_PLANS, _STEPS + 1))
        drawn *= random.random(drawn.shape) < 2 * random.random(column)
        start = (_STEPS * random.random(column) ** 1.5).astype(np.intp)
        length = 1 + (2 * _STEPS * random.random(column) ** 3).astype(np.intp)
        start[-_NEW_PLANS:], length[-_NEW_PLANS:], length[0] = 0, _STEPS, 0
        shifted = plan[np.clip(steps + random.choice((-1, 1), column), 0, _STEPS - 1)]
        is_shifted = np.arange(_PLANS)[:, None] < _PLANS // 3
        part = np.where(is_shifted, shifted, np.take_along_axis(drawn, changes, axis=1))
        return np.where(
            (steps >= start) & (steps < start + length + 2 * (is_shifted & (length > 0))), part, plan
        )

    def _paths(self, terms: Floats, origin: Floats) -> Floats:
        """Return the player's place by step and plan."""
        coefficients = (terms @ self._coefficients).reshape(_PLANS, _STEPS, 2, -1)
        coefficients = np.ascontiguousarray(coefficients.transpose(1, 3, 0, 2))
        places, state = np.tile(origin, (_PLANS, 1)), np.empty_like(coefficients[0])
        state[:MOVES] = self._moves[:, None]
        low, high = (np.tile(each, (_PLANS, 1)) for each in (self._low, self._high))
        lowest, highest = np.minimum(low, places), np.maximum(high, places)
        paths = np.empty((_STEPS, _PLANS, 2), np.float32)
        for step in range(_STEPS):
            set_place_terms(state, places, low, high)
            paths[step] = np.minimum(
                np.maximum(places + (coefficients[step] * state).sum(axis=0), lowest), highest
            )
            state[1:MOVES], state[0] = state[: MOVES - 1], paths[step] - places
            places = paths[step]
        return paths

    def _costs(self, paths: Floats, scene: Scene) -> Floats:
        objects, rule = scene.objects, self._rule
        times = np.arange(1, _STEPS + 1, dtype=np.float32)[:, None]
        ahead = objects.places[:, None] + times * objects.velocities[:, None]
        reaches = (objects.sizes + self._size) / 2
        nearness = (abs(ahead - scene.origin) - reaches[:, None]).max(axis=2).min(axis=1)
        order = np.argsort(nearness)
        is_followed = objects.has_kind[order, rule.follow or 0] & (rule.follow is not None)
        # A speck that has just appeared is mostly noise.
        cells = objects.amounts.sum(axis=1)
        is_real = ((objects.ages >= _LEAST_AGE) | (cells > _SPECK_CELLS)) & (cells >= rule.least_cells)
        avoided = order[(np.isin(objects.kinds, rule.avoid) & is_real)[order] & ~is_followed][:_MOST_OBJECTS]
        # A key arrives a little late or early, so a sharp turn makes the place uncertain.
        earlier = np.broadcast_to([[scene.origin - scene.velocity], [scene.origin]], (2, *paths.shape[1:]))
        spreads = _KEY_JITTER * abs(np.diff(paths, 2, axis=0, prepend=earlier))
        across, down = (
            abs(paths[..., axis] - ahead[avoided, :, axis, None])
            - spreads[..., axis]
            - reaches[avoided, axis, None, None]
            for axis in (0, 1)
        )
        costs = _contact(np.maximum(across, down)).sum(axis=0)
        if rule.avoid_border:
            is_free = self._high - self._low > 2 * self._size
            costs += _contact(np.minimum(paths - self._low, self._high - paths) - _BORDER_MARGIN) @ is_free
        if is_followed.any():
            costs += _FOLLOWING_COST * abs(paths - ahead[order[is_followed][0], :, None]).sum(axis=2)
        return np.asarray(costs)


def _contact(clearances: Floats) -> Floats:
    """Return a cost that fades with the clearance, and that grows slowly with the depth of an overlap."""
    overlaps = np.maximum(-clearances / _SOFTNESS, 0)
    return np.asarray(np.exp(-np.maximum(clearances, 0) / _SOFTNESS) + np.sqrt(1 + 2 * overlaps) - 1)
