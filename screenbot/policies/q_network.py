"""The network of action values. Every object goes through the same layers, and the results are summed."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from screenbot.spec.errors import BadInputError
from screenbot.spec.q_policy import QPolicySpec
from screenbot.spec.scene import OBJECT_SLOTS

_LARGEST_LEVEL = 1e17
INPUT_LEVELS = 127
"""Inputs are rounded to this many levels on each side of 0, so that a transition takes a byte for each."""


class Network(NamedTuple):
    layers: Sequence[tuple[Any, Any]]
    """Pairs of weights and biases. All but the last are followed by RMS normalisation and ReLU."""
    object_layers: Sequence[Any]

    @classmethod
    def of(cls, spec: QPolicySpec) -> "Network":
        matrices = [layer.decode().astype(np.float32) for layer in spec.layers]
        object_layers = [layer.decode().astype(np.float32) for layer in spec.object_layers]
        # Each layer can multiply a level by the sum of a column, and normalising squares the result.
        gains = (float(abs(layer).sum(axis=0).max()) for layer in object_layers)
        if OBJECT_SLOTS * math.prod(gains) > _LARGEST_LEVEL:
            raise BadInputError("The genome is damaged: its weights are so large that they overflow.")
        return cls([(matrix[:-1], matrix[-1]) for matrix in matrices], object_layers)

    def action_values(self, inputs: Any, numpy: Any = np) -> Any:
        """Return a row of values for each row of inputs. Training passes a `numpy` that records gradients."""
        (weights, biases), *later = self.layers
        objects, others = inputs[:, : -len(weights)], inputs[:, -len(weights) :]
        levels = numpy.dot(others, weights) + biases
        if self.object_layers:
            # With no biases, an empty slot adds nothing.
            each = objects.reshape(len(inputs) * OBJECT_SLOTS, -1)
            for weights in self.object_layers[:-1]:
                each = _rectify(numpy.dot(each, weights))
            total = numpy.sum(numpy.reshape(each, (len(inputs), OBJECT_SLOTS, -1)), axis=1)
            levels = levels + numpy.dot(total, self.object_layers[-1])
        for weights, biases in later:
            scale = (numpy.mean(levels * levels, axis=-1, keepdims=True) + 1e-5) ** -0.5
            levels = numpy.dot(_rectify(levels * scale), weights) + biases
        return levels


def _rectify(levels: Any) -> Any:
    # The gradient of this form costs far less than that of `maximum`.
    return levels * (levels > 0)
