"""Planning on a motion model that was fitted to random play, in a drawn game of gaps."""

import random

import numpy as np
import pytest

from screenbot.learning.rl.motion_fit import fit_motion
from screenbot.policies.path_planner import PathPlanner
from screenbot.spec.q_policy import Rule
from screenbot.vision.scene import SceneReader
from tests.scenes import SCENE, SIDE, picture

X, GAP, PERIOD = 10, 17, 45


def flight(choose, seed, steps):
    """Yield each scene with the buttons that were held on it, and whether the player touched a wall."""
    chance, reader = random.Random(seed), SceneReader(SCENE)
    tops = [chance.randrange(10, SIDE - GAP - 10) for _ in range(steps)]
    y, speed, held = 30.0, 0, frozenset()
    for step in range(steps):
        drawn, left, top = (
            picture((X, round(y))),
            SIDE - 5 - step % PERIOD * 55 // PERIOD,
            tops[step // PERIOD],
        )
        wall = np.zeros((SIDE, SIDE), np.bool_)
        wall[:top, left : left + 4] = wall[top + GAP :, left : left + 4] = True
        touched = drawn[wall].any()
        drawn[wall] = SCENE.palette[2]
        scene = reader.read(drawn)
        before, held = held, frozenset(choose(scene, held))
        yield scene, held, touched
        speed = -2.2 if held > before else speed + 0.4
        y = min(max(y + speed, 2), SIDE - 3)


@pytest.mark.parametrize("seed", range(3))
def test_it_passes_gaps_that_random_play_hits(seed):
    chance = random.Random(seed)
    watched = list(flight(lambda _, held: ["flap"] * (chance.random() < (0.5 if held else 0.12)), seed, 400))
    motion = fit_motion([[step[:2] for step in watched]], ["flap"], SCENE, dying_steps=0)
    planner = PathPlanner(motion, Rule(avoid=(2,), avoid_border=True), SCENE.player.size)
    assert any(touched for *_, touched in watched)
    assert not any(touched for *_, touched in flight(planner.choose, seed, 4 * PERIOD))
