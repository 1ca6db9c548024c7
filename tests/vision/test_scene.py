"""Reading pictures as a player and the objects around it."""

import numpy as np
import pytest

from screenbot.vision.scene import SceneReader
from tests.scenes import SCENE, picture


def test_each_object_is_found_with_its_own_velocity_and_the_nearest_comes_first():
    reader = SceneReader(SCENE)
    reader.read(picture((20, 40), (55, 5), (30, 25)))
    scene = reader.read(picture((22, 41), (55, 5), (27, 26), (5, 5)))
    assert scene.has_player
    assert scene.origin == pytest.approx((22, 41))
    assert scene.velocity == pytest.approx((2, 1))
    assert scene.objects.places.tolist() == [[27, 26], [5, 5], [55, 5]]
    assert scene.objects.sizes.tolist() == [[3, 3]] * 3
    assert scene.objects.velocities.tolist() == [[-3, 1], [0, 0], [0, 0]]
    assert scene.objects.ages.tolist() == [1, 0, 1]


def test_a_player_that_vanishes_keeps_its_last_place():
    reader = SceneReader(SCENE)
    reader.read(picture((20, 40)))
    scene = reader.read(np.zeros_like(picture((20, 40))))
    assert not scene.has_player
    assert scene.origin == pytest.approx((20, 40))


def test_the_player_is_not_lost_to_a_larger_thing_of_its_colour():
    reader = SceneReader(SCENE)
    for x in range(10, 50, 3):
        drawn = picture((x, 40))
        drawn[22:35, 20:40] = SCENE.palette[1]
        assert reader.read(drawn).origin == pytest.approx((x, 40))


def test_a_snake_is_where_its_head_is():
    reader, path = SceneReader(SCENE), [(x, 30) for x in range(5, 40, 5)] + [(35, y) for y in (25, 20, 15)]
    reader.read(picture(path[0]))
    for end in range(2, len(path) + 1):
        drawn = np.max([picture(place) for place in path[max(0, end - 5) : end]], axis=0)
        for _ in range(2):  # It moves less often than it is seen.
            assert reader.read(drawn).origin == pytest.approx(path[end - 1], abs=1)
