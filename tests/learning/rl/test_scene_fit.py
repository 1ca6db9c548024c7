"""Fitting a scene model to drawn games."""

import random

import numpy as np
import pytest

from screenbot.learning.rl.scene_fit import scene_from
from screenbot.learning.rl.scene_player import KeyEffect, differs
from screenbot.learning.rl.steered_object import steering_effects
from screenbot.vision.scene import SceneReader

SIZE = (120, 90)
WALL, PLAYER, SHOT = (0, 0, 200), (255, 255, 0), (255, 0, 0)


def drawn(step, y):
    """A paddle at the left, a wall, a strip of texture that scrolls, faint stars and a shot of one cell."""
    picture = np.zeros((90, 120, 3), np.uint8)
    picture[:3] = WALL
    picture[80:, (np.arange(120) + step) % 4 < 2] = (120, 80, 0)
    picture[80:, (np.arange(120) + step) % 4 >= 2] = (200, 160, 90)
    for star in range(6):
        picture[8 + 4 * star, (17 * star + step) % 100 + 15] = 255 - 35 * star
    picture[60, 110 - 3 * step % 90] = SHOT
    picture[y - 4 : y + 5, 4:7] = PLAYER
    return picture


def effect(button, step, y, moved):
    pair = drawn(step, y), drawn(step, y + moved)
    return KeyEffect(button, [drawn(step - 1, y), pair[1]], pair, pair, differs(*pair))


def test_it_finds_the_player_its_moves_and_the_objects_but_no_scenery():
    pictures = [drawn(step, 20 + step % 40) for step in range(80)]
    effects = [effect(*each) for y in (20, 35, 50) for each in (("q", y, y, -10), ("a", y, y, 10))]
    scene = scene_from(pictures, effects, SIZE, 1, None)
    assert (scene.player.size, scene.player.moves) == ((3, 9), {"q": "up", "a": "down"})

    found = SceneReader(scene).read(drawn(5, 33))
    assert found.origin.tolist() == [5, 33]
    assert (found.objects.sizes == 1).all()
    stars = {kind for kind, (_, y) in zip(found.objects.kinds, found.objects.places, strict=True) if y < 60}
    assert len(stars) == 1
    assert set(found.objects.kinds) - stars == {found.kinds[60, 95]}


def played(seed, *, is_steered):
    """An episode of random keys, in which the paddle follows them or else wanders by itself."""
    keys, wandering, y, steps = random.Random(seed), random.Random(-seed), 40, []
    for _ in range(40):
        held, own = keys.choice(["q", "a", None]), wandering.choice(["q", "a", None])
        for _ in range(keys.randint(2, 5)):
            steps.append((drawn(len(steps), y), frozenset([held] if held else [])))
            y = min(max(y + {"q": -2, "a": 2, None: 0}[held if is_steered else own], 10), 70)
    return steps


@pytest.mark.parametrize("is_steered", [True, False])
def test_in_play_that_does_not_repeat_the_player_is_what_the_keys_predict(is_steered):
    episodes = [played(seed, is_steered=is_steered) for seed in (1, 2, 3)]
    pictures = [picture for steps in episodes for picture, _ in steps[::4]]
    effects = steering_effects(episodes, scene_from(pictures, [], SIZE, 1, None), ["q", "a"], 4)
    player = scene_from(pictures, effects, SIZE, 1, None).player
    if is_steered:
        assert (player.size, player.moves) == ((3, 9), {"q": "up", "a": "down"})
    else:
        assert player is None
