"""The default solver: a dynamic programme over steps, arcs and whole heights."""

import functools
import math
import operator
import time

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from screenbot.policies.flappy_planner.problem import GLIDE, KICK, Hinges, Kicks, Problem, penalty

_Costs = NDArray[np.float32]


def solve(problem: Problem, seconds: float = math.inf) -> Kicks | None:
    """Return the cheapest plan, or None if there is none or the time ran out."""
    deadline = time.perf_counter() + seconds
    room, steps = problem.room, len(problem.weights)
    drop, effort = problem.drop.clip(-room, room), problem.effort.astype(np.float32)[..., None]
    limits = [
        (_penalties(room, side, hinges), 2 * room - heights) for side, heights, hinges in problem.limits
    ]
    # This holds the cost to go by arc and height, padded on both sides with infinite costs.
    padded = np.full((steps + 1, 3 * room), np.inf, np.float32)
    to_go, after_drop = padded[:, room : 2 * room], sliding_window_view(padded, room, axis=1)
    to_go[:] = 0
    arcs, kick_is_cheaper = np.arange(steps), []
    for step in reversed(range(steps)):
        if time.perf_counter() > deadline:
            return None
        moves = slice(None), step, slice(step + 1)
        costs = functools.reduce(operator.iadd, (table[rows[moves]] for table, rows in limits))
        costs *= float(problem.weights[step])
        costs += effort[moves]
        costs[GLIDE] += after_drop[arcs[: step + 1], room + drop[GLIDE, step, : step + 1]]
        costs[KICK] += after_drop[step + 1, room + drop[KICK, step, 0]]
        kick_is_cheaper.append(costs[KICK] < costs[GLIDE])
        np.minimum(costs[GLIDE], costs[KICK], out=to_go[: step + 1])
    if math.isinf(to_go[0, problem.start]):
        return None
    kicks, height, arc = [], problem.start, 0
    for step, cheaper in enumerate(reversed(kick_is_cheaper)):
        kicks.append(kick := bool(cheaper[arc, height]))
        height, arc = height + drop[int(kick), step, arc], step + 1 if kick else arc
    return tuple(kicks)


@functools.cache
def _penalties(room: int, side: int, hinges: Hinges) -> _Costs:
    """Return the penalty at every height for every limit, whose row is `2 * room - limit`."""
    return sliding_window_view(
        penalty(side * np.arange(-2 * room, 2 * room), hinges).astype(np.float32), room
    )
