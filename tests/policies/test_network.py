import pytest

from screenbot.policies.network import NetworkPolicy
from screenbot.spec.network import Input, NetworkSpec

INPUTS = [Input(value=f"sensor.{name}", range=(0, 10), missing=10) for name in "ab"]


@pytest.mark.parametrize(
    ("decoding", "observation", "action"),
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
def test_outputs_become_buttons(decoding, observation, action):
    network = NetworkSpec(
        inputs=2, nodes=(), outputs=(0,) if decoding == "band" else (0, 1), decoding=decoding
    )
    assert NetworkPolicy(network, INPUTS, ["first", "second"]).act(observation, 0) == action
