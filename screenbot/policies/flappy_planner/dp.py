"""The default solver: a dynamic programme over steps, arcs and whole heights."""

import functools
import math
import operator
import time

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from screenbot.policies.flappy_planner.problem import COAST, KICK, Hinges, Kicks, Problem, penalty

_Costs = NDArray[np.float32]


def solve(problem: Problem, seconds: float = math.inf) -> Kicks | None:
    """The cheapest plan. None if there is none, or if the time ran out."""
    deadline = time.perf_counter() + seconds
    room, steps = problem.room, len(problem.weights)
    drop, effort = problem.drop.clip(-room, room), problem.effort.astype(np.float32)[..., None]
    limits = [
        (_penalties(room, side, hinges), 2 * room - heights) for side, heights, hinges in problem.limits
    ]
    # The cost to go, by arc and height, between two walls that cannot be paid for.
    padded = np.full((steps + 1, 3 * room), np.inf, np.float32)
    to_go, after_drop = padded[:, room : 2 * room], sliding_window_view(padded, room, axis=1)
    to_go[:] = 0
    arcs, kicks_pay = np.arange(steps), []
    for step in reversed(range(steps)):
        if time.perf_counter() > deadline:
            return None
        moves = slice(None), step, slice(step + 1)
        costs = functools.reduce(operator.iadd, (table[rows[moves]] for table, rows in limits))
        costs *= float(problem.weights[step])
        costs += effort[moves]
        costs[COAST] += after_drop[arcs[: step + 1], room + drop[COAST, step, : step + 1]]
        costs[KICK] += after_drop[step + 1, room + drop[KICK, step, 0]]
        kicks_pay.append(costs[KICK] < costs[COAST])
        np.minimum(costs[COAST], costs[KICK], out=to_go[: step + 1])
    if math.isinf(to_go[0, problem.start]):
        return None
    kicks, height, arc = [], problem.start, 0
    for step, pays in enumerate(reversed(kicks_pay)):
        kicks.append(kick := bool(pays[arc, height]))
        height, arc = height + drop[int(kick), step, arc], step + 1 if kick else arc
    return tuple(kicks)


@functools.cache
def _penalties(room: int, side: int, hinges: Hinges) -> _Costs:
    """The penalty at every height, for a limit at any: that is in the row `2 * room - limit`."""
    return sliding_window_view(
        penalty(side * np.arange(-2 * room, 2 * room), hinges).astype(np.float32), room
    )
