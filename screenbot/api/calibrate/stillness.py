"""Endings in which a game merely stops."""

from collections.abc import Sequence

import numpy as np

from screenbot.api.calibrate.footage import Clip

STEP = 4
_LEAST_SECONDS = 1


def stops_at(clip: Clip, ending: int, playing: Sequence[int]) -> bool:
    """Whether the game stands still at an ending, and at no frame of play."""
    return _stands_still(clip, ending) and not any(_stands_still(clip, i) for i in playing)


def _stands_still(clip: Clip, index: int) -> bool:
    frame, times = clip[index][::STEP, ::STEP], clip.footage.times
    nearby = clip.footage.near(index, 2 * _LEAST_SECONDS, 2 * _LEAST_SECONDS)
    same = [times[i] for i in nearby if np.array_equal(clip[i][::STEP, ::STEP], frame)]
    return same[-1] - same[0] >= _LEAST_SECONDS
