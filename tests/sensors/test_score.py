import pytest

from screenbot.sensors.score import ScoreTracker

UNCLEAR = "unclear"


def track(playing, ending=(), phase="over"):
    """Feed readings a quarter of a second apart, and return the running scores and the final one."""
    tracker, running = ScoreTracker(), []
    readings = [(each, "playing") for each in playing] + [(each, phase) for each in ending]
    for index, (value, shown) in enumerate(readings):
        tracker.add(index / 4, None if value == UNCLEAR else value, shown, unclear=value == UNCLEAR)
        running.append(tracker.running)
    return running, tracker.final()


@pytest.mark.parametrize("misread", [8808, 11, 1, 0])
def test_one_misread_frame_never_reaches_the_running_score(misread):
    assert track([10, 10, 10, misread, 10, 10]) == ([0, 10, 10, 10, 10, 10], 10)


def test_a_score_that_changes_at_every_reading_is_followed_one_reading_late():
    assert track([0, 7, 15, 24, 30]) == ([0, 0, 7, 15, 24], 30)


FINALS = {
    "a bonus at the ending": ([0, 0, 0], [840, 840], 840),
    "a score that falls": ([0, 0.8, 1.9, 1.6], [1.2, 1.2], 1.2),
    "a fall to zero in play": ([0, 0.3, 0.6], [0, 0], 0),
    "a fall below zero": ([0, 0.3, 0.1], [-0.9, -0.9], -0.9),
    "a blink at the limit": ([80, 90, 100, None], [], 100),
    "hidden by the ending": ([0, 5, 10, 15, None], [None, None], 15),
    "reset by the ending": ([0, 5, 10, 15], [0, 0], 15),
    "reset before the ending is recognised": ([0, 5, 10, 15, 0, 0, 0], [0, 0], 15),
    "unreadable for long": ([882, 945, 945, *[None] * 5], [None, None], None),
    "unreadable in the ending": ([882, 945, 945], [UNCLEAR, UNCLEAR], None),
    "another number in its place": ([0, 20, 40, 40], [1, 1], None),
    "a misread last frame": ([0, 5, 10, 8808], [], None),
    "a misread last frame of the ending": ([0, 5, 10], [10, 8808], None),
    "never read": ([None, None], [None], None),
}


@pytest.mark.parametrize("case", FINALS)
def test_the_final_score_is_right_or_missing(case):
    playing, ending, final = FINALS[case]
    assert track(playing, ending)[1] == final


def test_a_start_screen_is_ignored():
    assert track([0, 5, 5], [0, 0], phase="ready") == ([0, 0, 5, 5, 5], 5)


def test_a_moving_score_that_was_last_read_a_second_before_it_vanished_is_stale():
    tracker = ScoreTracker()
    for second, value in enumerate([72, 82, 92, None]):
        tracker.add(second, value, "playing")
    assert not tracker.settled
    tracker.add(3.25, 100, "playing")
    assert tracker.final() == 100
