"""Tests a key that restarts a lost game: whether it is a control, and how to keep it from repeating."""

from collections.abc import Sequence

from screenbot.calibrate.explore.controls import UNUSED_KEY
from screenbot.calibrate.explore.explorer import Explorer, Reach, idle, tap, ticks
from screenbot.calibrate.signs import Sign
from screenbot.spec.inputs import InputState
from screenbot.vision.images import grey

_SPARE_KEYS = ("j", "u", UNUSED_KEY)
_LOOKS = range(1, 30, 2)


def acts_in_play(explorer: Explorer, reaches: Sequence[Reach], key: str, endings: Sequence[Sign]) -> bool:
    """Return whether a key has an effect before any ending shows."""
    script = ((InputState.holding(key),) * 2 + idle(0.4)) * 5
    for reach in reaches:
        if (tick := explorer.first_effect(reach, script, _LOOKS)) is not None:
            (without,) = explorer.watch(reach, (), (tick,))
            if not any(sign.is_on(grey(without)) for sign in endings):
                return True
    return False


def spare_key(explorer: Explorer, reach: Reach, restarting: Sequence[str]) -> str | None:
    """Return a key with no effect, a tap of which ends the repeats of the restarting keys, if play allows."""
    spare = next((key for key in _SPARE_KEYS if explorer.first_effect(reach, tap(key), (3,)) is None), None)
    return None if spare and any(_needs_repeats(explorer, reach, key, spare) for key in restarting) else spare


def _needs_repeats(explorer: Explorer, reach: Reach, key: str, spare: str) -> bool:
    """Return whether holding a key goes on acting only by its repeats, as with some games' rapid fire."""
    repeating = (InputState.holding(key),) * ticks(2)
    steady = (repeating[0], InputState.holding(key, spare), *repeating[2:])
    acts = [
        explorer.first_effect(reach, each, (9, 14, 19), steady[:5]) is not None
        for each in (repeating, steady)
    ]
    return acts == [True, False]
