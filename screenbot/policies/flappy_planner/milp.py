"""An alternative solver: a mixed-integer programme, on HiGHS.

A plan is a chain of *flights*, each from the start of an arc to the next kick or to the horizon. A flight's
cost is convex in the height at which it starts, so it is a mix of the corners of that curve. One unit flows
through the corners, and carries its height from each flight into the next. A binary for each step makes all
of the unit kick there, or none of it. No constraint needs a big M.
"""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import highspy
import numpy as np

from screenbot.policies.flappy_planner.motion import Floats
from screenbot.policies.flappy_planner.problem import GLIDE, KICK, Ints, Kicks, Problem, penalty

_OPTIONS: dict[str, bool | float | str] = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    # Unlike a time limit, this gives the same answer on every machine.
    "mip_max_nodes": 20_000,
    # On problems this small, these cost more time than they save.
    "presolve": "off",
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_allow_restart": False,
}
# A plan within a budget has no flight that exceeds it. Leaving those flights out makes solving faster.
_BUDGETS = (30, 300, math.inf)
_STRAIGHT = 1e-9


class _Flight(NamedTuple):
    arc: int
    next_arc: int
    """One more than the last arc, for a flight to the horizon."""
    drop: int
    heights: Ints
    """The consecutive heights at which it can start."""
    costs: Floats


def solve(problem: Problem, seconds: float = math.inf) -> Kicks | None:
    """Return the cheapest plan, or None if there is none or the time ran out."""
    deadline = time.perf_counter() + seconds
    for budget in _BUDGETS:
        if (left := deadline - time.perf_counter()) <= 0:
            break
        highs = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in (_OPTIONS | {"time_limit": left, "objective_bound": float(budget)}).items():
            highs.setOptionValue(name, value)
        _build(highs, problem, budget)
        highs.run()
        if (
            highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
            and highs.getObjectiveValue() <= budget
        ):
            return tuple(each > 0.5 for each in highs.getSolution().col_value[: len(problem.weights)])
    return None


def _build(highs: highspy.Highs, problem: Problem, budget: float) -> None:
    """Build the programme. Its first columns are the binaries."""
    steps = len(problem.weights)
    # Each arc has three rows: the flow into it, the flow out of it, and the balance of their heights.
    into, out_of, height = np.arange(3 * (steps + 2)).reshape(3, -1)
    levels = np.zeros(3 * (steps + 2))
    levels[out_of[0]] = levels[into[-1]] = 1
    levels[height[0]] = problem.start
    lowest = levels.copy()
    lowest[height[-1]] = -np.inf  # A plan may end at any height.
    nothing = np.zeros(0, np.int32)
    highs.addRows(len(levels), lowest, levels, 0, nothing, nothing, np.zeros(0))

    kicks = np.column_stack([into[1:-1], out_of[1:-1]])
    _add_columns(highs, np.zeros(steps), kicks, np.full(kicks.shape, -1))
    highs.changeColsIntegrality(steps, np.arange(steps, dtype=np.int32), np.ones(steps, np.uint8))
    for arc, next_arc, drop, heights, costs in _flights(problem, budget):
        is_corner = np.ones(len(heights), bool)
        is_corner[1:-1] = np.diff(costs, 2) > _STRAIGHT
        starts = heights[is_corner]
        factors = np.column_stack([np.ones((len(starts), 2)), starts, -starts - drop])
        rows = np.tile([into[next_arc], out_of[arc], height[arc], height[next_arc]], (len(starts), 1))
        _add_columns(highs, costs[is_corner], rows, factors)


def _flights(problem: Problem, budget: float) -> Iterator[_Flight]:
    """Yield every flight that can follow the earlier ones within the budget."""
    steps = len(problem.weights)
    reached = {0: (problem.start, problem.start)}
    for arc in range(steps + 1):
        if arc not in reached:
            continue
        heights = np.arange(reached[arc][0], reached[arc][1] + 1)
        glided, fallen = np.zeros(len(heights)), 0
        for step in range(arc, steps + 1):
            costs, drop = glided, fallen
            if step < steps:
                costs = glided + _move_costs(problem, (KICK, step, arc), heights + fallen)
                glided = glided + _move_costs(problem, (GLIDE, step, arc), heights + fallen)
                drop, fallen = fallen + problem.drop[KICK, step, arc], fallen + problem.drop[GLIDE, step, arc]
            if (fits := np.isfinite(costs) & (costs <= budget)).any():
                ends = [*(heights[fits] + drop)[[0, -1]], *reached.get(step + 1, ())]
                reached[step + 1] = min(ends), max(ends)
                yield _Flight(arc, step + 1, drop, heights[fits], costs[fits])


def _move_costs(problem: Problem, move: tuple[int, int, int], heights: Ints) -> Floats:
    penalties = sum(
        penalty(side * (heights - limits[move]), hinges) for side, limits, hinges in problem.limits
    )
    ends = heights + problem.drop[move]
    costs = problem.effort[move] + problem.weights[move[1]] * penalties
    return np.where((ends >= 0) & (ends < problem.room), costs, np.inf)


def _add_columns(highs: highspy.Highs, costs: Floats, rows: Ints, factors: Floats) -> None:
    """Add variables from 0 to 1. Each has one line of `rows`, with its coefficients in `factors`."""
    count, width = rows.shape
    starts = np.arange(0, rows.size, width, dtype=np.int32)
    entries = rows.ravel().astype(np.int32), factors.ravel().astype(np.float64)
    highs.addCols(count, costs, np.zeros(count), np.ones(count), rows.size, starts, *entries)
