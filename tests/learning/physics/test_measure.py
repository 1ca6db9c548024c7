"""Physics from flights of the probing policy in a simulator."""

import math
import random

import pytest
import scipy.optimize  # noqa: F401  Its BLAS must be loaded before it can be limited.
from threadpoolctl import threadpool_limits

from screenbot.env.replay import Decision
from screenbot.learning.physics.fit import ProbingPolicy
from screenbot.learning.physics.measure import measure
from screenbot.spec.errors import BadInputError
from screenbot.spec.protocols import NO_ACTION, NO_NEEDS
from screenbot.store.games import load_game
from tests.policies.flappy_planner.simulator import Simulator

MODEL = load_game("flappy").calibration.planner


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """These small fits are several times slower when BLAS threads compete for busy cores."""
    with threadpool_limits(1):
        yield


def flights(count=8, **rules):
    policy = ProbingPolicy(MODEL, NO_NEEDS, seed=1)
    return [[Decision(*step) for step in Simulator(seed, **rules).play(policy, 20)] for seed in range(count)]


def changed(flown, change):
    return [[step._replace(values=change(dict(step.values))) for step in flight] for flight in flown]


def assert_near(physics, gravity=1, impulse=9, fastest_fall=10, scroll=4):
    assert physics.gravity == pytest.approx(gravity, rel=0.03)
    assert physics.impulse == pytest.approx(impulse, rel=0.03)
    assert (physics.fastest_fall or math.inf) == pytest.approx(fastest_fall, rel=0.05)
    assert physics.scroll == pytest.approx(scroll, rel=0.01)


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"gravity": 0.5, "impulse": 6, "fastest_fall": math.inf, "scroll": 2.2},
        {"gravity": 1.4, "impulse": 12, "fastest_fall": 13, "scroll": 3},
    ],
)
def test_the_rules_are_recovered(rules):
    assert_near(measure(flights(**rules), MODEL).physics, **rules)


def test_slower_keys_show_as_a_longer_delay_and_change_nothing_else():
    quick, slow = (measure(flights(delay_ms=(ms, ms + 1)), MODEL).physics for ms in (5, 105))
    assert slow.delay - quick.delay == pytest.approx(3, abs=0.3)
    assert_near(slow)


def test_stray_and_missing_heights_do_not_bend_the_fit():
    chance = random.Random(1)

    def spoil(values):
        if chance.random() < 0.03:
            values["bird.y"] = chance.uniform(0, 404)
        elif chance.random() < 0.1:
            del values["bird.y"]
        return values

    assert_near(measure(changed(flights(), spoil), MODEL).physics)


def test_the_standstill_after_a_crash_is_left_out():
    flown = flights()
    for flight in flown:
        flight += [flight[-1]._replace(time=flight[-1].time + n / 30) for n in range(1, 40)]
    assert_near(measure(flown, MODEL).physics)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda values: {k: v for k, v in values.items() if k != "bird.y"}, "bird.y was never read"),
        (lambda values: {"bird.y": values["bird.y"]}, "No gap was seen"),
        (lambda values: values | {"bird.y": 200}, "does not move as a falling body"),
        (lambda values: values | {"bird.y": values["bird.y"] * 1e4 % 300 + 50}, "does not move as"),
    ],
)
def test_flights_that_show_no_physics_are_refused_with_the_cause(change, message):
    with pytest.raises(BadInputError, match=message):
        measure(changed(flights(4), change), MODEL)


def test_too_few_presses_are_refused():
    idle = [[step._replace(action=NO_ACTION) for step in flight] for flight in flights(2)]
    with pytest.raises(BadInputError, match="there were 0"):
        measure([*idle, []], MODEL)
