"""Times the Flappy planner's solvers, and checks that they agree.

python -m benchmarks.planner [STATES]
"""

import math
import sys
import time

import numpy as np

from screenbot.policies.flappy_planner import dp, milp
from screenbot.policies.flappy_planner.policy import FlappyPlanner
from screenbot.spec.planner import PlannerSpec
from screenbot.spec.protocols import Observation
from screenbot.store.games import load_game
from tests.policies.flappy_planner.simulator import Simulator
from tests.policies.flappy_planner.states import random_problems


def timed(seconds, function, *arguments):
    began = time.perf_counter()
    result = function(*arguments)
    seconds.append(time.perf_counter() - began)
    return result


def report(name, seconds):
    median, slow = 1000 * np.percentile(seconds, [50, 99])
    print(f"{name}: median {median:.1f} ms, 99th percentile {slow:.1f} ms, of {len(seconds)}", flush=True)


def main(states=200):
    calibration = load_game("flappy").calibration
    planner, simulator, decisions = FlappyPlanner(PlannerSpec(), calibration), Simulator(0), []
    planner.reset(0)
    while simulator.time < 60 and not simulator.over:
        action = timed(decisions, planner.act, Observation(simulator.time, simulator.values()))
        simulator.step(action, planner.next_step_offset())
    report("A whole decision, with dp", decisions)

    seconds, agreed = {dp: [], milp: []}, 0
    for problem in random_problems(calibration.planner, int(states)):
        plans = [timed(taken, solver.solve, problem) for solver, taken in seconds.items()]
        costs = [math.inf if plan is None else problem.cost(plan) for plan in plans]
        agreed += math.isclose(*costs, rel_tol=1e-5)
    report("dp", seconds[dp])
    report("milp", seconds[milp])
    print(f"The same optimum on {agreed} of {states} random states")


if __name__ == "__main__":
    main(*sys.argv[1:])
