"""The model of a press whose length is a distance, as for a stick that grows or a jump that is charged."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from screenbot.spec.holding import Reach
from screenbot.spec.images import Pixels
from screenbot.spec.rollout import Rollout
from screenbot.vision.palette import Floats
from screenbot.world.objects.scenery import differing

_ROWS_TRIED, _SPEEDS_TRIED, _OFFSETS_TRIED = 40, 240, 9
_MOST_OFFSET_SHARE = 0.06
_MOST_STRETCHES = 7
_ORIGIN_MARGIN = 2
_LEAST_HITS = 4
_LEAST_AGREEMENT = 0.7


class _Press(NamedTuple):
    picture: Pixels
    origin: float
    seconds: float
    has_hit: bool


def origin_of(before: Pixels, during: Pixels) -> float | None:
    """Return the column at which a press has changed the picture."""
    columns = np.nonzero(differing(before, during))[1]
    return float(np.median(columns)) if len(columns) else None


def stretches(picture: Pixels, row: int, origin: float) -> Floats:
    """Return the distances from `origin` to both ends of the next stretches of one colour. Others are NaN."""
    line = picture[row : row + 1]
    is_edge = differing(np.ascontiguousarray(line[:, 1:]), np.ascontiguousarray(line[:, :-1]))[0]
    # An edge that is blurred over two cells is one edge.
    edges = np.flatnonzero(np.diff(is_edge.view(np.int8), prepend=0) > 0) + 0.5 - origin
    ends = np.full(_MOST_STRETCHES + 1, np.nan, np.float32)
    ahead = edges[edges > _ORIGIN_MARGIN][: len(ends)]
    ends[: len(ahead)] = ahead
    return np.column_stack([ends[:-1], ends[1:]])


def fit_reach(rollouts: Sequence[Rollout], button: int) -> Reach | None:
    """Return the reach by which the presses that landed on a stretch are those that scored."""
    presses = [press for rollout in rollouts for press in _presses(rollout, button)]
    has_hit, seconds = (
        np.array([each.has_hit for each in presses]),
        np.array([each.seconds for each in presses]),
    )
    if min(has_hit.sum(), len(presses) - has_hit.sum()) < _LEAST_HITS:
        return None
    rows, columns = presses[0].picture.shape[:2]
    speeds = np.geomspace(columns / 20, columns * 3, _SPEEDS_TRIED)
    offsets = columns * _MOST_OFFSET_SHARE * np.linspace(-1, 1, _OFFSETS_TRIED)
    reached = speeds[:, None, None, None] * seconds + offsets[:, None, None]
    best, reach = _LEAST_AGREEMENT, None
    for row in np.linspace(0, rows - 1, _ROWS_TRIED).astype(int).tolist():
        near, far = np.array([stretches(each.picture, row, each.origin) for each in presses]).T
        on_each = (near <= reached) & (reached <= far)
        # Only one of the first two stretches may count, or every other one, as with platforms and gaps.
        on_any = [on_each[..., first::2, :].any(axis=-2) for first in (0, 1)]
        lands = np.stack([on_each[..., 0, :], on_each[..., 1, :], *on_any], axis=-2)
        agreements = 2 * (lands & has_hit).sum(axis=-1) / (lands.sum(axis=-1) + has_hit.sum())
        if agreements.max() > best:
            best, option = agreements.max(), int(agreements.max(axis=(0, 1)).argmax())
            # Many reaches agree equally well, and the true one lies amid them.
            speed, offset = np.nonzero(agreements[..., option] == best)
            reach = Reach(
                row=row,
                stretch=option % 2,
                speed=float(speeds[speed].mean()),
                offset=float(offsets[offset].mean()),
            )
    return reach


def _presses(rollout: Rollout, button: int) -> Iterator[_Press]:
    changes = np.diff(rollout.held[:, button].view(np.int8), prepend=0)
    downs, ups = np.flatnonzero(changes > 0).tolist(), np.flatnonzero(changes < 0).tolist()
    for down, up, following in zip(downs, ups, [*downs[1:], len(rollout)], strict=False):
        origin = origin_of(rollout.pictures[down], rollout.pictures[up])
        has_hit = bool(rollout.rewards[up:following].sum() > 0)
        is_decided = has_hit or following < len(rollout) or rollout.terminated
        if origin is not None and is_decided:
            yield _Press(
                rollout.pictures[down], origin, float(rollout.times[up] - rollout.times[down]), has_hit
            )
