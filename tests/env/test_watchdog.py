from types import SimpleNamespace

import pytest

from screenbot.env.watchdog import Watchdog
from screenbot.spec.errors import StageLostError
from screenbot.spec.geometry import View
from screenbot.spec.protocols import Frame


def unrecognised_after(every, recognised):
    """Return whether the game counts as unrecognised after each reading of the phase."""
    stage = SimpleNamespace(view=View(0, 0, 1, (600, 150)), find=lambda: False)
    watchdog, flags = Watchdog(stage, None, (), Frame(0, {})), []
    for number, each in enumerate(recognised, start=1):
        watchdog.check_phase(number * every, each)
        flags.append(watchdog.game_unrecognised)
    return flags


@pytest.mark.parametrize("every", [0.03, 0.6, 3, 20])
def test_one_frame_of_a_fade_holds_no_key_back_however_seldom_the_phase_is_read(every):
    assert not any(unrecognised_after(every, [True, False, True, False, True]))


def test_keys_are_held_back_while_the_game_stays_out_of_sight():
    assert unrecognised_after(0.3, [True, False, False, False, True]) == [False, False, False, True, False]


def test_a_game_that_stays_out_of_sight_for_ten_seconds_is_lost():
    assert unrecognised_after(1, [False] * 11)[-1]
    with pytest.raises(StageLostError, match="vanished"):
        unrecognised_after(1, [False] * 12)
