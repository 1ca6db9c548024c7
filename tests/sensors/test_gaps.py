"""The gaps sensor, on drawn walls: filled for Flappy, and in outline for the games by others."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.sensors.reader import Reader
from screenbot.spec.geometry import View
from screenbot.spec.inputs import NO_INPUT
from screenbot.stages.recorded import RecordedStage
from screenbot.store.games import load_game

GAMES = {name: load_game(name) for name in ("flappy", "flappybird", "floppybird")}
OUTLINE = (84, 56, 71)


def scene(name, walls, bird_y=None):
    width, height = GAMES[name].calibration.size
    picture = np.full((height, width, 3), (78, 192, 202), np.uint8)

    def box(left, top, right, bottom):
        if name == "flappy":
            cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), (69, 176, 124), -1)
        else:
            cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), OUTLINE, -1)
            cv2.rectangle(picture, (left + 2, top + 2), (right - 3, bottom - 3), (180, 212, 104), -1)

    inset = 0 if name == "flappy" else 2
    for left, top in walls:
        box(left + inset, -5, left + 52 - inset, top - 20)
        box(left + inset, top + 120, left + 52 - inset, 425)
        box(left, top - 24, left + 52, top)
        box(left, top + 100, left + 52, top + 124)
    if bird_y:
        colour, thickness = ((255, 194, 58), -1) if name == "flappy" else (OUTLINE, 2)
        cv2.ellipse(picture, (75, bird_y), (16, 11), 20, 0, 360, colour, thickness)
    return picture


def readings(name, pictures):
    reader = Reader(GAMES[name])
    plan = reader.plan(["gaps.y", "bird.y"])
    timed = [(n / 30, picture) for n, picture in enumerate(pictures)]
    stage = RecordedStage(timed, View(0, 0, 1, GAMES[name].calibration.size))
    return [reader.read(stage.step(NO_INPUT, 0, plan.areas), plan).values for _ in timed]


@pytest.mark.parametrize("name", GAMES)
@given(left=st.integers(12, 85), top=st.integers(80, 221), next_top=st.integers(80, 221))
def test_every_visible_gap_and_the_bird_between_the_walls_are_found(name, left, top, next_top):
    (values,) = readings(name, [scene(name, [(left, top), (left + 144, next_top)], top + 50)])
    assert values["gaps.number"] == 2
    assert values["bird.y"] == pytest.approx(top + 50, abs=1.5)
    assert (values["gaps.left"], values["gaps.right"]) == pytest.approx((left, left + 52), abs=2)
    assert (values["gaps.top"], values["gaps.bottom"]) == (top, top + 100)
    assert (values["gaps.top_2"], values["gaps.bottom_2"]) == (next_top, next_top + 100)


@pytest.mark.parametrize("name", GAMES)
def test_each_wall_is_counted_once_though_a_frame_is_blank(name):
    pictures = [scene(name, [(x, 100), (x + 180, 200)], 150) for x in range(200, -240, -8)]
    pictures[25] = scene(name, [])
    counts = [values["gaps.passed"] for values in readings(name, pictures)]
    assert counts == sorted(counts)
    assert (counts[0], counts[-1]) == (0, 2)


@pytest.mark.parametrize("name", GAMES)
def test_an_empty_sky_has_no_gap_and_no_bird(name):
    (values,) = readings(name, [scene(name, [])])
    assert values == {"bird.number": 0, "gaps.number": 0, "gaps.passed": 0}
