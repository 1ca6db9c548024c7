"""Describing a game's player from what its keys change."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.spec.scene import PlayerSpec, SceneSpec
from screenbot.vision.images import contrast
from screenbot.vision.palette import Floats, Labels, Palette, label_colours
from screenbot.vision.scene import SceneReader, cut

Box = tuple[int, int, int, int]
Pair = tuple[Pixels, Pixels]
"""One moment of one game, without a key and with it."""

_CHANGE = 30
_LARGEST_PLAYER_SHARE = 0.3
_FOLLOWED_STEPS = 60
_LEAST_HIT_SHARE = 0.6
_LEAST_BODY_SHARE = 0.25


class KeyEffect(NamedTuple):
    """Two games with one seed, of which one pressed a button near its end."""

    button: str
    pictures: Sequence[Pixels]
    """The whole game with the press."""
    first: Pair
    """The first pictures that differ."""
    last: Pair
    cells: Mask
    """Where the last ones differ."""


def differs(one: Pixels, other: Pixels) -> Mask:
    return contrast(one, other) > _CHANGE


def bounds(cells: Mask) -> Box:
    left, top, width, height = cv2.boundingRect(cells.astype(np.uint8))
    return left, top, width, height


def fit_player(
    effects: Sequence[KeyEffect], palette: Palette, background: Labels, in_play: Labels
) -> PlayerSpec | None:
    """Describe what the keys move, if that is one compact object."""
    count, (rows, columns) = len(palette) + 1, background.shape
    parts = [(each.last, part) for each in effects if (part := _compact_part(each.cells)) is not None]
    compact = [(label_colours(picture, palette), part) for pair, part in parts for picture in pair]
    if not parts or len(parts) < len(effects) / 2:
        return None
    # A colour indicates the player by the share of its foreground that a key moves.
    own = np.mean(
        [np.bincount(each[cells & (each != background)], minlength=count) for each, cells in compact],
        axis=0,
    )
    anywhere = np.bincount(in_play[in_play != background], minlength=count) / len(in_play)
    weights = own / (np.maximum(anywhere, own) + 1)
    weights[-1] = 0
    if not weights.any():
        return None
    weights = np.square(np.minimum(weights / (0.7 * weights.max()), 1))
    weights[weights < 0.15] = 0
    # Without the key it has its usual shape, where with the key it may duck or turn.
    shapes = [_shape(weights[label_colours(each.last[0], palette)] > 0, each.cells) for each in effects]
    if not (shapes := [shape for shape in shapes if shape[2]]):
        return None
    areas = np.prod(shapes, axis=1, where=[False, False, True, True])
    shapes = [
        shape
        for shape, area in zip(shapes, areas, strict=True)
        if 0.5 <= area / np.sort(areas)[len(areas) // 2] <= 2
    ]
    lefts, tops, widths, heights = np.transpose(shapes)
    firsts = [(weights[label_colours(each.first[1], palette)] > 0, differs(*each.first)) for each in effects]
    heads = [head for own, cells in firsts if (head := _head(own, cells))]
    width, height = map(int, np.median(heads if len(heads) > len(effects) / 2 else shapes, axis=0)[2:])
    if width > _LARGEST_PLAYER_SHARE * columns or height > _LARGEST_PLAYER_SHARE * rows:
        return None
    left, across = _lane(lefts + widths / 2, width, columns)
    top, down = _lane(tops + heights / 2, height, rows)
    if across < columns and down < rows:  # It only turns or jumps in these episodes, and may yet go anywhere.
        left, top, across, down = 0, 0, columns, rows
    levels = [
        cv2.blur(cut(weights[colours], shape), (width, height), borderType=cv2.BORDER_CONSTANT).max()
        for colours, cells in compact
        if (shape := _shape(weights[colours] > 0, cells))[2]
    ]
    return PlayerSpec(
        weights=tuple(weights[:-1].round(3).tolist()),
        size=(width, height),
        area=(left, top, across, down),
        level=round(float(np.clip(np.median(levels), 0.01, 1)), 3),
        start=(float(lefts[0] + widths[0] / 2), float(tops[0] + heights[0] / 2)),
    )


def check_player(scene: SceneSpec, effects: Sequence[KeyEffect]) -> PlayerSpec | None:
    """Return the player if it is mostly followed to where a key changed something, and not to a lookalike.

    Its `moves` are filled in where two buttons move it in opposite ways.
    """
    if not scene.player:
        return None
    reader, hits, shifts = SceneReader(scene), 0, defaultdict[str, list[Floats]](list)
    for effect in effects:
        reader.reset()
        for picture in effect.pictures[-_FOLLOWED_STEPS:]:
            pressed = reader.read(picture)
        distances = np.abs(np.argwhere(effect.cells)[:, ::-1] - pressed.origin)
        if pressed.has_player and (distances <= reader.player_size).all(axis=1).any():
            hits += 1
            shifts[effect.button].append(pressed.origin - reader.read(effect.last[0]).origin)
    ways = {button: _way(np.median(each, axis=0)) for button, each in shifts.items()}
    is_opposed = sorted(ways.values()) in (["left", "right"], ["down", "up"])
    player = scene.player.model_copy(update={"moves": ways if is_opposed else {}})
    return player if hits >= _LEAST_HIT_SHARE * len(effects) else None


def _way(shift: Floats) -> str:
    axis = int(abs(shift).argmax())
    return (("left", "right"), ("up", "down"))[axis][int(shift[axis] > 0)]


def _compact_part(cells: Mask) -> Mask | None:
    """Return the largest cluster of the cells, unless they are scattered or cover much of the game."""
    labels = cv2.connectedComponents(cv2.dilate(cells.astype(np.uint8), np.ones((9, 9), np.uint8)))[1]
    part: Mask = cells & (labels == np.bincount(labels[cells]).argmax())
    is_small = max(bounds(part)[2:]) < 1.5 * _LARGEST_PLAYER_SHARE * max(cells.shape)
    return part if is_small and part.sum() > 0.4 * cells.sum() else None


def _shape(own: Mask, cells: Mask) -> Box:
    return bounds(_touched_shape(own, cells))


def _head(own: Mask, cells: Mask) -> Box | None:
    """Return the part that a key moved, if it left the rest of the shape in place, as with a snake."""
    shape, head = _touched_shape(own, cells), bounds(own & cells)
    is_square = 2 <= min(head[2:]) >= max(head[2:]) / 1.5
    return (
        head
        if is_square and cut(shape, bounds(cells)).sum() < (1 - _LEAST_BODY_SHARE) * shape.sum()
        else None
    )


def _touched_shape(mask: Mask, cells: Mask) -> Mask:
    """Return the connected shape in `mask` that holds most of `cells`."""
    joined = cv2.dilate(mask.astype(np.uint8), np.ones((2, 2), np.uint8))
    labels = cv2.connectedComponents(joined)[1] * mask
    overlaps = np.bincount(labels[cells], minlength=2)[1:]
    return np.asarray((labels == overlaps.argmax() + 1) & overlaps.any())


def _lane(places: NDArray[np.float64], size: int, extent: int) -> tuple[int, int]:
    """Return the start and the length of the range along one axis in which the player stays."""
    low, high = np.percentile(places, (15, 85))
    if high - low > max(1, size / 2):
        return 0, extent
    start = max(0, round(low - size))
    return start, min(extent, round(high + size) + 1) - start
