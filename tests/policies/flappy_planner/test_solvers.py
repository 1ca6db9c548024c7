"""Both solvers are compared with each other and with exhaustive search."""

import itertools

import numpy as np
import pytest

from screenbot.policies.flappy_planner import dp, milp
from screenbot.policies.flappy_planner.motion import Motion
from screenbot.policies.flappy_planner.problem import KICK, Gap, ProblemBuilder, State
from screenbot.store.games import load_game
from tests.policies.flappy_planner.states import random_problems

MODEL = load_game("flappy").calibration.planner
SHORT = MODEL.model_copy(update={"horizon": 16, "coarsening": 3})
both_solvers = pytest.mark.parametrize("solver", [dp, milp], ids=["dp", "milp"])


@both_solvers
def test_no_plan_is_cheaper_than_the_solvers(solver):
    for problem in random_problems(SHORT, 8):
        plans = itertools.product((False, True), repeat=len(problem.weights))
        assert problem.cost(solver.solve(problem)) == pytest.approx(min(map(problem.cost, plans)), rel=1e-5)


def test_the_solvers_agree_at_the_full_horizon():
    for problem in random_problems(MODEL, 20):
        assert problem.cost(milp.solve(problem)) == pytest.approx(problem.cost(dp.solve(problem)), rel=1e-5)


@both_solvers
def test_a_state_with_no_way_out_has_no_plan(solver):
    doomed = State(height=400, speed=10, gaps=[], may_kick=False)
    assert solver.solve(ProblemBuilder(SHORT, MODEL.physics, 2).build(doomed)) is None


@both_solvers
def test_a_solver_gives_up_when_its_time_is_out(solver):
    assert solver.solve(next(random_problems(MODEL, 1)), seconds=0) is None


def test_steps_grow_coarser_toward_a_horizon_of_fifty_frames():
    starts = MODEL.step_starts
    lengths = [end - start for start, end in itertools.pairwise(starts)]
    assert starts[-1] >= 50
    assert lengths[0] == 1 < lengths[-2]
    assert lengths[:-1] == sorted(lengths[:-1])


def test_an_impulse_sets_the_speed_and_falling_is_capped():
    motion = Motion(MODEL.physics)
    assert motion.path(motion.kicked, 3).tolist() == [0, -9, -17, -24]
    assert motion.path(8, 4).tolist() == [0, 9, 19, 29, 39]


@pytest.mark.parametrize(("frame", "is_early"), [(3, False), (4, True), (14, True), (16, False)])
def test_a_plan_pays_for_entering_a_gap_without_an_early_kick(frame, is_early):
    builder, reached_in_4_frames = ProblemBuilder(MODEL, MODEL.physics, 2), Gap(107, 0, 159, MODEL.floor)
    kicks = tuple(start == frame for start in MODEL.step_starts[:-1])
    beside, free = (builder.build(State(90, -5, gaps)).cost(kicks) for gaps in ([reached_in_4_frames], []))
    assert free < np.inf
    assert (beside == free) == is_early


def test_a_second_kick_on_the_rise_keeps_further_from_the_top_than_one_near_the_peak():
    risk_above = ProblemBuilder(MODEL, MODEL.physics, 2).build(State(130, 0, [])).limits[2].heights[KICK, 8]
    on_the_rise, near_the_peak = risk_above[7], risk_above[1]
    assert on_the_rise > near_the_peak + 20
