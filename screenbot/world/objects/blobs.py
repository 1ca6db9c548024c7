"""Splits a picture's foreground into connected shapes, and says how alike two shapes look."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.base import Box
from screenbot.spec.images import Pixels
from screenbot.spec.objects import Look
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats

ALIKE = 1.3
"""Two looks that are no farther apart may be of one thing."""

_MOST_BLOBS = 80
_JOINING = np.ones((3, 3), np.uint8)
# Two looks are 1 apart if they differ by this much in colour, or by this factor in one side.
_COLOUR_UNIT, _SIZE_FACTOR = 45, 1.6
# Beyond this length a side says little of a kind, as pipes and platforms come in all lengths.
_LONG_SIDE = 48
_SHORT_SIDE = 2


class Blobs(NamedTuple):
    """Each array has a row for each shape. Places are (x, y), in cells."""

    places: Floats
    """The middles of their boxes."""
    sizes: Floats
    centroids: Floats
    colours: Floats

    def part(self, rows: Mask | NDArray[np.intp]) -> "Blobs":
        return Blobs(*(each[rows] for each in self))

    @property
    def looks(self) -> Floats:
        return look_vectors(self.colours, self.sizes)


def look_vectors(colours: Floats, sizes: Floats) -> Floats:
    """Return vectors whose distance says how unlike two shapes are."""
    lengths = np.log(np.minimum(sizes, _LONG_SIDE) + _SHORT_SIDE) / np.log(_SIZE_FACTOR)
    return np.concatenate([colours / _COLOUR_UNIT, lengths], axis=-1, dtype=np.float32)


def vectors_of(looks: Sequence[Look]) -> Floats:
    colours, sizes = [each.colour for each in looks], [each.size for each in looks]
    return look_vectors(
        np.array(colours, np.float32).reshape(-1, 3), np.array(sizes, np.float32).reshape(-1, 2)
    )


def distances(some: Floats, others: Floats) -> Floats:
    """Return the distance of each row of one matrix from each row of another."""
    offsets = some[:, None] - others
    return np.asarray(np.sqrt(np.einsum("abc,abc->ab", offsets, offsets)))


def label_shapes(cells: Mask) -> tuple[int, NDArray[np.int32]]:
    """Number the shapes from 1. Cells with a small gap between them, as on a thin line, belong together."""
    count, labels = cv2.connectedComponents(cv2.dilate(cells.view(np.uint8), _JOINING))
    return count, np.asarray(labels, np.int32)


def find_blobs(picture: Pixels, foreground: Mask, ignored: Box | None) -> Blobs:
    """Return the largest shapes."""
    count, labels = label_shapes(foreground)
    cells = np.flatnonzero(foreground)
    if not len(cells):
        return Blobs(*(np.zeros((0, width), np.float32) for width in (2, 2, 2, 3)))
    owners = labels.take(cells)
    order = np.argsort(owners.astype(np.uint16), kind="stable")
    cells, starts = cells[order], np.searchsorted(owners[order], np.arange(1, count))
    rows, columns = np.divmod(cells, foreground.shape[1])
    values = np.column_stack([columns, rows, picture.reshape(-1, 3).take(cells, axis=0)]).astype(np.float32)
    areas = np.diff(starts, append=len(cells))
    means = (np.add.reduceat(values, starts) / areas[:, None]).astype(np.float32)
    low, high = np.minimum.reduceat(values[:, :2], starts), np.maximum.reduceat(values[:, :2], starts)
    kept = np.argsort(-areas, kind="stable")[:_MOST_BLOBS]
    if ignored:
        corner, size = np.reshape(ignored, (2, 2))
        kept = kept[((low < corner - 1) | (high > corner + size)).any(axis=1)[kept]]
    return Blobs((low + high) / 2, high - low + 1, means[:, :2], means[:, 2:]).part(kept)
