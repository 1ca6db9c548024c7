"""The rule of falling pieces: a rigid piece moves through a well, and joins the stack where it lands."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.boards import LONGEST_PIECE, WIDEST_WELL, Lattice, PieceMove
from screenbot.spec.protocols import Mask
from screenbot.spec.rollout import Rollout
from screenbot.vision.palette import Floats
from screenbot.world.board.lattice import CellReader, Proposal, busiest_part, contrasts, empty_colours
from screenbot.world.board.votes import elect

_LEAST_COLUMNS, _LEAST_ROWS = 5, 8
_LEAST_CHANGES = 30
_LEAST_CONTRAST_GAP = 8
_THRESHOLDS_TRIED = 3
_LEAST_SIGHTINGS = 3
_EFFECT_SECONDS, _TAP_SECONDS = 0.1, 0.15
_LEAST_DROP_ROWS = 4


class Piece(NamedTuple):
    shape: str
    """Its rows, with `#` for a cell and `/` between rows."""
    left: int
    top: int

    @classmethod
    def of(cls, cells: Mask) -> "Piece":
        left, top, width, height = cv2.boundingRect(cells.view(np.uint8))
        return cls(shape_of(cells[top : top + height, left : left + width]), left, top)

    @property
    def size(self) -> int:
        return self.shape.count("#")


class Well(NamedTuple):
    """What one picture shows."""

    stack: Mask
    piece: Piece | None
    """A part of it may still be hidden above the well."""


class FallingRule(NamedTuple):
    lattice: Lattice
    keys: dict[PieceMove, str]
    empty: Floats
    least_contrast: float
    pieces: tuple[str, ...]
    accuracy: float
    """The share of changes in which a piece moved, turned or landed."""


def shape_of(cells: Mask) -> str:
    return "/".join("".join(".#"[cell] for cell in row) for row in cells.tolist())


def cells_of(shape: str) -> Mask:
    return np.array([[cell == "#" for cell in row] for row in shape.split("/")])


def turns_of(shape: str) -> list[str]:
    """Return a shape's distinct rotations, in an order that is the same for all of them."""
    return sorted({shape_of(np.rot90(cells_of(shape), turns)) for turns in range(4)})


def read_well(filled: Mask, last: Well | None, sizes: Collection[int]) -> Well:
    """Tell the piece from the stack: it is what the last stack lacks, or the highest part that floats."""
    if last and not (last.stack & ~filled).any():
        rest = filled & ~last.stack
        if rest.sum() in sizes and cv2.connectedComponents(rest.view(np.uint8))[0] == 2:
            return Well(last.stack, Piece.of(rest))
    labels = cv2.connectedComponents(filled.view(np.uint8), connectivity=4)[1]
    highest = filled & (labels == labels.flat[filled.argmax()])
    if not highest.any() or highest[-1].any() or highest.sum() > max(sizes):
        return Well(filled, None)
    return Well(filled & ~highest, Piece.of(highest))


def fit_falling(
    rollouts: Sequence[Rollout], proposal: Proposal, actions: Sequence[str]
) -> FallingRule | None:
    lattice = busiest_part(proposal)
    if not _LEAST_COLUMNS <= lattice.columns <= WIDEST_WELL or lattice.rows < _LEAST_ROWS:
        return None
    reader = CellReader(lattice)
    colours = [np.array([reader.means(picture) for picture in each.pictures]) for each in rollouts]
    empty = empty_colours(colours)
    levels = [contrasts(each, empty) for each in colours]
    rules = []
    for threshold in _thresholds(np.concatenate(levels)):
        if found := _rule(rollouts, [each >= threshold for each in levels], actions):
            keys, pieces, accuracy = found
            rules.append(FallingRule(lattice, keys, empty, threshold, pieces, accuracy))
    return max(rules, key=lambda rule: rule.accuracy, default=None)


def _thresholds(levels: Floats) -> list[float]:
    """Return the middles of the lowest gaps between contrasts. A piece's shadow may lie below one."""
    counts = np.bincount(levels.astype(np.intp).ravel())
    common = np.flatnonzero(counts >= len(levels) / 50)
    gaps = np.flatnonzero(np.diff(common) >= _LEAST_CONTRAST_GAP)[:_THRESHOLDS_TRIED]
    return [float(common[gap] + common[gap + 1]) / 2 for gap in gaps]


def _rule(
    rollouts: Sequence[Rollout], filled: Sequence[Mask], actions: Sequence[str]
) -> tuple[dict[PieceMove, str], tuple[str, ...], float] | None:
    if not (pieces := _common_pieces(filled)):
        return None
    sizes = {shape.count("#") for shape in pieces}
    votes, explained = defaultdict[str, list[PieceMove | None]](list), []
    for rollout, grids in zip(rollouts, filled, strict=True):
        wells = [read_well(grids[0], None, sizes)]
        for before, grid in itertools.pairwise(grids):
            has_changed = (grid != before).any()
            wells.append(read_well(grid, wells[-1], sizes) if has_changed else wells[-1])
            if has_changed:
                explained.append(_is_lawful(wells[-2], wells[-1], sizes))
        pressed = rollout.pressed
        for step, action in np.argwhere(pressed):
            later = _effect_step(rollout, step, action)
            piece = wells[step].piece
            if later < len(wells) and pressed[step:later].sum() == 1 and piece and piece.size in sizes:
                move = _move(wells[step], wells[later])
                if move not in (None, "down") or not _is_at_wall(piece, grids.shape[2]):
                    votes[actions[action]].append(move)
    keys = elect(votes)
    if len(explained) < _LEAST_CHANGES or not {"left", "right"} <= keys.keys():
        return None
    return keys, pieces, sum(explained) / len(explained)


def _effect_step(rollout: Rollout, press: int, action: int) -> int:
    """Return the step by which a press has acted. Some games act only when a tap ends."""
    times = rollout.times
    soon, longest = np.searchsorted(times, times[press] + 0.99 * np.array([_EFFECT_SECONDS, _TAP_SECONDS]))
    releases = press + np.flatnonzero(~rollout.held[press:longest, action])
    return int(max(soon, releases[0] + 1) if len(releases) else soon)


def _common_pieces(filled: Sequence[Mask]) -> tuple[str, ...]:
    """Return the shapes that were seen to float in several places, clear of the top."""
    places = defaultdict[str, set[Piece]](set)
    for grid in np.unique(np.concatenate(filled), axis=0):
        piece = read_well(grid, None, [LONGEST_PIECE]).piece
        if piece and piece.top and piece.size > 1:
            places[turns_of(piece.shape)[0]].add(piece)
    sizes = Counter(piece.size for each in places.values() for piece in each)
    common = {size for size, count in sizes.items() if count >= sizes.total() / 10}
    return tuple(
        shape
        for shape, seen in sorted(places.items())
        if len(seen) >= _LEAST_SIGHTINGS and shape.count("#") in common
    )


def _is_at_wall(piece: Piece, columns: int) -> bool:
    return piece.left == 0 or piece.left + cells_of(piece.shape).shape[1] == columns


def _is_lawful(before: Well, after: Well, sizes: Collection[int]) -> bool:
    growth = int(after.stack.sum()) - int(before.stack.sum())
    if (after.stack == before.stack).all():
        old, new = before.piece, after.piece
        has_risen = old and new and old.shape == new.shape and new.top < old.top
        return bool(new and not has_risen and (new.size in sizes or not new.top))
    return growth % before.stack.shape[1] in sizes


def _move(before: Well, after: Well) -> PieceMove | None:
    old, new = before.piece, after.piece
    assert old
    if (landed := after.stack & ~before.stack).any():
        return "drop" if Piece.of(landed).top - old.top >= _LEAST_DROP_ROWS else None
    if not new or new.shape not in turns_of(old.shape):
        return None
    if new.shape != old.shape:
        return "turn"
    if new.left != old.left:
        return "left" if new.left < old.left else "right"
    if new.top - old.top >= _LEAST_DROP_ROWS and not after.stack[: new.top].any():
        return "drop"
    return "down" if new.top > old.top else None
