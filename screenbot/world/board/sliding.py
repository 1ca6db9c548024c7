"""The rule of sliding tiles: a key slides every line to one side, and two tiles of one rank merge.

A board is an array of ranks, with 0 for an empty cell.
"""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.base import Colour
from screenbot.spec.boards import DIRECTIONS, MAX_RANKS, SLIDING_SIDES, Direction, Lattice
from screenbot.spec.rollout import Rollout
from screenbot.vision.palette import Floats
from screenbot.world.board.lattice import CellReader, Proposal, busiest_part
from screenbot.world.board.votes import elect

Boards = NDArray[np.uint8]

SAME_LOOK = 8
"""Two tiles are alike if no channel of their colours differs by more."""
_LEAST_MOVES = 8
_MOST_SPAWNS = 2


class SlidingRule(NamedTuple):
    lattice: Lattice
    keys: dict[Direction, str]
    looks: tuple[Colour, ...]
    spawns: tuple[float, ...]
    settle_seconds: float
    accuracy: float
    """The share of moves whose result it predicts."""


class _Move(NamedTuple):
    action: str
    colours: Floats
    """The colours of the cells at each step, from the press to the next one."""
    seconds: Floats


def slide(boards: Boards, direction: Direction) -> Boards:
    """Return each board after a move, before a new tile appears."""
    lines = _toward_left(boards, direction)
    length = lines.shape[-1]
    codes = lines @ MAX_RANKS ** np.arange(length)[::-1]
    after = np.empty_like(boards)
    _toward_left(after, direction)[:] = _slid_lines(length)[codes]
    return after


def spawn(boards: Boards, chances: Sequence[float], generator: np.random.Generator) -> Boards:
    """Return each board with a new tile in one of its empty cells."""
    cells = boards.reshape(len(boards), -1).copy()
    places = (generator.random(cells.shape) * (cells == 0)).argmax(axis=1)
    ranks = 1 + np.searchsorted(np.cumsum(chances), sum(chances) * generator.random(len(cells)))
    rows = np.arange(len(cells))
    cells[rows, places] = np.where(cells[rows, places], cells[rows, places], ranks)
    return cells.reshape(boards.shape)


def nearest_looks(colours: Floats, looks: Sequence[Colour]) -> tuple[Boards, Floats]:
    """Return the number of the look that is nearest to each cell, and how far that is."""
    distances = abs(colours[..., None, :] - np.array(looks, np.float32)).max(axis=-1)
    return distances.argmin(axis=-1).astype(np.uint8), distances.min(axis=-1)


def fit_sliding(
    rollouts: Sequence[Rollout], proposal: Proposal, actions: Sequence[str]
) -> SlidingRule | None:
    lattice = busiest_part(proposal)
    if not {lattice.columns, lattice.rows} <= set(SLIDING_SIDES):
        return None
    moves = list(_moves(rollouts, CellReader(lattice), actions))
    if len(moves) < _LEAST_MOVES:
        return None
    looks = _distinct_looks(np.array([move.colours[[0, -1]] for move in moves]).reshape(-1, 3))
    # Which look is that of an empty cell shows only in how well the rule then holds.
    rules = (_rule(lattice, moves, looks, empty) for empty in range(min(len(looks), 3)))
    return max(filter(None, rules), key=lambda rule: rule.accuracy, default=None)


def _toward_left(boards: Boards, direction: Direction) -> Boards:
    """Return a view in which a move in this direction goes left."""
    x, y = DIRECTIONS[direction]
    return (boards.swapaxes(-1, -2) if y else boards)[..., :: -(x + y)]


@functools.cache
def _slid_lines(length: int) -> Boards:
    """Return every possible line after a move to the left, in the order of their codes."""

    def packed(lines: Boards) -> Boards:
        return np.take_along_axis(lines, np.argsort(lines == 0, axis=1, kind="stable"), axis=1)

    lines = packed(np.indices((MAX_RANKS,) * length, np.uint8).reshape(length, -1).T)
    for place in range(length - 1):
        ranks = lines[:, place]
        merges = (ranks == lines[:, place + 1]) & (ranks > 0) & (ranks < MAX_RANKS - 1)
        lines[merges, place] += 1
        lines[merges, place + 1] = 0
    return packed(lines)


def _moves(rollouts: Sequence[Rollout], reader: CellReader, actions: Sequence[str]) -> Iterator[_Move]:
    """Yield the presses that began and ended on a board at rest, and that changed it."""
    for rollout in rollouts:
        pressed = rollout.pressed
        for first, last in itertools.pairwise(np.flatnonzero(pressed.any(axis=1))):
            colours = np.array(
                [reader.medians(each) for each in rollout.pictures[max(first - 1, 0) : last + 1]]
            )
            changes = abs(np.diff(colours, axis=0)).max(axis=(1, 2, 3))
            if not changes[0] and not changes[-1] and abs(colours[-1] - colours[0]).max() > SAME_LOOK:
                times = rollout.times[first : last + 1]
                yield _Move(actions[pressed[first].argmax()], colours[-len(times) :], times - times[0])


def _distinct_looks(colours: Floats) -> list[Colour]:
    """Return one colour for each group of alike ones, the commonest first."""
    looks: list[Colour] = []
    for (red, green, blue), _ in Counter(map(tuple, colours.astype(int).tolist())).most_common():
        if not looks or nearest_looks(np.array([red, green, blue], np.float32), looks)[1] > SAME_LOOK:
            looks.append((red, green, blue))
    return looks


def _rule(lattice: Lattice, moves: Sequence[_Move], looks: list[Colour], empty: int) -> SlidingRule | None:
    looks = [looks[empty], *looks[:empty], *looks[empty + 1 :]][: MAX_RANKS - 1]
    votes, successors = (
        defaultdict[str, list[Direction | None]](list),
        defaultdict[int, Counter[int]](Counter),
    )
    spawned, settling = Counter[int](), list[float]()
    for move in moves:
        boards = nearest_looks(move.colours, looks)[0]
        before, after = boards[0], boards[-1]
        direction = next((each for each in DIRECTIONS if _explains(before, after, each)), None)
        votes[move.action].append(direction)
        if direction:
            slid, merged = _slide_unranked(before, direction)
            for look, successor in zip(slid[merged].tolist(), after[merged].tolist(), strict=True):
                successors[look][successor] += 1
            spawned.update(after[(slid == 0) & (after > 0)].tolist())
            is_final = (boards == after).all(axis=(1, 2))
            settling.append(float(move.seconds[np.flatnonzero(~is_final)[-1] + 1]))
    keys = elect(votes)
    if len(keys) < 2 or not spawned:
        return None
    ranked = [0, spawned.most_common(1)[0][0]]
    while successors[ranked[-1]] and (look := successors[ranked[-1]].most_common(1)[0][0]) not in ranked:
        ranked.append(look)
    counts = [spawned[look] for look in ranked[1:]]
    return SlidingRule(
        lattice=lattice,
        keys=keys,
        looks=tuple(looks[each] for each in ranked),
        spawns=tuple(count / sum(counts) for count in np.trim_zeros(counts, "b")),
        settle_seconds=float(np.percentile(settling, 75)),
        accuracy=sum(votes[action].count(direction) for direction, action in keys.items()) / len(moves),
    )


def _slide_unranked(board: Boards, direction: Direction) -> tuple[Boards, NDArray[np.bool_]]:
    """Slide looks of unknown order. Return the board, with one look for a merged pair, and those cells."""
    slid, merged = np.zeros_like(board), np.zeros_like(board)
    for line, result, marks in zip(
        *(_toward_left(each, direction) for each in (board, slid, merged)), strict=True
    ):
        count = 0
        for look in line[line > 0]:
            if count and result[count - 1] == look and not marks[count - 1]:
                marks[count - 1] = 1
            else:
                result[count] = look
                count += 1
    return slid, merged > 0


def _explains(before: Boards, after: Boards, direction: Direction) -> bool:
    slid, merged = _slide_unranked(before, direction)
    kept = (slid > 0) & ~merged
    has_merged = (after[merged] != slid[merged]).all() and after[merged].all()
    has_moved = (slid != before).any()
    spawns = np.count_nonzero(after[slid == 0])
    return bool(has_moved and has_merged and (after[kept] == slid[kept]).all() and spawns <= _MOST_SPAWNS)
