"""Finding the player and the objects in any game's picture.

Every cell of the thinned picture gets a kind by its colour. An object is a connected shape of cells that
show other kinds when they are empty. Places are (x, y), in cells.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.spec.scene import SceneSpec
from screenbot.vision.palette import Floats, Labels, label_colours
from screenbot.vision.player import PlayerTracker, window

_LARGEST_MOVE_SHARE = 0.1
_COLOUR_MISS = 14
_TRACKED_OF_A_KIND = 8
_PLAYER_MARGIN = 3
_THIN_SHARE = 0.2
_LEAST_KIND_SHARE = 0.25
# A move that differs less than this from the last is the same speed, rounded to whole cells.
_ROUNDING = 1.2
_JOINING = np.ones((3, 3), np.uint8)
_KIND_BITS = (1 << np.arange(256) % 16).astype(np.uint16)


class Objects(NamedTuple):
    """Each array has a row for each object. Within a kind, the nearest to the player comes first."""

    kinds: NDArray[np.intp]
    """The kind that most of its cells have."""
    amounts: NDArray[np.intp]
    """Its number of cells of each kind."""
    places: Floats
    sizes: Floats
    velocities: Floats
    ages: Floats
    """The steps for which it has been followed."""

    @property
    def has_kind(self) -> Mask:
        """For each object and kind, whether that kind makes up much of it."""
        return np.asarray(self.amounts >= _LEAST_KIND_SHARE * self.amounts.sum(axis=1, keepdims=True))


class Scene(NamedTuple):
    """What one picture shows."""

    kinds: Labels
    changed: Mask
    """The cells whose kind differs from the last picture's."""
    origin: Floats
    """The player's last known place, or the middle of the play."""
    has_player: bool
    velocity: Floats
    objects: Objects


def cut(picture: Pixels, box: tuple[int, int, int, int]) -> Pixels:
    left, top, width, height = box
    return picture[top : top + height, left : left + width]


class SceneReader:
    """Reads one episode's pictures in order."""

    def __init__(self, spec: SceneSpec) -> None:
        self._spec, self._background = spec, spec.background.decode()
        self._kind_of = np.pad(spec.kinds, (0, 256 - len(spec.kinds))).astype(np.uint8)
        self._tracker = spec.player and PlayerTracker(spec.player, self._background.shape)
        self._largest_move = _LARGEST_MOVE_SHARE * max(self._background.shape)
        left, top, width, height = spec.active
        self.middle = np.array([left + (width - 1) / 2, top + (height - 1) / 2], np.float32)
        self.player_size = np.array(spec.player.size if spec.player else (0, 0), np.float32)
        self.reset()

    def reset(self) -> None:
        self._last: Scene | None = None
        if self._tracker:
            self._tracker.reset()

    def read(self, picture: Pixels) -> Scene:
        colours, last = label_colours(picture, self._spec.palette), self._last
        kinds = np.asarray(cv2.LUT(colours, self._kind_of), np.uint8)
        is_background = (cv2.LUT(kinds, _KIND_BITS) & self._background) > 0
        player = self._tracker.find(colours, is_background) if self._tracker else None
        origin = player if player is not None else last.origin if last else self.middle
        velocity = origin - (last.origin if last else origin)
        if abs(velocity).max() > self._largest_move:
            velocity = np.zeros(2, np.float32)
        foreground = ~is_background
        if player is not None:
            foreground[window(player, self.player_size // 2 + 1)] = False
        changed = kinds != (last.kinds if last else kinds)
        if self._spec.ignored:  # Things may pass behind the score, which itself mostly stands still.
            cut(foreground, self._spec.ignored)[:] &= cut(changed, self._spec.ignored)
        objects = self._objects(kinds, foreground, origin)
        if last and len(objects.kinds) and len(last.objects.kinds):
            objects = _follow(objects, last.objects, self._largest_move)
        self._last = Scene(kinds, changed, origin, player is not None, velocity, objects)
        return self._last

    def _objects(self, kinds: Labels, foreground: Mask, origin: Floats) -> Objects:
        count, labels = cv2.connectedComponents(cv2.dilate(foreground.view(np.uint8), _JOINING))
        cells = np.flatnonzero(foreground)
        owners, channels = labels.take(cells).astype(np.intp) - 1, self._spec.kind_count
        amounts = np.bincount(owners * channels + kinds.take(cells), minlength=(count - 1) * channels)
        amounts = amounts.reshape(-1, channels)
        rows, columns = np.divmod(cells, kinds.shape[1])
        across, down = _extents(owners, columns, count - 1), _extents(owners, rows, count - 1)
        low, high = np.array([across, down]).swapaxes(0, 1)
        places, sizes = ((low + high).T / 2).astype(np.float32), (high - low + 1).T.astype(np.float32)
        main_kinds, offsets = amounts.argmax(axis=1), abs(places - origin)
        gaps = np.square(np.maximum(offsets - sizes / 2, 0)).sum(axis=1)
        # A speck must be much nearer than a large object to come before it.
        order = np.lexsort((gaps / np.sqrt(amounts.sum(axis=1)), main_kinds))
        if self._tracker:  # The parts of the player that reach out of its window are no objects.
            order = order[(offsets + sizes / 2 > self.player_size / 2 + _PLAYER_MARGIN).any(axis=1)[order]]
        if self._spec.ignored:
            corner, size = np.reshape(self._spec.ignored, (2, 2, 1))
            order = order[((low < corner) | (high >= corner + size)).any(axis=0)[order]]
        order = order[ranks(main_kinds[order]) < _TRACKED_OF_A_KIND]
        velocities, ages = np.zeros((len(order), 2), np.float32), np.zeros(len(order), np.float32)
        return Objects(main_kinds[order], amounts[order], places[order], sizes[order], velocities, ages)


def _extents(owners: NDArray[np.integer], along: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Return each object's first and last line along one axis, without thin things that touch it."""
    length = int(along.max(initial=0)) + 1
    widths = np.bincount(owners * length + along, minlength=count * length).reshape(count, length)
    is_solid = widths > _THIN_SHARE * widths.max(axis=1, keepdims=True)
    return np.array([is_solid.argmax(axis=1), length - 1 - is_solid[:, ::-1].argmax(axis=1)])


def ranks(kinds: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return each entry's number within its kind, for kinds that are sorted."""
    return np.arange(len(kinds)) - np.searchsorted(kinds, kinds)


def _follow(objects: Objects, before: Objects, largest_move: float) -> Objects:
    """Take each object for the most alike one of the last picture, and so give it a velocity and an age."""
    moves = objects.places[:, None] - before.places
    misses = (abs(moves - before.velocities) + abs(objects.sizes[:, None] - before.sizes) / 2).sum(axis=2)
    shares, earlier_shares = (
        np.sqrt(each / each.sum(axis=1, keepdims=True)) for each in (objects.amounts, before.amounts)
    )
    misses += _COLOUR_MISS * (1 - shares @ earlier_shares.T)
    match, rows = misses.argmin(axis=1), np.arange(len(moves))
    least = misses[rows, match]
    # Where two objects claim one, the farther is new.
    is_same = (least <= largest_move) & (least <= misses.min(axis=0)[match] + 1)
    move, earlier, ages = moves[rows, match], before.velocities[match], before.ages[match]
    # Where it grows or shrinks, as when it touches another, its middle moves for that reason too.
    growth = (objects.sizes - before.sizes[match]) / 2
    limit = 3 * abs(growth) * ((ages > 0)[:, None] & (abs(growth) > 0.5))
    move += np.clip(earlier - move, -limit, limit)
    is_steady = (abs(move - earlier) < _ROUNDING) & (ages > 0)[:, None]
    velocities = np.where(is_steady, (move + 2 * earlier) / 3, move)
    return objects._replace(velocities=velocities * is_same[:, None], ages=(ages + 1) * is_same)
