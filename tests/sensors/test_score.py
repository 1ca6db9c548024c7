import itertools
from random import Random

import pytest

from screenbot.sensors.score import ScoreFilter


def candidates(reading):
    return reading if isinstance(reading, dict) else {} if reading is None else {reading: 1}


def track(playing, ending=(), phase="over", seconds=0.25):
    """Feed evenly spaced readings, and return the running scores and the final one."""
    score, running = ScoreFilter(), []
    readings = [(each, "playing") for each in playing] + [(each, phase) for each in ending]
    for index, (reading, shown) in enumerate(readings):
        score.add(index * seconds, candidates(reading), shown)
        running.append(score.running)
    return running, score.final()


def read_to_the_end(shown_at, stop, phase):
    """Play until `stop`, read on for as long as the filter asks, and return the final score and its time."""
    score = ScoreFilter()
    for look in range(16 * 60):
        time = look / 16
        score.add(time, candidates(shown_at(time)), phase if time >= stop else "playing")
        if time >= stop and not score.wants_more(time, stop):
            break
    return score.final(), time


@pytest.mark.parametrize("misread", [8808, 11, 1, 0])
def test_one_misread_frame_never_reaches_the_running_score(misread):
    assert track([10, 10, 10, misread, 10, 10]) == ([0, 10, 10, 10, 10, 10], 10)


@pytest.mark.parametrize("misread", [126, 260, 12601])
def test_a_digit_that_something_passing_hides_or_adds_never_reaches_it(misread):
    running, final = track([1250, 1250, 1260, 1260, *[misread] * 6, 1260, 1260], seconds=1 / 15)
    assert (set(running), final) == ({0, 1250, 1260}, 1260)


def test_a_score_that_changes_at_every_reading_is_followed_one_reading_late():
    assert track([0, 7, 15, 24, 30]) == ([0, 0, 7, 15, 24], 30)


def test_a_doubtful_reading_counts_if_its_only_rival_would_be_a_surprise():
    assert track([50, 50, 51, 52, {53: 0.7, 83: 0.3}, 54])[0][-1] == 53
    assert track([50, 50, 51, 52, {53: 0.7, 55: 0.3}, 56])[0][-1] == 52


def test_of_several_surprises_a_far_smaller_one_counts_if_the_recogniser_prefers_it():
    faint = {340: 0.52, 940: 0.32, 840: 0.16}
    assert track([0, 0, 60, 60, 100, 100, faint, faint, None, faint], [faint, faint])[1] == 340
    smaller_is_second = {940: 0.52, 340: 0.48}
    assert track([0, 0, 60, 60, 100, 100, *[smaller_is_second] * 5], [smaller_is_second])[1] is None


FINALS = {
    "a bonus at the ending": ([0, 0, 0], [840, 840], 840),
    "shots in flight after the ending": ([0, 20, 20, 40, 40, 40], [40, 40, 100, 100, 120, 120], 40),
    "a point that is drawn with the ending": ([0, 20, 20, 40, 40, 40], [60, 60, 60], 60),
    "a bonus that comes late and at once": ([0, 20, 20, 40, 40, 40], [40, 40, 1040, 1040], 1040),
    "a score that falls": ([0, 0.8, 1.9, 1.6], [1.2, 1.2], 1.2),
    "a fall to zero in play": ([0, 0.3, 0.6], [0, 0], 0),
    "a fall below zero": ([0, 0.3, 0.1], [-0.9, -0.9], -0.9),
    "a penalty down to zero": ([0, 10, 10, *[0] * 4, 10, 20, 30], [30, 30], 30),
    "a penalty that stays at zero": ([0, 10, 10, *[0] * 8], [0, 0], 0),
    "whole numbers below zero": ([0, 5, 5, -10, -10, -10, -25], [-25, -25], -25),
    "a counter that wraps": ([8400, 8925, 9450, 9975, 500, 1025], [1550, 1550], 11_550),
    "a counter that wraps through zero": ([970, 980, 990, 0, 10, 20], [20, 20], 1020),
    "a hidden first digit is no wrap": ([9900, 9940, 9980, 80, 80, *[9990] * 4], [9990], 9990),
    "hidden by the ending": ([0, 5, 10, 15, None], [None, None], 15),
    "reset by the ending": ([0, 5, 10, 15], [0, 0], 15),
    "reset to a first value above zero": ([30, 35, 40, 45], [30, 30], 45),
    "reset before the ending is recognised": ([0, 5, 10, 15, 0, 0, 0], [0, 0], 15),
    "unreadable for long": ([882, 945, 945, *[None] * 5], [None, None], None),
    "likely another value in the ending": ([882, 945, 945], [{995: 0.6}] * 2, None),
    "half covered by a wipe": ([882, 945, 945], [{45: 0.6}, None], 945),
    "likely the same in the ending": ([882, 945, 945], [{945: 0.6}] * 2, 945),
    "another number in its place": ([0, 20, 40, 40], [1, 1], None),
    "something frozen beside it": ([100, 110, 120, 120], [1201] * 4, None),
    "lost from sight while it counts up": ([0, 10, 20, 20], [40, 60, 80, None], None),
    "a misread frame just before the ending": ([0, 140, 320, 320, 920], [320, 320], 320),
    "a misread last frame": ([0, 5, 10, 8808], [], None),
    "a misread last frame of the ending": ([0, 5, 10], [10, 8808], None),
    "never read": ([None, None], [None], None),
}


@pytest.mark.parametrize("case", FINALS)
def test_the_final_score_is_right_or_missing(case):
    playing, ending, final = FINALS[case]
    assert track(playing, ending)[1] == final


@pytest.mark.parametrize(("hides_seconds", "final"), [(0, None), (2, 7)])
def test_a_score_that_goes_before_its_ending_stands_only_in_a_game_that_is_known_to_hide_it(
    hides_seconds, final
):
    score = ScoreFilter(hides_seconds)
    for look, reading in enumerate([7] * 8 + [None] * 6):
        score.add(look / 4, candidates(reading), "over" if look == 13 else "playing")
    assert score.final() == final


@pytest.mark.parametrize(("shown", "is_new"), [(0, True), (1, True), (3, False), (12, False), (22, False)])
def test_a_new_game_is_known_by_its_first_steps_unless_a_digit_may_be_hidden(shown, is_new):
    score = ScoreFilter()
    for look, value in enumerate([*range(24), 23]):
        score.add(look / 10, {value: 1}, "playing")
    assert score.has_begun_again(shown) == is_new


@pytest.mark.parametrize(("looks", "is_new"), [(3, False), (8, True)])
def test_a_return_to_0_is_no_new_game_if_the_only_rise_was_as_brief_as_something_passing(looks, is_new):
    score = ScoreFilter()
    for look, value in enumerate([0] * 5 + [8] * looks + [0]):
        score.add(look / 10, {value: 1}, "playing")
    assert score.has_begun_again(0) == is_new


def test_a_start_screen_is_ignored():
    assert track([0, 5, 5], [0, 0], phase="ready") == ([0, 0, 5, 5, 5], 5)


def test_a_moving_score_that_was_last_read_a_second_before_it_vanished_is_stale():
    assert track([52, 62, 72, 82, 92], [None], seconds=1)[1] is None


@pytest.mark.parametrize(("delay", "length"), [(0, 1), (0.8, 1), (0.3, 8)])
@pytest.mark.parametrize(("first", "last"), [(360, 860), (0, 360)])
def test_an_ending_is_read_until_its_tally_has_settled(delay, length, first, last):
    def shown_at(time):
        share = min(1, max(0, (time - 6 - delay) / length))
        return 15 * int(4 * time) if time < 6 else round(first + (last - first) * share)

    assert read_to_the_end(shown_at, 6, "over")[0] == last


def as_dino_shows(time):
    """Return a distance of 16 a second, which stands and blinks for two seconds at each hundred."""
    distance = int(16 * time)
    held_for = distance % 100 / 16
    if distance < 100 or held_for >= 2:
        return distance
    return None if held_for % 0.5 < 0.25 else distance - distance % 100


@pytest.mark.parametrize("stop", [quarter / 4 for quarter in range(72, 88)])
def test_a_limit_during_a_blink_gives_the_true_distance(stop):
    final, time = read_to_the_end(as_dino_shows, stop, "playing")
    assert final == int(16 * time)
    assert time - stop < 2.3


def test_stray_misreadings_and_gaps_never_make_a_final_score_wrong():
    finals = []
    for seed in range(300):
        chance = Random(seed)
        gains = (chance.choice((0, 0, 0, 0, 0, 10, 50)) for _ in range(chance.randint(20, 200)))
        scores = list(itertools.accumulate(gains, initial=0))
        faults = (None, None, lambda n: n // 10, lambda n: 10 * n + 1, lambda n: n + 300)
        readings = [*scores, *[scores[-1]] * 15]
        for index in range(chance.randrange(9), len(readings), chance.randint(3, 20)):
            fault = chance.choice(faults)
            readings[index] = fault and fault(readings[index])
        final = track(readings[: len(scores)], readings[len(scores) :], seconds=1 / 15)[1]
        finals.append(final)
        assert final in (scores[-1], None), seed
    assert finals.count(None) < len(finals) / 8
