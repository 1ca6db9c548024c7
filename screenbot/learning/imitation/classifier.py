"""Fit a network that predicts a teacher's buttons and pointer from sensor values."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

from screenbot.learning.imitation.demonstrations import Flags, Numbers
from screenbot.spec.network import Activation, Decoding, NetworkSpec, Node

_ITERATIONS = 200
_PENALTY = 3.0
_AIM_PENALTY = 0.01
_MOST_COMBINED_SHARE = 0.03
_NEVER = -1.0
_Layer = tuple[Numbers, Numbers]
"""A layer is its weights, with a row for each source, and its biases."""


def fit_network(
    seen: Numbers, held: Flags, weights: Numbers, hidden: tuple[int, ...], seed: int
) -> NetworkSpec:
    """Fit a network that holds one action at a time, unless the teacher often held several."""
    if not held.shape[1]:
        return NetworkSpec(inputs=seen.shape[1], nodes=(), outputs=(), decoding="each")
    counts = held.sum(axis=1)
    decoding: Decoding = (
        "each" if np.sum(counts > 1) > _MOST_COMBINED_SHARE * np.sum(counts > 0) else "strongest"
    )
    if decoding == "strongest":
        seen, held, weights = seen[counts < 2], held[counts < 2], weights[counts < 2]
    # Class 0 is no action.
    targets = held if decoding == "each" else held @ np.arange(1, held.shape[1] + 1)
    model = MLPClassifier(
        hidden, "tanh", solver="lbfgs", alpha=_PENALTY, max_iter=_ITERATIONS, random_state=seed
    )
    layers = _fitted_layers(model, seen, targets, weights)
    if decoding == "strongest":
        layers[-1] = _action_scores(layers[-1], model.classes_.tolist(), held.shape[1])
    return _extended(NetworkSpec(inputs=seen.shape[1], nodes=(), outputs=(), decoding=decoding), layers)


def with_aim(
    network: NetworkSpec, seen: Numbers, aim: Numbers, hidden: tuple[int, ...], seed: int
) -> NetworkSpec:
    """Add two outputs that follow the teacher's pointer."""
    model = MLPRegressor(
        hidden_layer_sizes=hidden,
        activation="tanh",
        solver="lbfgs",
        alpha=_AIM_PENALTY,
        max_iter=_ITERATIONS,
        random_state=seed,
    )
    return _extended(network, _fitted_layers(model, seen, aim)).model_copy(update={"aims": True})


def _fitted_layers(model: Any, seen: Numbers, targets: Any, weights: Numbers | None = None) -> list[_Layer]:
    """Fit on standardised inputs, and fold the standardising into the first layer."""
    scaler = StandardScaler().fit(seen)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Full convergence changes no action.
        model.fit(scaler.transform(seen), targets, sample_weight=weights)
    layers: list[_Layer] = list(zip(model.coefs_, model.intercepts_, strict=True))
    first = layers[0][0] / scaler.scale_[:, None]
    return [(first, layers[0][1] - scaler.mean_ @ first), *layers[1:]]


def _action_scores(layer: _Layer, classes: list[int], actions: int) -> _Layer:
    """Convert class scores to action scores, which are above 0 where an action beats no action."""
    scores = np.vstack(layer)
    if scores.shape[1] < len(classes):  # For two classes there is one score: the second's over the first's.
        scores = np.hstack([np.zeros_like(scores), scores])
    outputs = np.zeros((len(scores), actions + 1))
    outputs[-1] = _NEVER
    outputs[:, classes] = scores - scores[:, :1]
    if classes[0]:  # The teacher always held something. The first class scores 0, so the best is above it.
        outputs[-1, classes] += 1
    return outputs[:-1, 1:], outputs[-1, 1:]


def _extended(network: NetworkSpec, layers: list[_Layer]) -> NetworkSpec:
    """Add layers that read the network's inputs, with the last of them as further outputs."""
    inputs, nodes = network.inputs, list(network.nodes)
    below = tuple(range(inputs))
    for depth, (weights, biases) in enumerate(layers, start=1):
        activation: Activation = "tanh" if depth < len(layers) else "identity"
        first = inputs + len(nodes)
        nodes += [
            Node(bias=bias, activation=activation, sources=below, weights=tuple(column))
            for column, bias in zip(weights.T.tolist(), biases.tolist(), strict=True)
        ]
        below = tuple(range(first, first + len(biases)))
    return NetworkSpec(
        inputs=inputs, nodes=tuple(nodes), outputs=network.outputs + below, decoding=network.decoding
    )
