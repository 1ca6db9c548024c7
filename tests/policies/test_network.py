import pytest

from screenbot.policies.network import NetworkPolicy
from screenbot.spec.network import Input, NetworkSpec, Node
from screenbot.spec.protocols import Action, Observation

INPUTS = [Input(value=f"sensor.{name}", range=(0, 10), missing=10) for name in "ab"]


@pytest.mark.parametrize(
    ("decoding", "values", "buttons"),
    [
        ("strongest", {"sensor.a": 6, "sensor.b": 9}, {"second"}),
        ("strongest", {"sensor.a": 1, "sensor.b": 4}, set()),
        ("strongest", {"sensor.b": 99}, {"first"}),
        ("each", {"sensor.a": 6, "sensor.b": 9}, {"first", "second"}),
        ("band", {"sensor.a": 8}, {"first"}),
        ("band", {"sensor.a": 7.5}, set()),
        ("band", {"sensor.a": 7}, {"second"}),
    ],
)
def test_outputs_become_buttons(decoding, values, buttons):
    network = NetworkSpec(
        inputs=2, nodes=(), outputs=(0,) if decoding == "band" else (0, 1), decoding=decoding
    )
    policy = NetworkPolicy(network, INPUTS, ["first", "second"], (201, 101))
    assert policy.act(Observation(0, values)) == Action(frozenset(buttons))


@pytest.mark.parametrize(("a", "b", "pointer"), [(0, 0, (0, 0)), (10, 10, (200, 100)), (5, 7.5, (100, 75))])
def test_the_last_two_outputs_of_an_aiming_network_move_the_pointer(a, b, pointer):
    always = Node(bias=0.1, activation="identity", sources=(), weights=())
    network = NetworkSpec(inputs=2, nodes=(always,), outputs=(2, 0, 1), decoding="strongest", aims=True)
    policy = NetworkPolicy(network, INPUTS, ["fire"], (201, 101))
    assert policy.act(Observation(0, {"sensor.a": a, "sensor.b": b})) == Action(frozenset(["fire"]), pointer)


@pytest.mark.parametrize("decoding", ["strongest", "each"])
def test_an_aiming_network_needs_no_buttons(decoding):
    network = NetworkSpec(inputs=2, nodes=(), outputs=(0, 1), decoding=decoding, aims=True)
    assert network.incompatibility(INPUTS, ()) is None
    assert NetworkPolicy(network, INPUTS, [], (201, 101)).act(Observation(0, {})) == Action(
        pointer=(200, 100)
    )


def test_an_aiming_network_without_its_two_outputs_is_incompatible():
    network = NetworkSpec(inputs=2, nodes=(), outputs=(0,), decoding="each", aims=True)
    assert "1 outputs" in network.incompatibility(INPUTS, ("fire",))


def test_weights_that_overflow_are_refused():
    nodes = [Node(bias=0, activation="identity", sources=(n,), weights=(1e150,)) for n in range(3)]
    with pytest.raises(ValueError, match="node 2 has weights so large that they overflow"):
        NetworkSpec(inputs=1, nodes=nodes, outputs=(3,), decoding="each")
