import math

import pytest

from screenbot.policies.q_policy import INPUT_LEVELS, QPolicy
from screenbot.spec.protocols import Observation
from screenbot.spec.q_policy import VALUE_FEATURES, Choice, QPolicySpec, Rule
from screenbot.store.games import load_game


def test_each_choices_share_follows_the_sensors_and_fades():
    calibration = load_game("qwop").calibration
    choices = (Choice(), Choice(buttons=("q",)), Choice(buttons=("w",)))
    halving = {"decide_seconds": math.log(2), "memory_seconds": 1}
    spec = QPolicySpec(sensors=1, choices=choices, rule=Rule(cycle=(1, 1, 2)), **halving)
    policy = QPolicy(spec, calibration, calibration.observations["stride"][:1])
    for _ in range(2):
        policy.reset(0)
        for time in range(4):
            policy.act(Observation(time, {}))
        inputs = policy.last_decision().inputs
        assert len(inputs) == spec.input_count
        shares = inputs[VALUE_FEATURES : VALUE_FEATURES + 3] / INPUT_LEVELS
        assert shares == pytest.approx([1 / 16, 1 / 8 + 1 / 4, 1 / 2], abs=0.01)
