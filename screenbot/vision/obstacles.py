"""Solid things along the rows of a mask."""

from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.protocols import Mask
from screenbot.vision.masks import runs

_SOLID = np.ones((2, 2), np.uint8)
_LIMBS = np.ones((5, 7), np.uint8)
_LEAST_SOLID_CELLS = 3


class Hit(NamedTuple):
    """A thing's extent in cells; `far` and `bottom` are exclusive."""

    near: int
    far: int
    top: int
    bottom: int


def scan(mask: Mask, join: int, sky: int = 0) -> list[Hit]:
    """The solid things in a mask, from left to right. Outlines and specks are not solid.

    What lies wholly within the top `sky` rows is left out.
    A mask under three rows high is a single ray, on which anything counts.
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
    things = cv2.bitwise_and(cells, cv2.dilate(cores, _LIMBS))
    hits = []
    for near, far in runs(things.max(axis=0) > 0, join):
        if np.count_nonzero(cores[:, near:far]) >= _LEAST_SOLID_CELLS:
            _, top, _, height = cv2.boundingRect(things[:, near:far])
            hits.append(Hit(near, far, top, top + height))
    return hits


# Scaling blurs an edge by about this many pixels.
_SLACK = 3


def find_walls(row: Mask, thickness: int) -> list[int]:
    """The left edge of each wall that crosses a row, filled or in outline. One may begin before the row."""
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
    """The start and the end (exclusive) of the longest clear stretch that has wall on both sides."""
    solid = column.nonzero()[0]
    if len(solid) < 2:
        return None
    widest = int((solid[1:] - solid[:-1]).argmax())
    start, end = int(solid[widest]) + 1, int(solid[widest + 1])
    return (start, end) if end - start >= smallest else None


def _spans(row: Mask, thickness: int) -> list[tuple[int, int]]:
    """Runs of pixels, with the two sides of an outline joined."""
    edges = np.flatnonzero(np.diff(row, prepend=False, append=False)).tolist()
    spans: list[tuple[int, int]] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if spans and end - spans[-1][0] <= thickness + _SLACK:
            spans[-1] = spans[-1][0], end
        else:
            spans.append((start, end))
    return spans
