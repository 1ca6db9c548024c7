import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import screenbot
from screenbot.spec.geometry import Area, View
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.steps import Seat
from screenbot.stages.recorded import RecordedStage
from screenbot.stages.seated import SeatedStage
from screenbot.store.games import load_game

GAME = load_game("pong")
PICTURE = np.random.default_rng(0).integers(0, 256, (600, 400, 3), np.uint8)
TURNS = {"none": (), "horizontal": (1,), "vertical": (0,), "both": (0, 1)}
PLACES, SIDES, STEPS = st.integers(0, 300), st.integers(1, 100), st.integers(1, 7)


@given(st.sampled_from(list(TURNS)), st.builds(Area, PLACES, PLACES, SIDES, SIDES, STEPS, STEPS))
def test_a_seat_sees_just_what_it_would_in_the_turned_picture(flip, area):
    def stage(picture):
        return RecordedStage([(0, picture)], View(0, 0, 1, (400, 600)))

    seated = SeatedStage(stage(PICTURE), GAME.page, Seat(flip=flip, buttons={}))
    turned = stage(np.flip(PICTURE, TURNS[flip]).copy())
    assert np.array_equal(*(each.step(NO_INPUT, 1, [area]).pixels[area] for each in (seated, turned)))


@pytest.mark.parametrize("seat", [None, "top"])
@pytest.mark.browser
def test_pongs_champion_returns_the_ball_from_either_seat(seat):
    (result,) = screenbot.play("pong", stage="stepped", seat=seat, seconds=12)
    assert result.measures["returns"] >= 1
    assert result.measures["conceded"] == 0
