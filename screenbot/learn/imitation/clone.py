"""From lessons to a network that plays like their teacher."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from screenbot.control.network import evaluate
from screenbot.learn.imitation.classifier import fit_network
from screenbot.learn.imitation.lessons import Flags, Lesson, Numbers, balancing_weights
from screenbot.spec.network import Input, NetworkSpec

_MOMENT_SECONDS = 0.1
_MOST_LOOKS = 20_000


@dataclass(frozen=True)
class Clone:
    network: NetworkSpec
    agos: tuple[float, ...]
    """How long ago the looks were taken that it decides on."""

    def sensors(self, inputs: Sequence[Input]) -> tuple[Input, ...]:
        return tuple(each.model_copy(update={"ago": ago}) for ago in self.agos for each in inputs)

    def foretell(self, lesson: Lesson) -> Flags:
        """What it would have held in the teacher's place."""
        outputs = np.array([evaluate(self.network, row) for row in lesson.recalled(self.agos).tolist()])
        is_chosen = (
            outputs == outputs.max(axis=1, keepdims=True) if self.network.decoding == "strongest" else True
        )
        return np.asarray((outputs > 0) & is_chosen)


def fit_clone(lessons: Sequence[Lesson], reaction: float, hidden: tuple[int, ...], seed: int) -> Clone:
    """It decides on the look that the teacher was answering, and on the one a moment before."""
    agos = reaction, round(reaction + _MOMENT_SECONDS, 3)
    seen: Numbers = np.vstack([lesson.recalled(agos) for lesson in lessons])
    held = np.vstack([lesson.held for lesson in lessons])
    # Neighbouring looks are nearly the same, so thinning a long recording loses little.
    kept = np.s_[:: 1 + len(held) // _MOST_LOOKS]
    return Clone(fit_network(seen[kept], held[kept], balancing_weights(held[kept]), hidden, seed), agos)
