import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.env.replay import Decision
from screenbot.learning.imitation.clone import choose_features, fit_clone, fit_reaction
from screenbot.learning.imitation.demonstrations import Demonstration, LaggedFeature, make_demonstration
from screenbot.learning.imitation.fit import recalls, split
from screenbot.policies.network import Memory
from screenbot.spec.network import Input
from screenbot.spec.protocols import Action
from screenbot.spec.training import ImitateSettings
from screenbot.store.games import load_game

PONG = load_game("pong").calibration
VALUE = Input(value="thing.x", range=(-1, 1), missing=0)


def demonstration(teacher, late=0, seed=0, steps=1500):
    """Two values that drift at random, and a teacher that answers them `late` steps later."""
    drift = np.random.default_rng(seed).normal(0, 0.25, (steps + late, 2)).cumsum(axis=0)
    seen = np.abs(drift % 4 - 2) - 1
    held = np.column_stack(teacher(*seen[:steps].T))
    return Demonstration(np.arange(steps) / 30, seen[late:], held, np.zeros((steps, 0)))


def steering(x, y):
    return x < -0.3, x > 0.3


@pytest.mark.parametrize("late", [0, 3, 9])
def test_the_reaction_time_is_found(late):
    assert fit_reaction([demonstration(steering, late)], 1 / 30) == pytest.approx(late / 30, abs=0.001)


@pytest.mark.parametrize(
    ("teacher", "decoding"),
    [
        pytest.param(steering, "strongest", id="one at a time"),
        pytest.param(lambda x, y: (x < 0, y > 0.96), "strongest", id="a rare one"),
        pytest.param(lambda x, y: (x < 0, x >= 0), "strongest", id="never idle"),
        pytest.param(lambda x, y: (x > 0, y > 0), "each", id="both at once"),
        pytest.param(lambda x, y: (x > 0.5,), "strongest", id="a single action"),
    ],
)
def test_every_class_is_recalled_on_fresh_play(teacher, decoding):
    def alone(x, y):
        first, *rest = teacher(x, y)
        return (first, *(each & ~first for each in rest)) if decoding == "strongest" else (first, *rest)

    clone = fit_clone([demonstration(alone)], PONG, [VALUE] * 2, ImitateSettings(reaction_seconds=0), seed=0)
    fresh = demonstration(alone, seed=1)
    assert clone.network.decoding == decoding
    assert min(recalls(clone, [fresh], ["a", "b"][: fresh.held.shape[1]]).values()) > 0.85


@given(st.lists(st.floats(0.005, 0.2), min_size=1, max_size=30), st.floats(0, 1))
def test_a_demonstration_gives_the_inputs_that_a_playing_network_gets(gaps, ago):
    times = np.cumsum(gaps).tolist()
    decisions = [Decision(time, {"thing.x": place / 30}, Action()) for place, time in enumerate(times)]
    memory = Memory([VALUE.model_copy(update={"ago": ago})])
    recalled = make_demonstration(decisions, [VALUE], ["a"], by_person=False).lagged([LaggedFeature(0, ago)])
    assert recalled.tolist() == [memory.vector(values, time) for time, values, _ in decisions]


def test_a_persons_keys_answer_the_frame_before():
    decisions = [Decision(time, {}, Action(frozenset(held))) for time, held in enumerate(["", "a", ""])]
    assert make_demonstration(decisions, [VALUE], ["a"], by_person=True).held.tolist() == [[True], [False]]


@given(st.lists(st.integers(1, 500), min_size=2, max_size=12))
def test_whole_episodes_are_held_out_and_most_play_is_learnt_from(lengths):
    demonstrations = [
        Demonstration(np.zeros(each), np.zeros((each, 1)), np.zeros((each, 1), bool), np.zeros((each, 0)))
        for each in lengths
    ]
    taught, held_out = split(demonstrations)
    assert sorted(map(id, taught + held_out)) == sorted(map(id, demonstrations))
    assert 0 < sum(map(len, held_out)) <= sum(map(len, taught))


def test_a_clone_sees_the_world_late_and_never_its_own_past():
    inputs = PONG.observations["landing"]
    features = [(inputs[column].value, ago) for column, ago in choose_features(PONG, inputs, 0.2)]
    assert features == [("aim.value", 0), ("landing.seconds", 0.2), ("paddle.x", 0), ("landing.seconds", 0.3)]
