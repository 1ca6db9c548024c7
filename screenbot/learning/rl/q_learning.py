"""Q(λ) with replay: fitting a network of action values to the transitions that were played.

Each pass draws runs of steps, computes their λ-returns with the network as it stands, and then takes gradient
steps toward those fixed returns. That needs no second network for the targets.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import autograd
import autograd.numpy as anp
import numpy as np
from autograd.misc.optimizers import adam
from numpy.typing import NDArray

from screenbot.learning.rl.replay import ReplayBuffer, Sequences
from screenbot.policies.q_network import INPUT_LEVELS, Network
from screenbot.policies.scene_features import Symmetry, feature_places, feature_symmetry
from screenbot.spec.arrays import Array
from screenbot.spec.q_policy import ACTION_INPUTS, QPolicySpec
from screenbot.spec.training import QSettings
from screenbot.vision.palette import Floats

_RUN_STEPS = 48
_RUNS = 170
_BATCHES_A_PASS = 31
_ADAM = {"b2": 0.99, "eps": 1e-5}
_AVERAGE_DECAY = 0.8
# After a step that the network would not take, less of the return is taken from the steps that followed.
_OFF_POLICY_LAMBDA = 0.7
_ADVANTAGE_ALPHA = 0.6
_GRID_SCALE = 0.3
_OBJECT_WIDTHS = (48, 48)


class _Batch(NamedTuple):
    inputs: Floats
    taken: Floats
    """For each step, 1 for the choice that was taken and 0 for the others."""
    returns: Floats


class QLearner:
    def __init__(
        self,
        policy: QPolicySpec,
        settings: QSettings,
        discount: float,
        symmetries: dict[Symmetry, NDArray[np.intp]],
        seed: int,
    ) -> None:
        self._settings, self._discount, self._policy = settings, discount, policy
        self._choices = len(policy.choices)
        self._symmetries = [self._input_symmetry(*each) for each in symmetries.items()]
        generator = np.random.default_rng(seed)
        self._objects = policy.object_input_count
        # The symmetry in use is an input too, so the network can tell where a game is not in fact symmetric.
        hidden = [layer.shape[1] for layer in policy.layers[:-1]] if policy.layers else settings.hidden
        widths = [policy.input_count - self._objects + len(symmetries), *hidden, self._choices + 1]
        self.weights: list[Floats] = []
        for depth, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
            spread = inputs**-0.5 if depth < len(hidden) else 0.01
            self.weights.append(generator.normal(0, spread, (inputs, outputs)).astype(np.float32))
            self.weights.append(np.zeros(outputs, np.float32))
        self._trunk = len(self.weights)
        shapes = [layer.shape for layer in policy.object_layers]
        if policy.scene and not policy.layers:
            shapes = [*itertools.pairwise([policy.scene.object_feature_count, *_OBJECT_WIDTHS, widths[1]])]
        for shape in shapes:
            self.weights.append(generator.normal(0, shape[0] ** -0.5, shape).astype(np.float32))
        self.average = [each.copy() for each in self.weights]
        self._updates = 0
        self._gradients = autograd.grad(self._loss)
        self.mean = np.zeros(policy.input_count, np.float32)
        self.scale = np.full(policy.input_count, 1 / INPUT_LEVELS, np.float32)
        for _, feature, places in feature_places(policy.scene) if policy.scene else ():
            if feature.form == "grid":
                self.scale[places] *= _GRID_SCALE

    def learn(self, buffer: ReplayBuffer, steps: float, generator: np.random.Generator) -> None:
        """Learn from about `steps` of the stored steps."""
        if not self._updates:
            sample = buffer.sample(_RUNS, _RUN_STEPS, generator).inputs.reshape(_RUNS * _RUN_STEPS, -1)
            means = [sample.mean(axis=0)[order] * signs for order, signs, _ in self._symmetries]
            self.mean = np.mean(means, axis=0).astype(np.float32)
            self.mean[: self._objects] = 0  # An empty slot must stay 0.
            if self._policy.layers:
                self._start_from(self._policy)
        gains = np.abs(buffer.rewards[buffer.rewards != 0])
        unit = float(np.median(gains)) if len(gains) else 1

        def squashed(rewards: Floats) -> Floats:
            if self._settings.rewards == "linear":
                return rewards / unit
            return np.asarray(np.sign(rewards) * np.log1p(np.abs(rewards) / unit))

        reward_rate = float(squashed(gains).sum() / len(buffer))
        # Returns come out near 1, however often the game gives points.
        size = max(1, reward_rate / (1 - self._discount))
        batches: list[_Batch] = []

        def gradients(weights: Sequence[Floats], update: int) -> object:
            weights = [each.astype(np.float32) for each in weights]
            if not batches:
                if update:
                    self._take(weights)
                runs = buffer.sample(_RUNS, _RUN_STEPS, generator)
                rewards = squashed(runs.rewards) / size - runs.terminated * self._settings.loss_penalty
                batches.extend(self._batches(runs._replace(rewards=rewards.astype(np.float32)), generator))
            return self._gradients(weights, *batches.pop())

        if updates := _BATCHES_A_PASS * math.ceil(steps / (_RUNS * _RUN_STEPS)):
            rate = self._settings.learning_rate
            learned = adam(gradients, self.weights, num_iters=updates, step_size=rate, **_ADAM)
            # The decay is kept out of the gradients, as in AdamW.
            self._take([each * (1 - rate * self._settings.weight_decay) ** updates for each in learned])
            self._updates += updates

    def layers(self) -> dict[str, tuple[Array, ...]]:
        """Return the averaged network as a policy's fields, for unscaled inputs and the picture as it is."""
        network = self._network(self.average)
        (weights, biases), *later = network.layers
        mean, scale = self.mean[self._objects :], self.scale[self._objects :]
        scaled = weights[: len(scale)] * scale[:, None]
        first = scaled * INPUT_LEVELS, biases + weights[len(scale)] - mean @ scaled
        return {
            "layers": tuple(Array.of(np.vstack(layer), "float16") for layer in (first, *later)),
            "object_layers": tuple(Array.of(layer, "float16") for layer in network.object_layers),
        }

    def arrays(self) -> dict[str, Any]:
        """Return all that `restore` needs to go on from here."""
        named = {f"array_{number}": each for number, each in enumerate(self._state())}
        return named | {"updates": self._updates, "mean": self.mean}

    def restore(self, arrays: dict[str, Any]) -> None:
        for number, each in enumerate(self._state()):
            each[:] = arrays[f"array_{number}"].reshape(each.shape)
        self._updates, self.mean = int(arrays["updates"]), arrays["mean"].reshape(self.scale.shape)

    def _start_from(self, policy: QPolicySpec) -> None:
        """Take the weights of a genome, which undoes `layers`."""
        matrices = [layer.decode().astype(np.float32) for layer in policy.layers]
        mean, scale = self.mean[self._objects :], self.scale[self._objects :]
        first, biases = matrices[0][:-1] / INPUT_LEVELS, matrices[0][-1]
        unused = np.zeros((len(self._symmetries), len(biases)))
        matrices[0] = np.vstack([first / scale[:, None], unused, biases + mean @ first])
        matrices[-1] = np.hstack([matrices[-1], matrices[-1].mean(axis=1, keepdims=True)])
        given = [part for matrix in matrices for part in (matrix[:-1], matrix[-1])]
        given += [layer.decode() for layer in policy.object_layers]
        for weights, average, values in zip(self.weights, self.average, given, strict=True):
            weights[:] = average[:] = values

    def _state(self) -> list[Floats]:
        return [*self.weights, *self.average]

    def _take(self, learned: Sequence[Floats]) -> None:
        for weights, average, values in zip(self.weights, self.average, learned, strict=True):
            weights[:] = values
            average += (1 - _AVERAGE_DECAY) * (weights - average)

    def _batches(self, runs: Sequences, generator: np.random.Generator) -> list[_Batch]:
        count = self._policy.input_count
        inputs = np.zeros((*runs.choices.shape, count + len(self._symmetries)), np.float32)
        choices = runs.choices.astype(np.intp)
        for number, rows in enumerate(np.array_split(np.arange(_RUNS), len(self._symmetries))):
            order, signs, becomes = self._symmetries[number]
            part = slice(rows[0], rows[-1] + 1)
            own = inputs[part, :, :count]
            np.multiply(runs.inputs[part].take(order, axis=2), signs * self.scale, out=own)
            own -= self.mean * self.scale
            inputs[part, :, count + number] = 1
            choices[part] = becomes[choices[part]]
        flat = inputs.reshape(_RUNS * _RUN_STEPS, -1)
        values = self._network(self.weights).action_values(flat).reshape(*choices.shape, -1)
        returns, usable = lambda_returns(
            runs._replace(choices=choices), values, self._discount, self._settings.trace_decay
        )
        # Advantage learning: one short step changes little, so widen the gap to the choices that are worse.
        returns += _ADVANTAGE_ALPHA * (
            np.take_along_axis(values, choices[..., None], axis=2)[..., 0] - values.max(axis=2)
        )
        order = generator.permutation(np.flatnonzero(usable))
        taken = np.eye(self._choices, dtype=np.float32)[choices.ravel()]
        return [
            _Batch(flat[rows], taken[rows], returns.ravel()[rows])
            for rows in np.array_split(order, _BATCHES_A_PASS)
        ]

    def _network(self, weights: Sequence[Floats]) -> Network:
        """Pair weights with biases, and fold the dueling head's state value and advantages into one layer."""
        count = self._choices
        dueling = np.vstack([np.eye(count) - 1 / count, np.ones(count)]).astype(np.float32)
        layers = list(zip(weights[: self._trunk : 2], weights[1 : self._trunk : 2], strict=True))
        last = anp.dot(layers[-1][0], dueling), anp.dot(layers[-1][1], dueling)
        return Network([*layers[:-1], last], weights[self._trunk :])

    def _loss(self, weights: Sequence[Floats], inputs: Floats, taken: Floats, returns: Floats) -> object:
        values = self._network(list(weights)).action_values(inputs, anp)
        errors = anp.sum(values * taken, axis=1) - returns
        return anp.sum(errors * errors) / np.float32(max(len(inputs), 1))

    def _input_symmetry(
        self, symmetry: Symmetry, becomes: NDArray[np.intp]
    ) -> tuple[NDArray[np.intp], NDArray[np.int8], NDArray[np.intp]]:
        order, signs = np.arange(self._policy.feature_count), np.ones(self._policy.feature_count, np.int8)
        if self._policy.scene:
            order, signs = feature_symmetry(self._policy.scene, symmetry)
        recent = [len(order) + n * self._choices + np.argsort(becomes) for n in range(ACTION_INPUTS)]
        return (
            np.concatenate([order, *recent]),
            np.pad(signs, (0, ACTION_INPUTS * self._choices), constant_values=1),
            becomes,
        )


def lambda_returns(
    runs: Sequences, values: Floats, discount: float, decay: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """Return each step's λ-return, and whether it has one. A step that was cut off has none."""
    best = values.max(axis=2)
    taken = np.take_along_axis(values, runs.choices[..., None], axis=2)[..., 0]
    decays = np.where(taken < best, decay * _OFF_POLICY_LAMBDA, decay)
    usable = runs.terminated | ~runs.last
    usable[:, -1] = False
    returns = best.copy()
    for step in reversed(range(runs.choices.shape[1] - 1)):
        later = best[:, step + 1] + decays[:, step + 1] * (returns[:, step + 1] - best[:, step + 1])
        target = runs.rewards[:, step] + discount * later * ~runs.terminated[:, step]
        returns[:, step] = np.where(usable[:, step], target, best[:, step])
    return returns, usable
