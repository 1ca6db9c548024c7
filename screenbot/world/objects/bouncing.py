"""Finds out whether the player falls, and bounces up from some kinds of object, as from platforms."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from screenbot.spec.objects import BounceSpec
from screenbot.vision.palette import Floats
from screenbot.world.objects.watching import Watched

_SPAN = 3
_LEAST_SPEED = 0.7
_LEAST_BOUNCES, _LEAST_SHARE = 6, 0.4
_LEAST_GRAVITY = 0.02
_USUAL_JUMP_QUANTILE = 0.6


def fit_bounce(
    episodes: Sequence[Watched], known_kinds: int, size: tuple[float, float], seconds: float
) -> BounceSpec | None:
    """Heights are taken against the objects, as the view may scroll to follow the player."""
    accelerations, kinds, bounces = list[float](), Counter[int](), 0
    jumps: list[Floats] = []
    for episode in episodes:
        places, times = episode.player_places, episode.rollout.times / seconds
        heights = places[:, 1] - np.cumsum([each.scroll for each in episode.sights])
        speeds = (heights[_SPAN:] - heights[:-_SPAN]) / (times[_SPAN:] - times[:-_SPAN])
        before, after = speeds[:-_SPAN], speeds[_SPAN:]
        changes = (after - before) / (times[2 * _SPAN :] - times[: -2 * _SPAN]) * 2
        accelerations += changes[(before > 0) & (after > 0)].tolist()
        is_bounce = (before > _LEAST_SPEED) & (after < -_LEAST_SPEED)
        for step in (_SPAN + np.flatnonzero(np.diff(is_bounce.view(np.int8), prepend=0) > 0)).tolist():
            # The platform is seen best just before the player covers it.
            objects = episode.sights[step - _SPAN + 1].objects
            offsets = objects.places - places[step] - (0, size[1] / 2)
            is_under = (abs(offsets) <= objects.sizes / 2 + np.multiply(size, (0.7, 1))).all(axis=1)
            kinds.update(set(objects.kinds[is_under].tolist()))
            bounces += 1
            jumps += _jump(heights[step : episode.living_steps])
    gravity = float(np.median(accelerations or [0]))
    if gravity < _LEAST_GRAVITY or kinds.total() < max(_LEAST_BOUNCES, _LEAST_SHARE * bounces):
        return None
    # A view that scrolls only near its top makes low jumps shorter, and a spring makes a few far higher.
    jumps.sort(key=lambda each: each[0])
    usual = jumps[int(_USUAL_JUMP_QUANTILE * len(jumps))] if jumps else np.zeros(0)
    return BounceSpec(
        gravity=gravity,
        kinds=tuple(sorted(kind for kind, count in kinds.items() if count > 1 and kind < known_kinds)),
        rises=tuple(usual.astype(float).round(1).tolist()),
    )


def _jump(heights: Floats) -> list[Floats]:
    """Take the heights from just before a bounce, and return what is left of the rise at each step."""
    if len(heights) <= _SPAN or np.isnan(heights[:_SPAN]).any():
        return []
    rising = heights[heights[:_SPAN].argmax() :]
    is_past_top = ~(rising <= np.minimum.accumulate(rising) + _SPAN * _LEAST_SPEED)
    if not is_past_top.any() or np.isnan(rising[is_past_top.argmax()]):
        return []
    top = int(rising[: is_past_top.argmax()].argmin())
    return [rising[: top + 1] - rising[top]]
