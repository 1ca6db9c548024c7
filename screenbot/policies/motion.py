"""The model of the player's motion: along each axis, its next move is linear in its state.

The coefficients depend on the latest choices, so that a key can push it, stop it or make it jump.
"""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from screenbot.spec.scene import MOTION_STATE_TERMS
from screenbot.vision.palette import Floats

Choices = NDArray[np.intp]

MOVES = MOTION_STATE_TERMS - 3
"""How many of the latest moves count."""
EARLIER_CHOICES = 4
_RESTING_DISTANCE = 2


def choice_of(held: Collection[str], choices: Sequence[tuple[str, ...]]) -> int:
    """Return the index of the model's choice that these buttons make, whatever else they hold."""
    return max((n for n, buttons in enumerate(choices) if all(each in held for each in buttons)), default=0)


def choice_terms(taken: Choices, count: int) -> Floats:
    """Describe the choices up to each step, along the last axis. The first `EARLIER_CHOICES` get no terms."""
    held = sliding_window_view(taken[..., None] == np.arange(1, count), EARLIER_CHOICES + 1, axis=-2)
    now, before, earlier, earliest = (held[..., -n] for n in (1, 2, 3, 4))
    is_repeating = now & before & earlier & earliest & held[..., 0]
    pressed = now > before, before > earlier, earlier > earliest
    always = np.ones((*now.shape[:-1], 1), np.bool_)
    return np.concatenate([always, now, before, *pressed, is_repeating], axis=-1, dtype=np.float32)


def set_place_terms(state: Floats, places: Floats, low: Floats, high: Floats) -> None:
    """Fill in the terms after the moves: nearness to each end of the range, as to a floor, and a constant."""
    state[MOVES] = np.maximum(1 - abs(places - low) / _RESTING_DISTANCE, 0)
    state[MOVES + 1] = np.maximum(1 - abs(places - high) / _RESTING_DISTANCE, 0)
    state[MOVES + 2] = 1
