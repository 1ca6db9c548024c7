"""Finds the button that pushes a turning ship along its heading."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from screenbot.spec.objects import GunSpec, ThrustSpec
from screenbot.world.objects.watching import Path

_SPAN = 6
"""A change of velocity is measured between the so many steps before a moment and those after it."""
_LEAST_WINDOWS = 12
_LEAST_SPEED = 0.5
_LEAST_HELD_SHARE = 0.6
# The button must change the velocity this many times more than it changes by itself.
_LEAST_EFFECT = 2.5


def fit_thrust(paths: Sequence[Path], actions: Sequence[str], gun: GunSpec) -> ThrustSpec | None:
    """Only the size of each change is used, as the heading is known only where the ship shoots."""
    paths = [each for each in paths if len(each.places) > 2 * _SPAN]
    if not paths:
        return None
    moves = [(each.places[_SPAN:] - each.places[:-_SPAN]) / _SPAN for each in paths]
    before, after = np.vstack([each[:-_SPAN] for each in moves]), np.vstack([each[_SPAN:] for each in moves])
    # A push counts most in the middle of a window, where it is in all of the later velocity and none before.
    weights = np.bartlett(2 * _SPAN + 1)[:-1] / _SPAN
    held = np.vstack([sliding_window_view(each.held[:-1], 2 * _SPAN, axis=0) @ weights for each in paths])
    speeds, later_speeds = np.hypot(*before.T), np.hypot(*after.T)
    for button, name in enumerate(actions):
        is_coasting = (held[:, button] == 0) & (speeds > _LEAST_SPEED) & ~np.isnan(later_speeds)
        is_pushed = (held[:, button] >= _LEAST_HELD_SHARE) & ~np.isnan(speeds + later_speeds)
        if name in (gun.button, *gun.turns) or min(is_coasting.sum(), is_pushed.sum()) < _LEAST_WINDOWS:
            continue
        kept_share = min(float(np.median(later_speeds[is_coasting] / speeds[is_coasting])), 1)
        changes = np.hypot(*(after - kept_share * before).T)
        if np.median(changes[is_pushed]) >= _LEAST_EFFECT * np.median(changes[is_coasting]):
            push = float(np.median(changes[is_pushed] / held[is_pushed, button])) / _SPAN
            return ThrustSpec(button=name, push=push, inertia=kept_share ** (1 / _SPAN))
    return None
