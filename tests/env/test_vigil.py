from types import SimpleNamespace

import pytest

from screenbot.env.watchdog import Watchdog
from screenbot.spec.errors import StageLostError
from screenbot.spec.geometry import View
from screenbot.spec.protocols import Frame


def blindness(every, recognised):
    """After each of a row of looks at the phase."""
    stage = SimpleNamespace(view=View(0, 0, 1, (600, 150)), find=lambda: False)
    vigil, blind = Watchdog(stage, None, (), Frame(0, {})), []
    for number, each in enumerate(recognised, start=1):
        vigil.see_phase(number * every, each)
        blind.append(vigil.blind)
    return blind


@pytest.mark.parametrize("every", [0.03, 0.6, 3, 20])
def test_one_look_into_a_fade_holds_no_key_back_however_seldom_the_phase_is_read(every):
    assert not any(blindness(every, [True, False, True, False, True]))


def test_keys_are_held_back_while_the_game_stays_out_of_sight():
    assert blindness(0.3, [True, False, False, False, True]) == [False, False, False, True, False]


def test_a_game_that_stays_out_of_sight_for_ten_seconds_is_lost():
    assert blindness(1, [False] * 11)[-1]
    with pytest.raises(StageLostError, match="vanished"):
        blindness(1, [False] * 12)
