"""Generate, mutate and cross key sequences.

A sequence is bred as two grids: its opening and its loop. A grid has a row for each grain of time and a track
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

Grid = NDArray[np.int_]

_OPENING_SHARE = 0.25
_ANOTHER_MUTATION = 0.4
_TWO_GRAINS_OR_MORE = 0.35


class Grids(NamedTuple):
    opening: Grid
    loop: Grid


class Breeder:
    def __init__(self, actions: Sequence[str], settings: KeysSettings) -> None:
        grouped = {action for group in settings.exclusive for action in group}
        self._groups = [*settings.exclusive, *((action,) for action in actions if action not in grouped)]
        self._choices = np.array([len(group) + 1 for group in self._groups])
        self._grain_ms = settings.grain_ms
        loop_ms = sorted([settings.shortest_loop_ms, settings.longest_loop_ms])
        self._loop_grains = [max(2, ms / settings.grain_ms) for ms in loop_ms]

    def random(self, rng: Generator) -> KeySequence:
        """Return a loop that uses every action once, which is viable more often than random steps."""
        grains = round(math.exp(rng.uniform(*np.log(self._loop_grains))))
        loop = np.column_stack([_random_track(len(group), grains, rng) for group in self._groups])
        opening = np.tile(rng.integers(self._choices), (int(rng.integers(grains)), 1))
        return self._sequence(Grids(opening, loop))

    def mutated(self, sequence: KeySequence, rng: Generator) -> KeySequence:
        opening, loop = self._grids(sequence)
        changes: list[Callable[[Grid, Generator], Grid]] = [
            _retimed,
            _retimed,
            _edge_moved,
            _edge_moved,
            _shifted,
        ]
        changes.append(self._overwritten)
        for _ in range(rng.geometric(1 - _ANOTHER_MUTATION)):
            change = changes[rng.integers(len(changes))]
            if len(loop) and rng.random() > _OPENING_SHARE:
                loop = change(loop, rng)
            elif len(loop) and (not len(opening) or rng.random() < _OPENING_SHARE):
                # Unroll part of the loop into the opening, so that it can change separately.
                cut = rng.integers(len(loop)) + 1
                opening, loop = change(np.vstack([opening, loop[:cut]]), rng), np.roll(loop, -cut, axis=0)
            else:
                opening = change(opening, rng)
        return self._sequence(Grids(opening, loop))

    def crossed(self, first: KeySequence, second: KeySequence, rng: Generator) -> KeySequence:
        """Return the first sequence with the second's opening, or with a span or a track of its loop."""
        ours, theirs = self._grids(first), self._grids(second)
        way = rng.integers(3)
        if way == 0 or not len(ours.loop) or not len(theirs.loop):
            loop = _aligned(ours.loop, theirs.loop) if len(ours.loop) and len(theirs.loop) else ours.loop
            return self._sequence(Grids(theirs.opening, loop) if len(loop) else theirs)
        other = _aligned(theirs.loop, ours.loop)
        if way == 1:
            share = rng.random()
            loop = np.vstack(
                [ours.loop[: math.ceil(share * len(ours.loop))], other[int(share * len(other)) :]]
            )
        else:
            loop, track = ours.loop.copy(), rng.integers(len(self._groups))
            loop[:, track] = _stretched(other, len(loop))[:, track]
        return self._sequence(Grids(ours.opening, loop))

    def _overwritten(self, grid: Grid, rng: Generator) -> Grid:
        """Put another key, or none, on a short span of one track."""
        grid, track, start = grid.copy(), rng.integers(len(self._groups)), rng.integers(len(grid))
        choices = self._choices[track]
        grid[start : start + _few_grains(rng), track] = (
            grid[start, track] + rng.integers(1, choices)
        ) % choices
        return grid

    def _grids(self, sequence: KeySequence) -> Grids:
        def grid(steps: Sequence[Step]) -> Grid:
            rows = [
                [
                    next((n for n, each in enumerate(group, 1) if each in step.held), 0)
                    for group in self._groups
                ]
                for step in steps
            ]
            # Rounding the ends rather than the lengths keeps the timing of a string with another grain.
            ends = np.round(np.cumsum([step.ms for step in steps]) / self._grain_ms)
            grains = np.diff(ends, prepend=0).clip(1).astype(int)
            return np.repeat(np.array(rows, int).reshape(-1, len(self._groups)), grains, axis=0)

        return Grids(grid(sequence.opening), grid(sequence.loop))

    def _sequence(self, grids: Grids) -> KeySequence:
        def steps(grid: Grid) -> tuple[Step, ...]:
            lengths = np.diff(np.round(np.arange(len(grid) + 1) * self._grain_ms)).astype(int).tolist()
            return joined(
                Step(frozenset(group[n - 1] for group, n in zip(self._groups, row, strict=True) if n), ms)
                for row, ms in zip(grid.tolist(), lengths, strict=True)
            )

        return KeySequence(steps(grids.opening), steps(grids.loop))


def _random_track(actions: int, grains: int, rng: Generator) -> Grid:
    """Return a track that holds each action in turn, with a pause after each."""
    shares = rng.dirichlet([2, 0.5] * actions if actions > 1 else [1, 1])
    cells = [cell for action in range(1, actions + 1) for cell in (action, 0)]
    lengths = np.diff(np.round(np.cumsum(shares) * grains), prepend=0).astype(int)
    return np.roll(np.repeat(cells, lengths), rng.integers(grains))


def _few_grains(rng: Generator) -> int:
    return int(rng.geometric(1 - _TWO_GRAINS_OR_MORE))


def _retimed(grid: Grid, rng: Generator) -> Grid:
    """Make one delay longer or shorter."""
    start, grains = rng.integers(len(grid)), _few_grains(rng)
    if rng.random() < 0.5 and grains < len(grid):
        return np.delete(grid, slice(start, start + grains), axis=0)
    return np.insert(grid, [start] * grains, grid[start], axis=0)


def _edge_moved(grid: Grid, rng: Generator) -> Grid:
    """Move one press or release earlier or later, and leave the rest in place."""
    edges = np.argwhere(grid != np.roll(grid, 1, axis=0))
    if not len(edges):
        return _retimed(grid, rng)
    grid, (row, track), grains = grid.copy(), rng.choice(edges), _few_grains(rng)
    start, source = (row, row - 1) if rng.random() < 0.5 else (row - grains, row)
    grid[np.arange(start, start + grains) % len(grid), track] = grid[source, track]
    return grid


def _shifted(grid: Grid, rng: Generator) -> Grid:
    """Move one whole track earlier or later."""
    grid, track = grid.copy(), rng.integers(grid.shape[1])
    grid[:, track] = np.roll(grid[:, track], rng.choice([-1, 1]) * _few_grains(rng))
    return grid


def _stretched(grid: Grid, grains: int) -> Grid:
    return grid[np.arange(grains) * len(grid) // grains]


def _aligned(loop: Grid, model: Grid) -> Grid:
    """Rotate a loop so that it best matches `model`."""
    model = _stretched(model, len(loop))
    shift = min(range(len(loop)), key=lambda each: np.count_nonzero(np.roll(loop, each, axis=0) != model))
    return np.roll(loop, shift, axis=0)
