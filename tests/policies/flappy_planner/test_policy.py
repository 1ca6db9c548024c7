"""The Flappy planner plays in a simulator."""

import itertools
import math
import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.policies.flappy_planner import dp
from screenbot.policies.flappy_planner.policy import FlappyPlanner
from screenbot.spec.errors import BadInputError
from screenbot.spec.planner import Physics, PlannerSpec
from screenbot.spec.protocols import Observation
from screenbot.store.games import load_game
from tests.policies.flappy_planner.simulator import Simulator

CALIBRATION = load_game("flappy").calibration


def planner(**spec):
    return FlappyPlanner(PlannerSpec(**spec), CALIBRATION)


def survives(simulator, policy, seconds=10):
    for _ in simulator.play(policy, seconds):
        pass
    return not simulator.over and len(simulator.clearances) >= 3


@pytest.mark.parametrize("seed", range(2))
def test_it_flies_through_random_gaps(seed):
    assert survives(Simulator(seed), planner())


def test_it_climbs_and_dives_between_gaps_far_apart():
    assert survives(Simulator(1, tops=(90, 210)), planner())


def test_it_allows_for_slow_keys():
    physics = CALIBRATION.planner.physics.model_copy(update={"delay": 3.5})
    assert survives(Simulator(1, delay_ms=(100, 105)), planner(physics=physics))


def test_a_genomes_physics_take_the_place_of_the_calibrations():
    rules = {"gravity": 0.5, "impulse": 5, "scroll": 2.5}
    assert survives(Simulator(1, fastest_fall=math.inf, **rules), planner(physics=Physics(**rules)))


@pytest.mark.parametrize("hidden", ["bird", "gaps", ""])
def test_it_survives_short_periods_of_missing_values(hidden):
    class Blinking(Simulator):
        def values(self):
            missing = 0.5 < self.time % 1 < 0.7
            return {
                name: v for name, v in super().values().items() if not (missing and name.startswith(hidden))
            }

    assert survives(Blinking(2), planner())


def test_it_follows_its_last_plan_when_the_solver_has_no_answer(monkeypatch):
    answers, solve = iter([True]), dp.solve
    monkeypatch.setattr(dp, "solve", lambda *given: solve(*given) if next(answers, False) else None)
    simulator = Simulator(1)
    presses = sum(bool(action.buttons) for *_, action in simulator.play(planner(), 1.6))
    assert presses >= 1
    assert not simulator.over


@pytest.mark.parametrize(
    ("frames", "change"),
    [([1, 1], 0), ([0, 1], 1), ([2, 1], -1), ([0, 2], 0), ([0, 0, 0, 1], 1), ([0, 0, 0, 4], 0)],
    ids=["even", "shown again", "skipped", "both", "a stall", "a stall that is made up"],
)
def test_the_expected_delay_follows_the_age_of_the_picture(frames, change):
    policy = planner(physics=CALIBRATION.planner.physics.model_copy(update={"delay": 2}))
    for step, frame in enumerate(itertools.accumulate(frames, initial=0)):
        left = 250 - 4 * frame
        gap = {"gaps.left": left, "gaps.right": left + 52, "gaps.top": 200, "gaps.bottom": 300}
        values = gap | {"bird.y": 100 + frame * (frame + 1) / 2}
        assert not policy.act(Observation(step / 30, values)).buttons
    assert policy._estimator.best.delay == pytest.approx(2 + change, abs=0.25)


def test_it_shifts_its_decisions_until_presses_land_on_the_planned_frame():
    def mistimed(slips):
        model = CALIBRATION.planner.model_copy(update={"slips": slips})
        policy = FlappyPlanner(PlannerSpec(), CALIBRATION.model_copy(update={"planner": model}))
        simulator, meant = Simulator(7), []
        for *_, action in simulator.play(policy, 25):
            meant += [simulator.frames + round(policy._estimator.best.delay)] * len(action.buttons)
        assert not simulator.over
        return sum(map(operator.ne, meant, simulator.flaps))

    assert mistimed(0.02) <= 2
    assert mistimed(0) >= 8


def test_it_presses_nothing_once_the_obstacles_stand_still():
    policy, values = planner(), Simulator(1).values() | {"bird.y": 380}
    values |= {"gaps.left": 100, "gaps.right": 152, "gaps.top": 80, "gaps.bottom": 180}
    actions = [policy.act(Observation(step / 30, values)).buttons for step in range(30)]
    assert any(actions[:5])
    assert not any(actions[10:])


@given(
    st.lists(
        st.tuples(st.floats(0, 2), st.none() | st.floats(-100, 600), st.none() | st.integers(-60, 400)),
        max_size=8,
    )
)
def test_no_reading_stops_it_and_no_press_is_held(steps):
    policy, time, last = planner(), 0, frozenset()
    for seconds, height, left in steps:
        values = {} if height is None else {"bird.y": height}
        if left is not None:  # Too narrow to pass.
            values |= {"gaps.left": left, "gaps.right": left + 52, "gaps.top": 100, "gaps.bottom": 110}
        buttons = policy.act(Observation(time := time + seconds, values)).buttons
        assert buttons <= {"flap"} - last
        assert all(math.isfinite(y) for overlay in policy.overlays() for _, y in overlay.points)
        last = buttons


def test_the_route_is_red_and_leads_from_the_body_through_the_next_gap():
    policy = planner()
    *_, (_, values, _) = Simulator(1).play(policy, 1.3)
    (route,) = policy.overlays()
    assert (route.shape, route.colour) == ("path", (255, 0, 0))
    assert route.points[0] == pytest.approx((74, values["bird.y"]), abs=2)
    within = [y for x, y in route.points if values["gaps.left"] <= x <= values["gaps.right"]]
    assert values["gaps.top"] + 12 < min(within) < max(within) < values["gaps.bottom"] - 12


def test_a_game_with_no_model_or_no_physics_is_refused():
    with pytest.raises(BadInputError, match=r"no \[planner\] table"):
        FlappyPlanner(PlannerSpec(), load_game("dino").calibration)
    with pytest.raises(BadInputError, match="--learner physics"):
        FlappyPlanner(PlannerSpec(), load_game("floppybird").calibration)
    with pytest.raises(BadInputError, match=r"physics\.impulse"):
        planner(physics=Physics(gravity=1, impulse=40, scroll=4))
