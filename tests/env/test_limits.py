import pytest

from screenbot.env.episode import Limits


@pytest.mark.parametrize(
    ("when", "last_progress", "cut_off"),
    [(3, 1, False), (4, 1, True), (57, 50, False), (58, 50, True), (100, 100, True)],
)
def test_a_stall_is_borne_longer_the_later_it_comes(when, last_progress, cut_off):
    assert Limits(seconds=100, stall_seconds=2.5).cut_off(when, last_progress) == cut_off


def test_without_limits_nothing_is_cut_off():
    assert not Limits().cut_off(1e6, 0)
