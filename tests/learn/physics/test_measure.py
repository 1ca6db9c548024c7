"""Physics from flights of the prober in a simulator."""

import math
import random

import pytest

from screenbot.env.replay import Decision
from screenbot.learn.physics.fit import ProbingPolicy
from screenbot.learn.physics.measure import measure
from screenbot.spec.errors import BadInputError
from screenbot.store.games import load_game
from tests.policies.flappy_planner.simulator import Simulator

MODEL = load_game("flappy").calibration.planner


def flights(count=8, **rules):
    prober = ProbingPolicy(MODEL, seed=1)
    return [[Decision(*look) for look in Simulator(seed, **rules).play(prober, 20)] for seed in range(count)]


def changed(flown, change):
    return [[look._replace(values=change(dict(look.values))) for look in flight] for flight in flown]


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
    idle = [[look._replace(action=frozenset()) for look in flight] for flight in flights(2)]
    with pytest.raises(BadInputError, match="there were 0"):
        measure([*idle, []], MODEL)
