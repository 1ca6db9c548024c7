"""The table of crash probabilities is compared with exhaustive search."""

import functools
import random

import numpy as np
import pytest

from screenbot.policies.flappy_planner.hazard import Hazard
from screenbot.policies.flappy_planner.problem import Gap, State
from screenbot.store.games import load_game

MODEL = load_game("flappy").calibration.planner
CRASH_CHANCES = {0: 0.2, 1: 0.02, 2: 0.002}


def gap(left, top):
    return Gap(left, top, left + 52, top + 100)


def chances(state):
    return Hazard(MODEL, MODEL.physics, press_frames=2).chances(state)


def exhaustive_chances(state):
    def flight(start, height, speed):
        """Yield each frame and height of a flight, with the probability of a crash by then."""
        above = below = 999
        for frame in range(start, start + 42):
            beside = [each for each in state.gaps if each.left - 17 <= 74 + 4 * frame <= each.right + 17]
            above = min(above, height - 12 - max((each.top for each in beside), default=0))
            below = min(below, min((each.bottom for each in beside), default=404) - 12 - height)
            yield (
                frame,
                height,
                1 if min(above, below) < 0 else CRASH_CHANCES.get(above, 0) + CRASH_CHANCES.get(below, 0),
            )
            speed = min(speed + 1, 10)
            height += speed

    def by_frame_meant(way):
        kicks = [
            min(crash + after_kick(frame, height), 1) if crash < 1 else 1 for frame, height, crash in way
        ]
        return [np.dot([0.02, 0.96, 0.02], kicks[at : at + 3]) for at in range(len(kicks) - 2)]

    @functools.cache
    def after_kick(frame, height):
        if 74 + 4 * frame >= max(state.gaps).right + 17:
            return 0
        return min(by_frame_meant(list(flight(frame, height, -10))[1:]))

    now, *later = by_frame_meant(flight(-1, state.height - state.speed, state.speed - 1))
    return min(later), now


@pytest.mark.parametrize("seed", range(4))
def test_the_table_agrees_with_exhaustive_search(seed):
    rng = random.Random(seed)
    gaps = [gap(43, 90), gap(187, rng.randint(200, 221))]
    state = State(rng.randint(140, 165), rng.randint(-2, 6), gaps)
    assert chances(state) == pytest.approx(exhaustive_chances(state), abs=1e-3)


def test_the_last_frame_for_a_kick_is_known():
    gliding, kicking = chances(State(260, 10, [gap(60, 180)]))
    assert kicking == pytest.approx(0.02, abs=0.001)
    assert gliding > 0.9


def test_the_table_serves_until_another_gap_comes_into_sight():
    hazard = Hazard(MODEL, MODEL.physics, press_frames=2)
    for left in range(200, 40, -4):
        state = State(150, 5, [gap(each, top) for each, top in [(left, 90), (left + 144, 215)] if each < 284])
        assert hazard.chances(state) == pytest.approx(chances(state))


def test_with_no_gap_in_sight_there_is_no_hazard():
    assert chances(State(200, 0, [])) == chances(State(200, 0, [gap(5000, 90)])) == (0, 0)
