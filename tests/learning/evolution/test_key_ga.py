import json
from statistics import median

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.learning.evolution.key_breeding import Breeder
from screenbot.learning.evolution.optimizer import OptimizerConfig
from screenbot.learning.learners import OPTIMIZERS
from screenbot.spec.errors import BadInputError
from screenbot.spec.key_strings import format_keys, parse_keys
from screenbot.spec.network import Input, NetworkSpec
from screenbot.spec.policies import KeySequenceSpec
from screenbot.spec.training import KeysSettings, Training
from tests.made_up import episode

ACTIONS = ("q", "w", "o")
LEAN = (Input(value="body.lean", range=(-1, 1), missing=0),)


def make(name="keys", seed=1, parent=None, inputs=LEAN, **keys):
    training = Training(learner=name, population=20, keys=KeysSettings(**keys))
    return OPTIMIZERS[name](OptimizerConfig(inputs, ACTIONS, training, seed, parent))


def asked(learner):
    return [each.keys for each in learner.ask()]


def fitness(spec):
    """Best with an opening of 500 ms, and a loop that holds q for 300 ms and o for 100."""
    opening, loop = parse_keys(spec.keys, ACTIONS)
    held = [sum(step.ms for step in loop if action in step.held) for action in "qo"]
    return -abs(sum(step.ms for step in opening) - 500) - abs(held[0] - 300) - abs(held[1] - 100)


def advance(learner, generations, judge=fitness):
    for _ in range(generations):
        learner.tell([judge(each) for each in learner.ask()])
    return learner


def test_it_evolves_delays_and_openings():
    assert median(map(fitness, make().ask())) < -300
    assert max(map(fitness, advance(make(), 15).ask())) > -40


@pytest.mark.parametrize("name", ["keys", "paced"])
def test_its_state_as_json_resumes_it_exactly(name):
    def judge(spec):
        return fitness(spec) if name == "keys" else spec.network.nodes[0].bias

    resumed, whole, half = (make(name, seeds=["Q100qW100w"]) for _ in range(3))
    resumed.restore(json.loads(json.dumps(advance(half, 3, judge).state())))
    assert advance(resumed, 3, judge).ask() == advance(whole, 6, judge).ask()


def test_only_viable_strings_found_the_pool():
    learner = make(viable_score=5, founders=2)
    first = asked(learner)
    upright, fallen = episode(6, end="limit"), episode(9)
    games = [[upright, fallen], [upright, fallen, fallen], *[[episode(4.9, end="limit")]] * 18]
    learner.review(games)
    learner.tell(range(20))
    assert [keys for keys, _ in learner.state()["pool"]] == first[:1]
    assert not learner.state()["founded"]
    assert first[0] not in asked(learner)


def test_a_lucky_string_plays_again_until_its_luck_wears_off():
    learner = make(founders=1, retried=1)
    lucky, steady = asked(learner)[:2]
    learner.tell([10, 6, *[0] * 18])
    assert asked(learner)[0] == lucky
    learner.tell([0] * 20)
    assert asked(learner)[0] == steady


def test_seeds_play_first_and_a_genome_takes_their_place():
    seeds = ["Q+qW+w", "O140o60"]
    assert asked(make(seeds=seeds))[:2] == seeds
    from_genome = asked(make(seeds=seeds, parent=KeySequenceSpec(keys="W500w500")))
    assert from_genome[0] == "W500w500"
    assert not set(seeds) & set(from_genome)


def test_feedback_starts_from_the_string_as_it_is():
    first, *others = make("paced", seeds=["O50o/Q100qW100w"]).ask()
    assert [(node.bias, node.weights) for node in first.network.nodes] == [(0, (0,))] * 2
    assert all(each.incompatibility(LEAN, ACTIONS) is None and each != first for each in others)
    assert make("paced", parent=others[0]).ask()[0] == others[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seeds": ["Q+", "Q+x"]}, "Seed 2: 'x' at position 3"),
        ({"seeds": ["Q700000"]}, "Seed 1 has more than"),
        ({"seeds": ["Q1q1" * 1001]}, "Seed 1 has more than"),
        ({"exclusive": [["q", "z"]]}, "no action 'z'"),
        ({"parent": NetworkSpec(inputs=1, nodes=(), outputs=(0,), decoding="band")}, "needs a key string"),
        ({"name": "paced"}, "give --genome or --keys"),
        ({"name": "paced", "seeds": ["Q+"], "inputs": ()}, "needs an observation"),
        ({"name": "paced", "seeds": ["Q+/"]}, "with a loop"),
    ],
)
def test_a_bad_start_is_refused(settings, message):
    with pytest.raises(BadInputError, match=message):
        make(**settings)


@given(st.integers(0, 2**32), st.sampled_from(["Q1", "Q1/", "QW90/O5o5", "Q+qW+w"]))
def test_every_child_is_playable_and_holds_one_key_of_a_group(seed, keys):
    rng, breeder = np.random.default_rng(seed), Breeder(ACTIONS, KeysSettings(exclusive=[["q", "w"]]))
    family = [parse_keys(keys, ACTIONS), breeder.random(rng)]
    for _ in range(6):
        first, second = (family[rng.integers(len(family))] for _ in range(2))
        for child in (breeder.mutated(first, rng), breeder.crossed(first, second, rng)):
            assert parse_keys(format_keys(child, ACTIONS), ACTIONS) == child
            assert not any({"q", "w"} <= step.held for step in child.opening + child.loop)
            family.append(child)
