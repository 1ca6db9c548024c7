"""Model-predictive control by random shooting: vary the last plan, and keep the cheapest variant.

A plan is a choice for each step. What plans cost is an argument, so the search knows nothing of any game.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from screenbot.vision.palette import Floats

Plans = NDArray[np.intp]
"""The axes are the step and then the plan."""

_PLANS = 160
_SHIFTED, _RECALLED, _NEW = 50, 50, 16
_REMEMBERED_STEPS = 240
_TAIL_SHARE = 0.5
"""So many of the shifted and the recalled parts reach to the end of the plan."""


class PlanSearch:
    def __init__(self, choices: int, horizon: int, seed: int) -> None:
        """Choice 0 holds no button."""
        self._choices, self._random = choices, np.random.default_rng(seed)
        self._steps = np.arange(horizon)[:, None]
        self._plan, self._taken = np.zeros(horizon, np.intp), np.zeros(0, np.intp)

    def advance(self, steps: int) -> None:
        """Drop the first steps of the plan, as they have been taken."""
        self._taken = np.append(self._taken, self._plan[:steps])[-_REMEMBERED_STEPS:]
        self._plan = np.append(self._plan, np.zeros(steps, np.intp))[steps:]

    def improve(self, costs_of: Callable[[Plans], Floats]) -> tuple[int, int]:
        """Return the first choice of the cheapest variant, and that variant's number."""
        plans = self._variants()
        best = int(costs_of(plans).argmin())
        self._plan = plans[:, best]
        return int(self._plan[0]), best

    def _variants(self) -> Plans:
        """Return the plan, copies with a part that is shifted in time, recalled or random, and new plans."""
        random, steps, horizon = self._random, self._steps, len(self._steps)
        parts = self._random_plans()
        shifted, recalled = np.s_[:_SHIFTED], np.s_[_SHIFTED : _SHIFTED + _RECALLED]
        shifts = random.choice((-2, -1, -1, 1, 1, 2), _SHIFTED)
        parts[:, shifted] = self._plan.take(steps + shifts, mode="clip")
        # What it has lately done has the rhythm that the game needs, as that of a bird's flaps.
        past = np.append(self._taken, self._plan)
        parts[:, recalled] = past.take(steps + random.integers(len(past), size=_RECALLED), mode="wrap")
        start = (horizon * random.random(_PLANS) ** 1.5).astype(np.intp)
        length = 1 + (1.5 * horizon * random.random(_PLANS) ** 3).astype(np.intp)
        length[: recalled.stop] += np.where(random.random(recalled.stop) < _TAIL_SHARE, horizon, 3)
        start[-_NEW:], length[-_NEW:], length[0] = 0, horizon, 0
        return np.where((steps >= start) & (steps < start + length), parts, self._plan[:, None])

    def _random_plans(self) -> Plans:
        """Return plans of taps and of long presses, each with its own rate of change."""
        random, shape = self._random, (len(self._steps), _PLANS)
        drawn = random.integers(self._choices, size=shape)
        drawn *= random.random(shape) < 2 * random.random(_PLANS)
        is_change = random.random(shape) < random.random(_PLANS) ** 2
        return np.take_along_axis(drawn, np.maximum.accumulate(self._steps * is_change), axis=0)
