"""Making, mutating and crossing key sequences.

A sequence is bred as two tapes, its opening and its loop. A tape has a row for each grain of time and a track
for each group of exclusive actions. A cell is 0 for nothing held, or the action's place in its group, from 1.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from screenbot.spec.key_strings import KeySequence, Step, joined
from screenbot.spec.training import KeysSettings

Tape = NDArray[np.int_]

_OPENING_SHARE = 0.25
_ANOTHER_MUTATION = 0.4
_TWO_GRAINS_OR_MORE = 0.35


class Tapes(NamedTuple):
    opening: Tape
    loop: Tape


class Breeder:
    def __init__(self, actions: Sequence[str], settings: KeysSettings) -> None:
        grouped = {action for group in settings.exclusive for action in group}
        self._groups = [*settings.exclusive, *((action,) for action in actions if action not in grouped)]
        self._choices = np.array([len(group) + 1 for group in self._groups])
        self._grain_ms = settings.grain_ms
        loop_ms = sorted([settings.shortest_loop_ms, settings.longest_loop_ms])
        self._loop_grains = [max(2, ms / settings.grain_ms) for ms in loop_ms]

    def random(self, rng: Generator) -> KeySequence:
        """A rhythm in which every action has one turn, which is viable more often than random steps."""
        grains = round(math.exp(rng.uniform(*np.log(self._loop_grains))))
        loop = np.column_stack([_random_track(len(group), grains, rng) for group in self._groups])
        opening = np.tile(rng.integers(self._choices), (int(rng.integers(grains)), 1))
        return self._sequence(Tapes(opening, loop))

    def mutated(self, sequence: KeySequence, rng: Generator) -> KeySequence:
        opening, loop = self._tapes(sequence)
        changes: list[Callable[[Tape, Generator], Tape]] = [_retimed, _retimed, _slipped, _slipped, _shifted]
        changes.append(self._overwritten)
        for _ in range(rng.geometric(1 - _ANOTHER_MUTATION)):
            change = changes[rng.integers(len(changes))]
            if len(loop) and rng.random() > _OPENING_SHARE:
                loop = change(loop, rng)
            elif len(loop) and (not len(opening) or rng.random() < _OPENING_SHARE):
                # The same play, but with more of its beginning free to differ.
                cut = rng.integers(len(loop)) + 1
                opening, loop = change(np.vstack([opening, loop[:cut]]), rng), np.roll(loop, -cut, axis=0)
            else:
                opening = change(opening, rng)
        return self._sequence(Tapes(opening, loop))

    def crossed(self, first: KeySequence, second: KeySequence, rng: Generator) -> KeySequence:
        """The first, with the second's opening, or with a stretch or a track of its loop."""
        ours, theirs = self._tapes(first), self._tapes(second)
        way = rng.integers(3)
        if way == 0 or not len(ours.loop) or not len(theirs.loop):
            loop = _aligned(ours.loop, theirs.loop) if len(ours.loop) and len(theirs.loop) else ours.loop
            return self._sequence(Tapes(theirs.opening, loop) if len(loop) else theirs)
        other = _aligned(theirs.loop, ours.loop)
        if way == 1:
            share = rng.random()
            loop = np.vstack(
                [ours.loop[: math.ceil(share * len(ours.loop))], other[int(share * len(other)) :]]
            )
        else:
            loop, track = ours.loop.copy(), rng.integers(len(self._groups))
            loop[:, track] = _stretched(other, len(loop))[:, track]
        return self._sequence(Tapes(ours.opening, loop))

    def _overwritten(self, tape: Tape, rng: Generator) -> Tape:
        """Another key, or none, on a short stretch of one track."""
        tape, track, start = tape.copy(), rng.integers(len(self._groups)), rng.integers(len(tape))
        choices = self._choices[track]
        tape[start : start + _few(rng), track] = (tape[start, track] + rng.integers(1, choices)) % choices
        return tape

    def _tapes(self, sequence: KeySequence) -> Tapes:
        def tape(steps: Sequence[Step]) -> Tape:
            rows = [
                [
                    next((n for n, each in enumerate(group, 1) if each in step.held), 0)
                    for group in self._groups
                ]
                for step in steps
            ]
            # Rounding the ends and not the lengths keeps the rhythm of a string with another grain.
            ends = np.round(np.cumsum([step.ms for step in steps]) / self._grain_ms)
            grains = np.diff(ends, prepend=0).clip(1).astype(int)
            return np.repeat(np.array(rows, int).reshape(-1, len(self._groups)), grains, axis=0)

        return Tapes(tape(sequence.opening), tape(sequence.loop))

    def _sequence(self, tapes: Tapes) -> KeySequence:
        def steps(tape: Tape) -> tuple[Step, ...]:
            lengths = np.diff(np.round(np.arange(len(tape) + 1) * self._grain_ms)).astype(int).tolist()
            return joined(
                Step(frozenset(group[n - 1] for group, n in zip(self._groups, row, strict=True) if n), ms)
                for row, ms in zip(tape.tolist(), lengths, strict=True)
            )

        return KeySequence(steps(tapes.opening), steps(tapes.loop))


def _random_track(actions: int, grains: int, rng: Generator) -> Tape:
    """Each action in turn, with a rest after it."""
    shares = rng.dirichlet([2, 0.5] * actions if actions > 1 else [1, 1])
    cells = [cell for action in range(1, actions + 1) for cell in (action, 0)]
    lengths = np.diff(np.round(np.cumsum(shares) * grains), prepend=0).astype(int)
    return np.roll(np.repeat(cells, lengths), rng.integers(grains))


def _few(rng: Generator) -> int:
    return int(rng.geometric(1 - _TWO_GRAINS_OR_MORE))


def _retimed(tape: Tape, rng: Generator) -> Tape:
    """One delay made longer or shorter."""
    start, grains = rng.integers(len(tape)), _few(rng)
    if rng.random() < 0.5 and grains < len(tape):
        return np.delete(tape, slice(start, start + grains), axis=0)
    return np.insert(tape, [start] * grains, tape[start], axis=0)


def _slipped(tape: Tape, rng: Generator) -> Tape:
    """One press or release made earlier or later, with all else in its place."""
    edges = np.argwhere(tape != np.roll(tape, 1, axis=0))
    if not len(edges):
        return _retimed(tape, rng)
    tape, (row, track), grains = tape.copy(), rng.choice(edges), _few(rng)
    start, source = (row, row - 1) if rng.random() < 0.5 else (row - grains, row)
    tape[np.arange(start, start + grains) % len(tape), track] = tape[source, track]
    return tape


def _shifted(tape: Tape, rng: Generator) -> Tape:
    """One whole track made earlier or later."""
    tape, track = tape.copy(), rng.integers(tape.shape[1])
    tape[:, track] = np.roll(tape[:, track], rng.choice([-1, 1]) * _few(rng))
    return tape


def _stretched(tape: Tape, grains: int) -> Tape:
    return tape[np.arange(grains) * len(tape) // grains]


def _aligned(loop: Tape, model: Tape) -> Tape:
    """A loop, begun at the place that makes it most like another."""
    model = _stretched(model, len(loop))
    shift = min(range(len(loop)), key=lambda each: np.count_nonzero(np.roll(loop, each, axis=0) != model))
    return np.roll(loop, shift, axis=0)
