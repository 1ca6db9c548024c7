"""Finding solid objects, walls and the gaps in walls in a mask."""

from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.protocols import Mask
from screenbot.vision.masks import runs

_SOLID = np.ones((2, 2), np.uint8)
_THIN_PARTS = np.ones((5, 7), np.uint8)
_MIN_SOLID_CELLS = 3
# Scaling blurs an edge by about this many pixels.
_SLACK = 3


class Hit(NamedTuple):
    """An object's extent in cells. `far` and `bottom` are exclusive."""

    near: int
    far: int
    top: int
    bottom: int


def scan(mask: Mask, join: int, sky: int = 0) -> list[Hit]:
    """Return the solid objects in a mask, from left to right. Outlines and specks are not solid.

    Objects wholly within the top `sky` rows are left out. In a mask under three rows high, any pixel counts.
    """
    cells = np.ascontiguousarray(mask).view(np.uint8)
    if len(cells) < 3:
        return [Hit(near, far, 0, len(cells)) for near, far in runs(mask.max(axis=0), join)]
    cores = cv2.erode(cells, _SOLID, borderValue=(0,))
    if cores[:sky].any():
        labels = cv2.connectedComponents(cells)[1]
        cores[~np.isin(labels, labels[sky:])] = 0
    if not cv2.countNonZero(cores):
        return []
    objects = cv2.bitwise_and(cells, cv2.dilate(cores, _THIN_PARTS))
    hits = []
    for near, far in runs(objects.max(axis=0) > 0, join):
        if np.count_nonzero(cores[:, near:far]) >= _MIN_SOLID_CELLS:
            _, top, _, height = cv2.boundingRect(objects[:, near:far])
            hits.append(Hit(near, far, top, top + height))
    return hits


def find_walls(row: Mask, thickness: int) -> list[int]:
    """Return the left edge of each filled or outlined wall that crosses a row. It may be negative."""
    lefts = []
    for start, end in _spans(row, thickness):
        if end - start > thickness + _SLACK:
            continue
        if start and (end - start >= thickness - _SLACK or start + thickness >= len(row)):
            lefts.append(start)
        elif end <= thickness + _SLACK:
            lefts.append(end - thickness)
    return lefts


def find_gap(column: Mask, smallest: int) -> tuple[int, int] | None:
    """Return the start and exclusive end of the longest clear stretch with wall on both sides."""
    solid = column.nonzero()[0]
    if len(solid) < 2:
        return None
    widest = int((solid[1:] - solid[:-1]).argmax())
    start, end = int(solid[widest]) + 1, int(solid[widest + 1])
    return (start, end) if end - start >= smallest else None


def _spans(row: Mask, thickness: int) -> list[tuple[int, int]]:
    """Return the runs of pixels in a row, with the two sides of an outline joined."""
    edges = np.flatnonzero(np.diff(row, prepend=False, append=False)).tolist()
    spans: list[tuple[int, int]] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if spans and end - spans[-1][0] <= thickness + _SLACK:
            spans[-1] = spans[-1][0], end
        else:
            spans.append((start, end))
    return spans
