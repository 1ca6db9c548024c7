import math

import pytest

from screenbot.policies.key_sequence import KeySequencePolicy, PacedSequencePolicy
from screenbot.spec.key_strings import parse_keys
from screenbot.spec.network import Input, NetworkSpec, Node
from screenbot.spec.policies import PacedSequenceSpec
from screenbot.spec.protocols import Observation

ACTIONS = ("a", "b", "c")
LEAN = (Input(value="body.lean", range=(-1, 1), missing=0),)
DECIDE_SECONDS = 0.1


def played(policy, times, lean=0):
    policy.reset(0)
    return "".join(
        "".join(policy.act(Observation(time, {"body.lean": lean})).buttons) or "-" for time in times
    )


def step_times(count):
    return [DECIDE_SECONDS * each for each in range(count)]


def fixed(keys):
    return KeySequencePolicy(parse_keys(keys, ACTIONS), DECIDE_SECONDS)


def network(*weights):
    nodes = tuple(Node(bias=0, activation="identity", sources=(0,), weights=(each,)) for each in weights)
    return NetworkSpec(inputs=1, nodes=nodes, outputs=tuple(range(1, len(weights) + 1)), decoding="each")


def paced(keys, *weights):
    return PacedSequencePolicy(parse_keys(keys, ACTIONS), network(*weights), LEAN, DECIDE_SECONDS)


def test_the_opening_plays_once_and_the_loop_for_ever():
    assert played(fixed("C200c/A100aB200b"), step_times(9)) == "ccabbabba"


def test_without_a_loop_everything_is_released():
    assert played(fixed("C200/"), step_times(4)) == "cc--"


def test_a_late_observation_does_not_delay_the_rest():
    assert played(fixed("A200aB200b"), [0, 0.31, 0.4, 400.19]) == "abab"


def test_a_network_of_zeros_plays_the_string_as_it_is():
    keys = "C200c/A100aB200b"
    assert played(paced(keys, 0, 0), step_times(20), lean=1) == played(fixed(keys), step_times(20))


@pytest.mark.parametrize(("lean", "expected"), [(1, "ccaabbbb"), (0, "ccaaaabb"), (-1, "ccaaaaaa")])
def test_a_sensor_speeds_up_or_slows_down_its_own_step(lean, expected):
    assert played(paced("C200c/A400aB400b", math.log(2.1), 0), step_times(8), lean) == expected


def test_no_output_stops_the_clock_or_overflows_it():
    assert "b" in played(paced("A200aB200b", -1e300, 1e300), step_times(9), lean=1)


@pytest.mark.parametrize(
    ("keys", "sensors", "reason"),
    [
        ("A1aB1b", LEAN, None),
        ("A1aB1b1", LEAN, "the network has 2 outputs for a loop of 3 steps"),
        ("A1aB1b", (), "the network has 1 inputs for 0 sensors"),
    ],
)
def test_a_network_must_fit_the_loop_and_the_sensors(keys, sensors, reason):
    assert PacedSequenceSpec(keys=keys, network=network(0, 0)).incompatibility(sensors, ACTIONS) == reason
