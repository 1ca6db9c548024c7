import cmath
import math

import cv2
import numpy as np
import pytest

from screenbot.sensors.reader import Reader
from screenbot.spec.protocols import Frame
from screenbot.store.games import load_game

GAME = load_game("qwop")
FLOOR, HIP = 380, 300 + 200j
VEST, SKIN, SHOE = (150, 5, 35), (120, 70, 50), (170, 180, 190)
LEGS = (HIP + cmath.rect(88, 1.6), -90 + 130j + HIP), (HIP + cmath.rect(88, 0.3), 100 + 133j + HIP)


def drawn(angle=10, shoes=(0, 1), vest=True):
    """Draw a stick figure of the calibration's sizes in front of horizontal stripes."""
    picture = np.zeros((400, 640, 3), np.uint8)
    picture[:, :, 1] = np.arange(400)[:, None] // 2

    def line(start, end, colour, width):
        cv2.line(picture, *((round(p.real), round(p.imag)) for p in (start, end)), colour, width)

    for place, (knee, foot) in enumerate(LEGS):
        line(HIP, knee, SKIN, 16)
        line(knee, foot, SKIN, 16)
        if place in shoes:
            line(foot - 15, foot + 15, SHOE, 22)
    if vest:
        line(HIP, HIP + cmath.rect(100, math.radians(angle - 90)), VEST, 30)
    return picture


def read(reader, picture, time=0.0):
    plan = reader.plan(["pose.angle"])
    pixels = {
        a: picture[a.top : a.top + a.height : a.step_y, a.left : a.left + a.width : a.step_x].copy()
        for a in plan.areas
    }
    return reader.read(Frame(time, pixels), plan).values


@pytest.mark.parametrize("angle", [-50, 0, 25, 60])
def test_it_reads_the_torso_the_knees_and_the_feet(angle):
    values = read(Reader(GAME), drawn(angle))
    assert values["pose.angle"] == pytest.approx(angle, abs=3)
    assert values["pose.height"] == pytest.approx(180 + 50 * math.cos(math.radians(angle)), abs=4)
    for leg, joints in zip(("rear", "front"), LEGS, strict=True):
        for joint, point in zip(("knee", "foot"), joints, strict=True):
            seen = values[f"pose.{leg}_{joint}_x"], values[f"pose.{leg}_{joint}_height"]
            assert seen == pytest.approx(((point - HIP).real, FLOOR - point.imag), abs=10)


def test_a_hidden_part_keeps_its_position_for_a_while():
    reader = Reader(GAME)
    whole = read(reader, drawn())
    for hidden in (drawn(shoes=[1]), drawn(shoes=[]), drawn(vest=False)):
        assert read(reader, hidden, 0.5) == pytest.approx(whole, abs=7)
    assert read(reader, drawn(vest=False), 2) == {}


def test_nothing_is_carried_into_the_next_episode():
    reader = Reader(GAME)
    assert read(reader, drawn())
    reader.reset()
    assert read(reader, drawn(vest=False)) == {}
