"""What a teacher saw and pressed, as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.control.network import scaled
from screenbot.episode.replay import Decision
from screenbot.spec.network import Input

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Glance(NamedTuple):
    """One of a lesson's inputs, as it was so many seconds ago."""

    column: int
    ago: float


@dataclass(frozen=True)
class Lesson:
    """One unbroken stretch of play, with a row for each look."""

    times: Numbers
    seen: Numbers
    """A column for each input, scaled as a network sees it."""
    held: Flags
    """A column for each action."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> "Lesson":
        return Lesson(self.times[rows], self.seen[rows], self.held[rows])

    @property
    def seconds(self) -> float:
        return float(self.times[-1] - self.times[0]) if len(self) else 0

    def recalled(self, glances: Iterable[Glance]) -> Numbers:
        """What `control.network.Memory` gives on each look, with a column for each glance."""
        midpoints = (self.times[:-1] + self.times[1:]) / 2
        return np.column_stack(
            [
                self.seen[np.searchsorted(midpoints, self.times - ago, "right"), column]
                for column, ago in glances
            ]
        )


def make_lesson(
    decisions: Iterable[Decision], inputs: Sequence[Input], actions: Sequence[str], by_person: bool
) -> Lesson:
    rows = [
        (time, *scaled(inputs, values), *(each in action for each in actions))
        for time, values, action in decisions
    ]
    table = np.array(rows, np.float64).reshape(len(rows), 1 + len(inputs) + len(actions))
    times, seen, held = table[:, 0], table[:, 1 : 1 + len(inputs)], table[:, 1 + len(inputs) :] > 0
    # A bot's keys go down after the look on which they stand. A person's went down before it.
    return Lesson(times[:-1], seen[:-1], held[1:]) if by_person else Lesson(times, seen, held)


def classes_of(held: Flags) -> NDArray[np.intp]:
    """A number for each row, which is the same where the same actions are held."""
    return np.unique(held, axis=0, return_inverse=True)[1].ravel()


def balancing_weights(held: Flags, power: float = 1) -> Numbers:
    """Weights with a mean of 1. At a `power` of 1, a rare action counts as much as a common one."""
    classes = classes_of(held)
    # A combination that a slipping finger made a few times must not count as a whole class.
    weights = 1 / np.maximum(np.bincount(classes), 0.02 * len(held))[classes] ** power
    return np.asarray(weights / weights.mean())
