"""Describing any game's picture as kinds, objects and a grid around the player.

Every cell of the thinned picture gets the kind of the nearest palette colour. Cells that differ from their
usual kind are foreground. Places are (x, y), in cells.
"""

import functools
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.images import Pixels
from screenbot.spec.q_policy import GRID_SIDE, OBJECT_VECTORS, PLAYER_VECTORS, SceneSpec

Floats = NDArray[np.float32]
Kinds = NDArray[np.uint8]

_OBJECT_RADIUS = 4
_LARGEST_MOVE = 14
_TYPICAL_MOVE = 3
_TYPICAL_AGE = 15
_NEAR_SHARE = 0.06
_FAR_SHARE = 0.4
_LEAST_PLAYER_LEVEL = 0.04
# Scenery in the player's colours, such as icons of spare lives, and places far from its last one count less.
_BACKGROUND_WEIGHT = 0.3
_OFF_LANE_WEIGHT = 0.5
_FAR_WEIGHT = 0.4
_AIM_WINDOW = 7


class Scene(NamedTuple):
    """What one picture shows."""

    origin: Floats
    """The player's place, or the middle of the play where there is no player."""
    has_player: bool
    velocity: Floats
    present: NDArray[np.bool_]
    """For each kind, whether it has a foreground object."""
    offsets: Floats
    """For each kind, from the origin to its nearest object."""
    velocities: Floats
    features: Floats
    """All of it as a network's input, from -1 to 1."""


class Symmetry(NamedTuple):
    """A reflection or a rotation of the picture."""

    flip_x: bool = False
    flip_y: bool = False
    transpose: bool = False
    """It applies after the flips."""

    def apply(self, x: int, y: int) -> tuple[int, int]:
        x, y = -x if self.flip_x else x, -y if self.flip_y else y
        return (y, x) if self.transpose else (x, y)


def cut(picture: Pixels, box: tuple[int, int, int, int]) -> Pixels:
    left, top, width, height = box
    return picture[top : top + height, left : left + width]


def colour_codes(picture: Pixels) -> NDArray[np.uint16]:
    """Return a number below 65,536 for each pixel, which is the same for nearly equal colours."""
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR565).view(np.uint16)[..., 0])


@functools.cache
def code_colours() -> Floats:
    """Return the RGB colour of each of the numbers that `colour_codes` gives."""
    codes = np.arange(1 << 16, dtype=np.uint16).view(np.uint8).reshape(1, -1, 2)
    return np.asarray(cv2.cvtColor(codes, cv2.COLOR_BGR5652RGB)[0] + (4, 2, 4), np.float32)


@functools.lru_cache(maxsize=4)
def kind_table(palette: tuple[tuple[int, int, int], ...]) -> Kinds:
    """Return the kind of each colour code."""
    distances = [np.square(code_colours() - np.array(colour, np.float32)).sum(axis=1) for colour in palette]
    return np.asarray(np.argmin(distances, axis=0), np.uint8)


class SceneReader:
    """Reads one episode's pictures in order."""

    def __init__(self, spec: SceneSpec) -> None:
        self._spec, self._table, self._background = spec, kind_table(spec.palette), spec.background.decode()
        self._kind_count = len(spec.palette)
        self._extent = max(self._background.shape)
        left, top, width, height = spec.active
        self._middle = np.array([left + (width - 1) / 2, top + (height - 1) / 2], np.float32)
        if spec.player:
            self._player_weights = np.pad(spec.player.weights, (0, 256 - self._kind_count)).astype(np.float32)
            self._lane = np.full(self._background.shape, _OFF_LANE_WEIGHT, np.float32)
            cut(self._lane, spec.player.area)[:] = 1
            self._background_levels = self._player_weights[self._background] * self._lane * _BACKGROUND_WEIGHT
            # The cells grow outwards, so that what is near is seen in detail and what is far is still seen.
            nearest = min(max(min(spec.player.size), 3), self._extent / 16) / 2
            outwards = np.geomspace(nearest, self._extent * _FAR_SHARE, GRID_SIDE // 2)
            self._edges = [np.concatenate([-outwards[::-1], outwards])] * 2
        else:
            self._edges = [np.linspace(-side / 2, side / 2, GRID_SIDE + 1)[1:-1] for side in (width, height)]
        self.reset()

    def reset(self) -> None:
        self._kinds: Kinds | None = None
        self._last: Scene | None = None
        self._ages = np.zeros(self._kind_count)

    def read(self, picture: Pixels) -> Scene:
        kinds = self._table.take(colour_codes(picture))
        if self._spec.ignored:
            cut(kinds, self._spec.ignored)[:] = cut(self._background, self._spec.ignored)
        changed = kinds != (kinds if self._kinds is None else self._kinds)
        self._kinds, self._foreground, last = kinds, kinds != self._background, self._last

        player = self._find_player(kinds)
        origin = player if player is not None else last.origin if last else self._middle
        counts, offsets = self._nearest_objects(kinds, origin)
        present = counts > 0
        velocity, velocities = np.zeros(2, np.float32), np.zeros_like(offsets)
        if last:
            if abs(origin - last.origin).max() <= _LARGEST_MOVE:
                velocity = origin - last.origin
            moves = offsets + origin - last.offsets - last.origin
            is_same = present & last.present & (abs(moves).max(axis=1) <= _LARGEST_MOVE)
            velocities, self._ages = moves * is_same[:, None], (self._ages + 1) * is_same

        vectors = [
            np.tanh(offsets / (_NEAR_SHARE * self._extent)),
            np.tanh(offsets / (_FAR_SHARE * self._extent)),
            np.tanh(velocities / _TYPICAL_MOVE),
            np.clip(2 * (origin - self._middle) / self._extent, -1, 1),
            np.tanh(velocity / (2 * _TYPICAL_MOVE)),
            np.tanh((last.velocity if last else velocity) / (2 * _TYPICAL_MOVE)),
        ]
        amounts = np.log1p(counts) / np.log(kinds.size + 1)
        scalars = [present, amounts, np.tanh(self._ages / _TYPICAL_AGE), [player is not None]]
        parts = (self._grid(kinds, changed, origin), *vectors, *scalars)
        features = np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)
        self._last = Scene(origin, player is not None, velocity, present, offsets, velocities, features)
        return self._last

    def largest_object(self, kind: int) -> tuple[float, float] | None:
        """Return the middle of the densest foreground of a kind in the last picture."""
        cells = ((self._kinds == kind) & self._foreground).astype(np.float32)
        _, density, _, place = cv2.minMaxLoc(cv2.GaussianBlur(cells, (2 * _AIM_WINDOW + 1,) * 2, 0))
        return (place[0], place[1]) if density else None

    def _find_player(self, kinds: Kinds) -> Floats | None:
        """Find the window that best matches the player's colours, as in histogram back-projection."""
        if not (player := self._spec.player):
            return None
        levels = cv2.multiply(cv2.LUT(kinds, self._player_weights), self._lane)
        cv2.copyTo(self._background_levels, (~self._foreground).view(np.uint8), levels)
        matches = cv2.blur(levels, player.size, borderType=cv2.BORDER_CONSTANT)
        _, best, _, (x, y) = cv2.minMaxLoc(matches)
        if best < _LEAST_PLAYER_LEVEL:
            return None
        if self._last and self._last.has_player:
            rows, columns = _window(self._last.origin, (_LARGEST_MOVE, _LARGEST_MOVE))
            _, nearby, _, place = cv2.minMaxLoc(matches[rows, columns])
            if nearby >= _FAR_WEIGHT * best:
                x, y = columns.start + place[0], rows.start + place[1]
        rows, columns = _window(np.array([x, y]), (player.size[0] // 2 + 1, player.size[1] // 2 + 1))
        moments = cv2.moments(levels[rows, columns])
        middle = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        return np.asarray(np.add(middle, (columns.start, rows.start)), np.float32)

    def _nearest_objects(self, kinds: Kinds, origin: Floats) -> tuple[Floats, Floats]:
        """Return each kind's number of foreground cells, and the offset of its nearest object."""
        cells = np.flatnonzero(self._foreground)
        rows, columns = np.divmod(cells, kinds.shape[1])
        x, y, kind = columns - origin[0], rows - origin[1], kinds.ravel()[cells]
        if player := self._spec.player:
            outside = (abs(x) > player.size[0] / 2 + 1) | (abs(y) > player.size[1] / 2 + 1)
            x, y, kind = x[outside], y[outside], kind[outside]
        count = self._kind_count
        distances, least = x * x + y * y, np.full(count, np.inf)
        np.minimum.at(least, kind, distances)
        nearest, is_nearest = np.zeros((2, count)), distances == least[kind]
        nearest[:, kind[is_nearest]] = x[is_nearest], y[is_nearest]
        around = np.maximum(abs(x - nearest[0, kind]), abs(y - nearest[1, kind])) <= _OBJECT_RADIUS
        sums = [np.bincount(kind[around], axis[around], count) for axis in (x, y)]
        offsets = np.transpose(sums / np.maximum(np.bincount(kind[around], minlength=count), 1))
        return np.bincount(kind, minlength=count).astype(np.float32), offsets.astype(np.float32)

    def _grid(self, kinds: Kinds, changed: NDArray[np.bool_], origin: Floats) -> Floats:
        """Return, for each grid cell, how much of each kind it holds and how much of it has changed."""
        if not self._spec.player:
            kinds, changed = cut(kinds, self._spec.active), cut(changed, self._spec.active)
            origin = origin - np.array(self._spec.active[:2], np.float32)
        columns, rows = (
            np.searchsorted(edges, np.arange(side) - at)
            for edges, side, at in zip(self._edges, kinds.shape[::-1], origin, strict=True)
        )
        channels = self._kind_count + 1
        cell = (rows * GRID_SIDE * channels)[:, None] + columns * channels
        counts = np.bincount((cell + kinds).ravel(), minlength=GRID_SIDE**2 * channels).reshape(-1, channels)
        sizes = counts.sum(axis=1, keepdims=True)
        counts[:, -1] = np.bincount(cell[changed] // channels, minlength=GRID_SIDE**2)
        return np.asarray(np.log1p(counts) / np.log1p(np.maximum(sizes, 1)), np.float32)


def feature_symmetry(spec: SceneSpec, symmetry: Symmetry) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
    """Return `order` and `signs`, such that the transformed picture has `features[order] * signs`."""
    kinds = len(spec.palette)
    order, signs = np.arange(spec.feature_count), np.ones(spec.feature_count, np.int8)
    grid_end = spec.grid_feature_count
    grid = order[:grid_end].reshape(GRID_SIDE, GRID_SIDE, -1)
    grid = grid[:: -1 if symmetry.flip_y else 1, :: -1 if symmetry.flip_x else 1]
    order[:grid_end] = (grid.swapaxes(0, 1) if symmetry.transpose else grid).flatten()
    vectors = slice(grid_end, grid_end + 2 * (kinds * OBJECT_VECTORS + PLAYER_VECTORS))
    if symmetry.transpose:
        order[vectors] = order[vectors].reshape(-1, 2)[:, ::-1].flatten()
    signs[vectors].reshape(-1, 2)[:] = symmetry.apply(1, 1)
    return order, signs


def _window(middle: NDArray[np.number], reach: tuple[int, int]) -> tuple[slice, slice]:
    x, y = round(float(middle[0])), round(float(middle[1]))
    return slice(max(0, y - reach[1]), y + reach[1] + 1), slice(max(0, x - reach[0]), x + reach[0] + 1)
