"""The value of the stack that a falling piece leaves: a weighted sum of a few features.

The features are Dellacherie's, and the weights are searched in games that the fitted rule plays out (Thiery
and Scherrer 2009, "Improvements on learning Tetris with cross entropy").
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.boards import StackFeature
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats
from screenbot.world.board.falling import Piece, cells_of, turns_of

FEATURES: tuple[StackFeature, ...] = get_args(StackFeature)

# In a low well a poor player loses soon, so short games tell the weights apart.
_PRACTICE_ROWS = 9
_POPULATION, _GENERATIONS, _PIECES = 24, 14, 80
_LOSS_COST = 50


class Landings(NamedTuple):
    """Every way to drop one piece on each of some stacks. The axes are the stack, and then the way."""

    ways: Sequence[Piece]
    tops: NDArray[np.intp]
    """The row in which the piece's top comes to rest, which is negative where it does not fit."""
    stacks: Mask
    features: Floats


def landings(stacks: Mask, shapes: Sequence[str]) -> Landings:
    count, rows, columns = stacks.shape
    ways, down, across = _ways(tuple(shapes), columns)
    surfaces = np.where(stacks.any(axis=1), stacks.argmax(axis=1), rows)
    tops = (surfaces[:, across] - down).min(axis=2) - 1
    after = np.repeat(stacks[:, None], len(ways), axis=1)
    stack_numbers, way_numbers = np.ogrid[:count, : len(ways)]
    after[stack_numbers[..., None], way_numbers[..., None], np.maximum(tops[..., None] + down, 0), across] = (
        True
    )
    is_full = np.asarray(after.all(axis=3))
    has_cleared = is_full.any(axis=2)
    order = np.argsort(~is_full[has_cleared], axis=1, kind="stable")
    emptied = after[has_cleared] & ~is_full[has_cleared, :, None]
    after[has_cleared] = np.take_along_axis(emptied, order[..., None], axis=1)
    features = {"landing_height": rows - tops - down.mean(axis=1), "cleared_rows": is_full.sum(axis=2)}
    features |= _stack_features(after)
    return Landings(ways, tops, after, np.stack([features[name] for name in FEATURES], -1, dtype=np.float32))


def learn_weights(pieces: Sequence[str], columns: int, seed: int) -> dict[StackFeature, float]:
    from cmaes import CMA  # Imported here, as it loads SciPy.

    search = CMA(np.zeros(len(FEATURES)), 1, population_size=_POPULATION, seed=seed)
    generator = np.random.default_rng(seed)
    for _ in range(_GENERATIONS):
        population = np.array([search.ask() for _ in range(_POPULATION)])
        dealt = [pieces[each] for each in generator.integers(len(pieces), size=_PIECES)]
        search.tell(list(zip(population, _costs(population, dealt, columns), strict=True)))
    weights = search.mean / np.linalg.norm(search.mean)
    return dict(zip(FEATURES, weights.round(4).tolist(), strict=True))


def _costs(population: NDArray[np.float64], dealt: Sequence[str], columns: int) -> NDArray[np.float64]:
    """Play the same pieces with each row of weights. High stacks and lost games cost."""
    players = np.arange(len(population))
    stacks, costs = np.zeros((len(players), _PRACTICE_ROWS, columns), np.bool_), np.zeros(len(players))
    for shape in dealt:
        found = landings(stacks, turns_of(shape))
        values = np.einsum("pwf,pf->pw", found.features, population)
        best = np.where(found.tops >= 0, values, -np.inf).argmax(axis=1)
        stacks, has_lost = found.stacks[players, best], found.tops[players, best] < 0
        costs += stacks.any(axis=2).sum(axis=1) + _LOSS_COST * has_lost
        stacks[has_lost] = False
    return costs


@functools.cache
def _ways(shapes: tuple[str, ...], columns: int) -> tuple[list[Piece], NDArray[np.intp], NDArray[np.intp]]:
    """Return each shape at each place along the top, and the rows and the columns of their cells."""
    ways = [
        Piece(shape, left, 0) for shape in shapes for left in range(columns - cells_of(shape).shape[1] + 1)
    ]
    cells = np.array([np.add(np.argwhere(cells_of(way.shape)), (0, way.left)) for way in ways])
    return ways, cells[..., 0], cells[..., 1]


def _stack_features(stacks: Mask) -> dict[str, NDArray[np.intp]]:
    def total(cells: Mask) -> NDArray[np.intp]:
        return np.asarray(cells.reshape(*cells.shape[:2], -1).sum(axis=2))

    walled = np.pad(stacks, ((0, 0), (0, 0), (0, 1), (1, 1)), constant_values=True)
    is_covered = np.logical_or.accumulate(stacks, axis=2)
    is_well = ~is_covered & walled[..., :-1, :-2] & walled[..., :-1, 2:]
    depths = is_well.sum(axis=2)
    return {
        "row_changes": total(walled[..., :-1, 1:] != walled[..., :-1, :-1]),
        "column_changes": total(walled[..., 1:, 1:-1] != stacks),
        "holes": total(is_covered & ~stacks),
        "wells": (depths * (depths + 1) // 2).sum(axis=2),
    }
