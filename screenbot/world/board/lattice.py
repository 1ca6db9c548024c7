"""Finds the lattice of a board, and reads its cells.

On a board, whatever changes does so by whole cells. So the changes have edges at multiples of one pitch.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.boards import MAX_BOARD_SIDE, Lattice
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.spec.rollout import Rollout
from screenbot.vision.images import contrast
from screenbot.vision.palette import Floats

_LEAST_CHANGE = 12
_SAME_COLOUR, _LEAST_EMPTY_PERCENT, _SAMPLING = 12, 4, 5
_LEAST_PITCH = 3
_PITCHES = 3000
_LEAST_BOXES = 20
_MOST_PAIRS = 600
_LEAST_SHARE = 0.3
_PITCHES_TRIED, _MOST_PROPOSALS = 3, 4
_COARSENESS_POWER = 0.2
_REFINEMENTS, _REFINING_SLACK, _LEAST_REFINING_CELLS = 3, 1.25, 3
_TOLERANCE_SHARE, _TOLERANCE_PIXELS = 0.1, 1
_LEAST_WIDTH_SHARE = 0.4
# A cell is read in its middle, clear of its outline and of its neighbours' shadows.
_INNER_SHARE = 0.6
_JOINING = np.ones((3, 3), np.uint8)
_GLOW_SHARE, _GLOW_REACH = 0.3, np.ones((5, 5), np.uint8)


class Proposal(NamedTuple):
    lattice: Lattice
    """It covers the whole picture."""
    changes: NDArray[np.intp]
    """For each cell, how often it was part of a change that kept to the lattice."""
    share: float
    """The share of all change that kept to it."""


class _Axis(NamedTuple):
    pitch: float
    first: float
    """The middle of the first cell."""
    width: float
    """The part of the pitch that a cell fills."""

    def count(self, length: int) -> int:
        return math.floor((length - 1 - self.first) / self.pitch) + 1

    def cells(self, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the first and the last cell of some stretches, which are whole if those fit the lattice."""
        middles = np.array([starts + (self.width - 1) / 2, ends - (self.width + 1) / 2])
        return (middles - self.first) / self.pitch

    def fits(self, starts: NDArray[np.intp], ends: NDArray[np.intp], slack: float = 1) -> Mask:
        cells = self.cells(starts, ends)
        tolerance = slack * max(_TOLERANCE_SHARE, _TOLERANCE_PIXELS / self.pitch)
        return np.asarray((abs(cells - cells.round()) <= tolerance).all(axis=0))


def propose_lattices(rollouts: Sequence[Rollout]) -> list[Proposal]:
    """Return some likely lattices, the best first. Only a rule that predicts the play can confirm one."""
    height, width = rollouts[0].pictures.shape[:2]
    proposals = []
    # A tile that slides, or a head that is drawn ahead of its cell, keeps to no lattice until it stops.
    for only_settled in (True, False):
        boxes = _changed_boxes(_changing_pairs(rollouts, only_settled))
        if len(boxes) < _LEAST_BOXES:
            continue
        left, top, right, bottom = boxes.T
        weights = np.minimum(right - left, bottom - top).astype(np.float64)
        for across, down in itertools.product(_axes(left, right, weights), _axes(top, bottom, weights)):
            columns, rows = across.count(width), down.count(height)
            fits = across.fits(left, right) & down.fits(top, bottom)
            share = float(weights[fits].sum() / weights.sum())
            if share < _LEAST_SHARE or max(columns, rows) > MAX_BOARD_SIDE:
                continue
            cells = np.vstack([across.cells(left, right), down.cells(top, bottom)]).T[fits]
            changes = np.zeros((rows, columns), np.intp)
            for first_column, last_column, first_row, last_row in cells.round().astype(np.intp).clip(0):
                changes[first_row : last_row + 1, first_column : last_column + 1] += 1
            first, pitch = (across.first, down.first), (across.pitch, down.pitch)
            lattice = Lattice(first=first, pitch=pitch, columns=columns, rows=rows)
            proposals.append(Proposal(lattice, changes, share))
    # What fits one pitch also fits half of it, so the coarser lattice comes first.
    proposals.sort(key=lambda each: -each.share * math.prod(each.lattice.pitch) ** _COARSENESS_POWER)
    return proposals[:_MOST_PROPOSALS]


def busiest_part(proposal: Proposal) -> Lattice:
    """Return the rectangle round the connected cells that changed most. A preview lies apart from it."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((proposal.changes > 0).view(np.uint8))
    totals = np.bincount(labels.ravel(), proposal.changes.ravel(), count)
    return proposal.lattice.part(*boxes[totals.argmax(), :4].tolist())


class CellReader:
    def __init__(self, lattice: Lattice) -> None:
        x = lattice.first[0] + lattice.pitch[0] * np.arange(lattice.columns)
        y = lattice.first[1] + lattice.pitch[1] * np.arange(lattice.rows)
        width, height = (max(1, round(_INNER_SHARE * pitch)) for pitch in lattice.pitch)
        self._columns = np.rint(np.add.outer(x, np.arange(width) - (width - 1) / 2)).astype(np.intp)
        self._rows = np.rint(np.add.outer(y, np.arange(height) - (height - 1) / 2)).astype(np.intp)

    def means(self, picture: Pixels) -> Floats:
        """Return each cell's mean colour."""
        rows, columns = len(self._rows), len(self._columns)
        inner = self._inner(picture).astype(np.float32)
        return np.asarray(cv2.resize(inner, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)

    def medians(self, picture: Pixels) -> Floats:
        """Return each cell's median colour, which a number on it does not change."""
        inner = self._inner(picture).reshape(*self._rows.shape, *self._columns.shape, 3)
        return np.asarray(np.median(inner, axis=(1, 3)), np.float32)

    def _inner(self, picture: Pixels) -> Pixels:
        rows = picture.take(self._rows.ravel(), 0, mode="clip")
        return np.asarray(rows.take(self._columns.ravel(), 1, mode="clip"))


def contrasts(colours: Floats, others: Floats) -> Floats:
    return np.asarray(abs(colours - others).max(axis=-1))


def empty_colours(colours: Sequence[Floats]) -> Floats:
    """Return each cell's colour in the moments when it is most like the usual cell."""
    frames = np.concatenate(colours)
    distances = contrasts(frames, np.median(frames[::_SAMPLING], axis=(0, 1, 2)))
    is_empty = distances <= np.percentile(distances, _LEAST_EMPTY_PERCENT, axis=0) + _SAME_COLOUR
    return np.asarray(
        (frames * is_empty[..., None]).sum(axis=0) / is_empty.sum(axis=0)[..., None], np.float32
    )


def _changing_pairs(rollouts: Sequence[Rollout], only_settled: bool) -> Iterator[tuple[Pixels, Pixels]]:
    pairs = []
    for pictures in (each.pictures for each in rollouts):
        steps: Sequence[int] = range(len(pictures))
        if only_settled:
            steps = [each for each in steps[:-1] if pictures.are_same(each, each + 1)]
        pairs += [(pictures, *pair) for pair in itertools.pairwise(steps) if not pictures.are_same(*pair)]
    for pictures, one, other in pairs[:: 1 + len(pairs) // _MOST_PAIRS]:
        yield pictures[one], pictures[other]


def _changed_boxes(pairs: Iterable[tuple[Pixels, Pixels]]) -> NDArray[np.intp]:
    """Return the left, top, right and bottom of every patch in which two pictures differ."""
    boxes = [np.zeros((0, 4), np.intp)]
    for pair in pairs:
        change = contrast(*pair)
        # A glow is fainter than what casts it.
        is_changed = (change > _LEAST_CHANGE) & (change > _GLOW_SHARE * cv2.dilate(change, _GLOW_REACH))
        patches = cv2.morphologyEx(is_changed.view(np.uint8), cv2.MORPH_CLOSE, _JOINING)
        found = np.asarray(cv2.connectedComponentsWithStats(patches)[2], np.intp)[1:, :4]
        boxes.append(found[found[:, 2:].min(axis=1) >= _LEAST_PITCH - 1])
    corners, sizes = np.hsplit(np.vstack(boxes), 2)
    return np.hstack([corners, corners + sizes])


def _axes(starts: NDArray[np.intp], ends: NDArray[np.intp], weights: NDArray[np.float64]) -> list[_Axis]:
    """Return a few pitches at which the starts of the changes have one phase, and their ends another."""
    span = int(ends.max() - starts.min())
    pitches = np.geomspace(_LEAST_PITCH, max(span / 2.5, _LEAST_PITCH), _PITCHES)
    phases = _phases(starts, ends, weights, pitches)
    agreements = abs(phases).mean(axis=0)
    is_peak = (agreements[1:-1] > agreements[:-2]) & (agreements[1:-1] >= agreements[2:])
    peaks = 1 + np.flatnonzero(is_peak)
    ranks = agreements[peaks] * pitches[peaks] ** _COARSENESS_POWER
    axes = []
    for peak in peaks[np.argsort(-ranks)[:_PITCHES_TRIED]]:
        axis = _axis_of(phases[:, peak], float(pitches[peak]))
        for _ in range(_REFINEMENTS):
            axis = _refined(axis, starts, ends)
        axes.append(axis)
    return axes


def _axis_of(phases: NDArray[np.complex128], pitch: float) -> _Axis:
    start, end = (np.angle(phases) * pitch / (2 * np.pi)).tolist()
    # An outline may reach into the next cell, and a gap may lie between two.
    width = (end - start - _LEAST_WIDTH_SHARE * pitch) % pitch + _LEAST_WIDTH_SHARE * pitch
    return _Axis(pitch, (start + (width - 1) / 2) % pitch, width)


def _refined(axis: _Axis, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> _Axis:
    """Fit lines through the edges that keep to the lattice. A preview or a score has a phase of its own.

    A rare edge counts nearly as much as a common one, as those by the walls tell most about the pitch.
    """
    fits = axis.fits(starts, ends, _REFINING_SLACK)
    stretches, counts = np.unique([starts[fits], ends[fits]], axis=1, return_counts=True)
    cells = axis.cells(*stretches).round().ravel()
    if len(np.unique(cells)) < _LEAST_REFINING_CELLS:
        return axis
    is_end, trust = np.repeat([0, 1], len(counts)), np.tile(np.log1p(counts), 2)
    terms = np.column_stack([cells, np.ones(len(cells)), is_end])
    pitch, start, width = np.linalg.lstsq(terms * trust[:, None], stretches.ravel() * trust)[0].tolist()
    return _Axis(pitch, (start + (width - 1) / 2) % pitch, width)


def _phases(
    starts: NDArray[np.intp],
    ends: NDArray[np.intp],
    weights: NDArray[np.float64],
    pitches: NDArray[np.float64],
) -> NDArray[np.complex128]:
    """Return the mean phase of the starts and that of the ends, for each pitch. Its length is at most 1."""
    means = []
    for edges in (starts, ends):
        # The place at which every piece appears must not outweigh all others.
        totals = np.bincount(edges, weights) ** 0.75
        places = np.flatnonzero(totals)
        means.append(np.exp(2j * np.pi * places / pitches[:, None]) @ totals[places] / totals.sum())
    return np.array(means)
