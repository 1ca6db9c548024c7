"""Tells objects from the scenery, which is a still picture with bands that scroll over it."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter

from screenbot.spec.arrays import Array
from screenbot.spec.base import Box
from screenbot.spec.images import Pixels
from screenbot.spec.objects import COLOUR_WORDS, LEAST_CONTRAST, ScenerySpec
from screenbot.spec.protocols import Mask
from screenbot.spec.rollout import Rollout
from screenbot.vision.images import contrast, median_picture
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import label_shapes

_COLOURS = 16 * COLOUR_WORDS
# Scenery that drifts, such as stars and clouds, would be dozens of objects. These are tried in turn.
_THINNINGS = ({"has_specks": True}, {"least_contrast": 56}, {"least_contrast": 90})
_MOST_SHAPES, _MOST_LEFT_SHARE = 25, 0.5
_SPECK_WINDOW, _MOST_SPECK_CELLS = np.ones((5, 5), np.uint8), 4
_PALE_CHROMA = 50
_SAMPLES = 90
# A cell that shows the colour of its surroundings this often is empty then, whatever else rests on it.
_LEAST_UNCOVERED_SHARE = 0.04
# A line belongs to a band if it mostly differs from the still picture in most of its parts.
_LINE_PARTS, _LEAST_PARTS = 16, 11
_LEAST_PRESENCE = 0.6
# It must also move within so many steps, unlike a row of bricks, or of invaders that march.
_LAGS = (1, 5)
# A band's colours also show beyond it, as on the tops of clouds. Only those of no object count that far.
_BAND_MARGIN, _FAR_MARGIN = 1, 7
_RAREST_OBJECT_SHARE = 0.0005
# A band's own colours are this many times commoner there than on the objects outside all bands.
_LEAST_ENRICHMENT = 4
_BLEND = np.ones((2, 2), np.uint8)
_LEAST_SOLID_SHARE = 0.08
_MOST_FOREGROUND_SHARE = 0.5
_RELIT_CONTRAST_SHARE = 0.35


def differing(one: Pixels, other: Pixels) -> Mask:
    return contrast(one, other) > LEAST_CONTRAST


def sample_pictures(rollouts: Sequence[Rollout], steps_later: int = 0) -> Pixels:
    """Return some pictures that are spread evenly over the play, or those that soon follow them."""
    steps = [(rollout, step) for rollout in rollouts for step in range(len(rollout))]
    numbers = range(0, len(steps), max(1, len(steps) // _SAMPLES))
    chosen = (steps[min(each + steps_later, len(steps) - 1)] for each in numbers)
    return np.array([rollout.pictures[step] for rollout, step in chosen])


def fit_scenery(rollouts: Sequence[Rollout], ignored: Box | None) -> ScenerySpec:
    samples = sample_pictures(rollouts)
    still = _still_picture(samples)
    changes = np.array([differing(picture, still) for picture in samples])
    codes = _codes(samples)
    moves = np.any([list(map(differing, samples, sample_pictures(rollouts, each))) for each in _LAGS], axis=0)
    rows = _scrolling_colours(codes, changes, moves)
    columns = _scrolling_colours(codes.swapaxes(1, 2), changes.swapaxes(1, 2), moves.swapaxes(1, 2))
    spec = ScenerySpec(
        still=Array.of(still.reshape(len(still), -1), "uint16"),
        row_colours=Array.of(np.packbits(rows, axis=1).view("<u2"), "uint16"),
        column_colours=Array.of(np.packbits(columns, axis=1).view("<u2"), "uint16"),
        ignored=ignored,
        active=(0, 0, still.shape[1], still.shape[0]),
    )
    spec = _without_clutter(spec, samples, moves)
    scenery = Scenery(spec)
    is_active = np.sum([scenery.foreground(picture) for picture in samples], axis=0) > 2
    return (
        spec.model_copy(update={"active": cv2.boundingRect(is_active.view(np.uint8))})
        if is_active.any()
        else spec
    )


def _without_clutter(spec: ScenerySpec, samples: Pixels, moves: Mask) -> ScenerySpec:
    """While many shapes move, leave out the small or the faint ones if they are most of them."""

    def shapes(each: ScenerySpec) -> float:
        moving = map(np.logical_and, map(Scenery(each).foreground, samples), moves)
        return float(np.median([label_shapes(cells)[0] - 1 for cells in moving]))

    count = shapes(spec)
    for changes in _THINNINGS:
        thinned = spec.model_copy(update=changes)
        if count > _MOST_SHAPES and (left := shapes(thinned)) <= _MOST_LEFT_SHARE * count:
            spec, count = thinned, left
    return spec


def is_line_art(rollouts: Sequence[Rollout]) -> bool:
    """Return whether what moves is drawn in lines so thin that the thinned picture shows only dots."""
    pictures = [picture for rollout in rollouts for picture in rollout.pictures[:: _SAMPLES // 3]]
    scenery = Scenery(fit_scenery(rollouts, None))
    foregrounds = [scenery.foreground(picture).view(np.uint8) for picture in pictures]
    solid = sum(np.count_nonzero(cv2.erode(each, _BLEND)) for each in foregrounds)
    return bool(solid < _LEAST_SOLID_SHARE * sum(map(np.count_nonzero, foregrounds)))


class Scenery:
    def __init__(self, spec: ScenerySpec) -> None:
        self._still = spec.still.decode().astype(np.uint8).reshape(spec.still.shape[0], -1, 3)
        self._rows, self._columns = (
            np.unpackbits(each.decode().view(np.uint8), axis=1).view(np.bool_)
            for each in (spec.row_colours, spec.column_colours)
        )
        self._is_band = np.logical_or.outer(self._rows.any(axis=1), self._columns.any(axis=1)).view(np.uint8)
        self._has_bands = bool(self._is_band.any())
        self._least_contrast, self._has_specks = spec.least_contrast, spec.has_specks
        self.is_relit = False
        """The last picture had other colours all over, as when night falls."""

    def foreground(self, picture: Pixels) -> Mask:
        cells = contrast(picture, self._still) > self._least_contrast
        self.is_relit = int(np.count_nonzero(cells)) > _MOST_FOREGROUND_SHARE * cells.size
        if self.is_relit:
            cells = self._against_plain_backdrop(picture)
        elif self._has_bands:
            indices = np.flatnonzero(cells)
            rows, columns = np.divmod(indices, cells.shape[1])
            codes = _codes(picture.reshape(-1, 3).take(indices, axis=0))
            cells.ravel()[indices] = ~(self._rows[rows, codes] | self._columns[columns, codes])
        if self._has_bands:  # Where two colours of a band meet, their blend is a thin line of a third.
            solid = cv2.dilate(cv2.erode(cells.view(np.uint8), _BLEND), _BLEND, anchor=(0, 0))
            cv2.copyTo(solid, self._is_band, cells.view(np.uint8))
        if self._has_specks:
            _drop_pale_specks(picture, cells)
        return cells

    def _against_plain_backdrop(self, picture: Pixels) -> Mask:
        """Return what stands out of the picture's usual colour, and does not in the still picture."""

        def standing_out(each: Pixels) -> Mask:
            backdrop = np.median(each[::4, ::4], axis=(0, 1)).astype(np.uint8)
            levels = contrast(each, np.full_like(each, backdrop))
            return np.asarray(levels > _RELIT_CONTRAST_SHARE * levels.max())

        return standing_out(picture) & ~standing_out(self._still)


def _drop_pale_specks(picture: Pixels, cells: Mask) -> None:
    """A speck with a hue may be a shot."""
    crowds = cv2.boxFilter(cells.view(np.uint8), -1, _SPECK_WINDOW.shape, normalize=False)
    is_large = cv2.dilate((cells & (crowds > _MOST_SPECK_CELLS)).view(np.uint8), _SPECK_WINDOW) > 0
    specks = np.flatnonzero(cells & ~is_large)
    cells.ravel()[specks] = np.ptp(picture.reshape(-1, 3).take(specks, axis=0), axis=1) > _PALE_CHROMA


def _codes(colours: Pixels) -> NDArray[np.uint16]:
    """Return a number below 4,096 for each colour, which is the same for nearly equal ones."""
    levels = (colours >> 4).astype(np.uint16)
    return np.asarray(levels[..., 0] << 8 | levels[..., 1] << 4 | levels[..., 2])


def _still_picture(samples: Pixels) -> Pixels:
    usual = median_picture(samples)
    surroundings = np.asarray(cv2.medianBlur(usual, min(max(usual.shape[:2]) // 6 * 2 + 1, 255)))
    is_uncovered = np.mean([contrast(each, surroundings) <= LEAST_CONTRAST / 2 for each in samples], axis=0)
    return np.where(is_uncovered[..., None] >= _LEAST_UNCOVERED_SHARE, surroundings, usual)


def _scrolling_colours(codes: NDArray[np.uint16], changes: Mask, moves: Mask) -> Mask:
    """Return for each row and colour whether that colour is scenery there."""
    rows, columns = codes.shape[1:]

    def presence(cells: Mask, least_parts: int) -> Floats:
        parts = np.logical_or.reduceat(cells, np.arange(_LINE_PARTS) * columns // _LINE_PARTS, axis=2)
        return np.asarray((parts.sum(axis=2) >= least_parts).mean(axis=0))

    is_band = presence(changes, _LEAST_PARTS) >= _LEAST_PRESENCE
    is_band &= presence(moves, _LEAST_PARTS // 2) >= _LEAST_PRESENCE / 2
    is_outside = ~maximum_filter(is_band, 2 * _FAR_MARGIN + 1)
    on_objects = np.bincount(codes[:, is_outside][changes[:, is_outside]], minlength=_COLOURS)
    shares_outside = on_objects / max(codes[:, is_outside].size, 1)
    is_scenery = np.zeros((rows, _COLOURS), np.bool_)
    for row in np.flatnonzero(maximum_filter(is_band, 2 * _BAND_MARGIN + 1)):
        is_shown = np.zeros((len(codes), _COLOURS), np.bool_)
        nearby = codes[:, max(row - 1, 0) : row + 2].reshape(len(codes), -1)
        np.put_along_axis(is_shown, nearby.astype(np.intp), True, axis=1)
        shares = np.bincount(codes[:, row].ravel(), minlength=_COLOURS) / codes[:, row].size
        is_own = shares >= _LEAST_ENRICHMENT * shares_outside
        is_usual = is_own & (is_shown.mean(axis=0) >= _LEAST_PRESENCE)
        is_scenery[row] = is_own & maximum_filter(is_usual.reshape(16, 16, 16), 3).ravel()
    is_near = maximum_filter(is_scenery, (2 * _FAR_MARGIN + 1, 1))
    return np.asarray(is_scenery | (is_near & (shares_outside < _RAREST_OBJECT_SHARE)))
