"""Walls, and the gaps in them."""

import numpy as np

from screenbot.spec.protocols import Mask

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
