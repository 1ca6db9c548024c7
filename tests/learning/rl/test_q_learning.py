"""Q(λ): its returns, its symmetries, and that it finds the better choice."""

import numpy as np
import pytest

from screenbot.learning.rl.q_learning import QLearner, lambda_returns
from screenbot.learning.rl.replay import ReplayBuffer, Sequences
from screenbot.policies.q_network import Network
from screenbot.policies.scene_features import Symmetry
from screenbot.spec.arrays import Array
from screenbot.spec.q_policy import Choice, QPolicySpec
from screenbot.spec.training import QSettings
from screenbot.spec.trajectory import Trajectory
from tests.scenes import SCENE


def test_a_return_stops_at_a_loss_and_takes_the_estimate_at_a_cut():
    runs = Sequences(
        inputs=None,
        choices=np.zeros((1, 6), int),
        rewards=np.array([[1, 2, 4, 8, 0, 0]], np.float32),
        terminated=np.array([[False, True, False, False, False, False]]),
        last=np.array([[False, True, False, True, False, False]]),
    )
    returns, usable = lambda_returns(runs, np.full((1, 6, 1), 10, np.float32), discount=0.5, decay=1)
    assert usable.tolist() == [[True, True, True, False, True, False]]
    assert returns[usable].tolist() == [1 + 0.5 * 2, 2, 4 + 0.5 * 10, 0.5 * 10]


def test_the_buffer_keeps_only_the_latest_steps_in_order():
    buffer = ReplayBuffer(10, 1)
    for first in (0, 6, 12):
        steps = np.arange(first, first + 6)
        buffer.add(Trajectory(steps[:, None], steps, steps, terminated=True))
    runs = buffer.sample(50, 2, np.random.default_rng(0))
    assert set(runs.choices.ravel()) == set(range(8, 18))
    assert np.array_equal(runs.last[:, 0], np.isin(runs.choices[:, 0], (11, 17)))
    assert (np.diff(runs.choices.astype(int))[~runs.last[:, 0]] == 1).all()


@pytest.mark.parametrize("side", [-1, 1])
def test_what_is_learned_on_one_side_is_learned_on_the_other(side, monkeypatch):
    monkeypatch.setattr("screenbot.learning.rl.q_learning._RUNS", 16)
    policy = QPolicySpec(scene=SCENE, choices=(Choice(buttons=("left",)), Choice(buttons=("right",))))
    symmetries = {Symmetry(): np.array([0, 1]), Symmetry(flip_x=True): np.array([1, 0])}
    learner = QLearner(policy, QSettings(hidden=(16,), learning_rate=0.01), 0.1, symmetries, seed=0)
    generator, object_x = np.random.default_rng(0), 0
    # The object is only ever seen on the right, where going right scores.
    inputs, choices = np.zeros((500, policy.input_count), np.int8), generator.integers(2, size=500)
    inputs[:, object_x] = 100
    buffer = ReplayBuffer(1000, policy.input_count)
    buffer.add(Trajectory(inputs, choices, choices.astype(np.float32), terminated=False))
    learner.learn(buffer, 15_000, generator)

    seen = np.zeros((1, policy.input_count))
    seen[0, object_x] = side * 100 / 127
    learned = QPolicySpec.model_validate(dict(policy) | learner.layers())
    assert Network.of(learned).action_values(seen).argmax() == (side > 0)


def test_training_from_a_genome_starts_with_its_action_values():
    generator = np.random.default_rng(0)
    policy = QPolicySpec(sensors=2, choices=(Choice(), Choice(buttons=("left",))))
    shapes = [(policy.input_count + 1, 8), (9, 2)]
    layers = tuple(Array.of(generator.normal(size=shape), "float16") for shape in shapes)
    learner = QLearner(
        policy.model_copy(update={"layers": layers}), QSettings(), 0.9, {Symmetry(): np.arange(2)}, 0
    )
    buffer = ReplayBuffer(1000, policy.input_count)
    inputs = generator.integers(127, size=(100, policy.input_count))
    buffer.add(Trajectory(inputs, np.zeros(100), np.zeros(100), terminated=False))
    learner.learn(buffer, 0, generator)
    for given, taken in zip(layers, learner.layers()["layers"], strict=True):
        assert taken.decode() == pytest.approx(given.decode(), abs=0.01)
