"""Searches for a game that scores, where random play is lost before its first point."""

import itertools
import random
import time
from collections.abc import Sequence

from screenbot.calibrate.explore.explorer import Explorer, Reach, Script, idle, ticks
from screenbot.calibrate.explore.inputs import RandomInput
from screenbot.calibrate.readouts import Readout
from screenbot.calibrate.signs import Sign

_MOST_TRIES = 80
_PLAIN_TRIES = 5
_FURTHER_SECONDS = 6
_LOOK_TICKS = 3


def longest_game(
    explorer: Explorer,
    reach: Reach,
    inputs: RandomInput,
    endings: Sequence[Sign],
    score: Readout | None,
    give_up_at: float,
) -> Script:
    """Replay the longest game with other input before its ending, until one scores or lasts far longer."""
    chance, best, usual_length = random.Random(0), idle(0.1), 0
    for number in range(_MOST_TRIES):
        kept = best[: max(1, len(best) - chance.randint(ticks(0.5), ticks(3.5)))]
        further = tuple(
            itertools.islice(inputs.everything(number, chance.randint(1, 4)), ticks(_FURTHER_SECONDS))
        )
        explorer.following(reach, kept)()
        points = length = 0
        for length in range(_LOOK_TICKS, len(further), _LOOK_TICKS):
            explorer.hold(*further[length - _LOOK_TICKS : length - 1])
            picture = explorer.look(further[length - 1])
            has_ended = explorer.page_ended or any(sign.is_on(picture) for sign in endings)
            if len(kept) + length > ticks(1) and has_ended:
                break
            points += bool(score and (score.read(picture) or 0) > score.first)
        if points > 1:
            return kept + further[:length]
        best = max(kept + further[:length], best, key=len)
        usual_length = len(best) if number < _PLAIN_TRIES else usual_length
        if time.monotonic() > give_up_at or len(best) > usual_length + ticks(_FURTHER_SECONDS):
            break
    return best
