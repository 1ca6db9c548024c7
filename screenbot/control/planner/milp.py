"""The other solver: a mixed-integer programme, on HiGHS.

One unit flows through the moves, each a binary. The height at each step is the sum of the drops so far, and
the limits of the chosen move are sums over the flow too, so no constraint needs a big M.
"""

import math

import highspy
import numpy as np
from numpy.typing import ArrayLike

from screenbot.control.planner.problem import COAST, KICK, Ints, Kicks, Problem

_OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    # Unlike a time limit, this gives the same answer on every machine.
    "mip_max_nodes": 20_000,
    # On problems this small, these cost more time than they save.
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_allow_restart": False,
}


def solve(problem: Problem, seconds: float = math.inf) -> Kicks | None:
    """The cheapest plan. None if there is none, or if the time ran out."""
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in (_OPTIONS | {"time_limit": seconds}).items():
        highs.setOptionValue(name, value)
    choices, steps = _build(highs, problem)
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    taken = np.array(highs.getSolution().col_value[: len(steps)]) > 0.5
    kicked = set(steps[taken & (choices == KICK)].tolist())
    return tuple(step in kicked for step in range(len(problem.weights)))


def _build(highs: highspy.Highs, problem: Problem) -> tuple[Ints, Ints]:
    """Pose the programme. Its first columns are the moves, whose choices and steps this gives."""
    moves = choices, steps, arcs = np.nonzero(np.isfinite(problem.effort))
    count, length = len(steps), len(problem.weights)
    heights = count + np.arange(length + 1)
    penalties = heights[-1] + 1 + np.arange(length * len(problem.limits)).reshape(length, -1)
    weights = problem.weights.repeat(len(problem.limits))
    costs = np.concatenate([problem.effort[moves], np.zeros(length + 1), weights])
    lower, upper = np.zeros(len(costs)), np.full(len(costs), np.inf)
    upper[:count], upper[heights] = 1, problem.room - 1
    lower[heights[0]] = upper[heights[0]] = problem.start
    highs.addVars(len(costs), lower, upper)
    highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
    highs.changeColsIntegrality(count, np.arange(count, dtype=np.int32), np.ones(count, np.uint8))

    leads_to = np.where(choices == COAST, arcs, steps + 1)
    drop = problem.drop[moves]
    for step in range(length):
        here, height, source = np.flatnonzero(steps == step), heights[step], float(step == 0)
        for arc in range(step + 1):
            entering = np.flatnonzero((steps == step - 1) & (leads_to == arc))
            _constrain(highs, source, source, (here[arcs[here] == arc], 1), (entering, -1))
        _constrain(highs, 0, 0, (heights[step + 1], 1), (height, -1), (here, -drop[here]))
        for penalty, (side, limits, hinges) in zip(penalties[step], problem.limits, strict=True):
            limit = limits[choices[here], step, arcs[here]]
            # A penalty is convex, so it is the highest of its straight pieces.
            slope = level = 0.0
            for knee, steeper in hinges:
                slope, level = slope + side * steeper, level + steeper * knee
                _constrain(highs, level, np.inf, (penalty, 1), (height, slope), (here, -slope * limit))
    return choices, steps


def _constrain(highs: highspy.Highs, low: float, high: float, *terms: tuple[ArrayLike, ArrayLike]) -> None:
    """Bound a sum. Each term is some columns and their factors."""
    pairs = [np.broadcast_arrays(np.atleast_1d(columns), factors) for columns, factors in terms]
    columns, factors = (np.concatenate(each) for each in zip(*pairs, strict=True))
    highs.addRow(low, high, len(columns), columns.astype(np.int32), factors.astype(np.float64))
