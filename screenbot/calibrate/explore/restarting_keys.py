"""Tests a key that restarts a lost game: whether it is a control, and how to keep it from repeating."""

from collections.abc import Iterator, Mapping, Sequence

from screenbot.calibrate.explore.controls import UNUSED_KEY, effect_among
from screenbot.calibrate.explore.explorer import Explorer, Reach, idle, tap, ticks
from screenbot.calibrate.signs import Sign
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.vision.images import grey

_SPARE_KEYS = ("j", "u", UNUSED_KEY)
_LOOKS = range(1, 30, 2)


def acts_in_play(
    explorer: Explorer, starts: Mapping[int, Reach], key: str, known: Sequence[str], endings: Sequence[Sign]
) -> bool:
    """Return whether a key has an effect before any ending shows, alone or between `known` keys.

    `starts` has the start of a game for each of some seeds.
    """
    script = ((InputState.holding(key),) * 2 + idle(0.4)) * 5

    def moments() -> Iterator[Reach | None]:
        for seed, reach in starts.items():
            yield effect_among(explorer, reach, key, known, seed)
            if (tick := explorer.first_effect(reach, script, _LOOKS)) is not None:
                yield explorer.following(reach, (NO_INPUT,) * tick)

    pictures = (grey(explorer.watch(moment, (), (0,))[0]) for moment in moments() if moment)
    return any(not any(sign.is_on(picture) for sign in endings) for picture in pictures)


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
