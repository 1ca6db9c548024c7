"""Reading pictures as a player and the objects around it."""

import itertools

import numpy as np
import pytest

from screenbot.vision.scene import SceneReader, Symmetry, feature_symmetry
from tests.scenes import SCENE, picture

FRAMES = [picture((20, 40), (30, 25), (55, 5)), picture((22, 41), (27, 26), (55, 5))]


def test_the_nearest_object_is_seen_from_the_player_with_its_own_velocity():
    reader = SceneReader(SCENE)
    _, scene = map(reader.read, FRAMES)
    assert scene.has_player
    assert scene.origin == pytest.approx((22, 41))
    assert scene.velocity == pytest.approx((2, 1))
    assert scene.present.tolist() == [False, False, True]
    assert scene.offsets[2] == pytest.approx((5, -15))
    assert scene.velocities[2] == pytest.approx((-3, 1))
    assert scene.features.shape == (SCENE.feature_count,)
    assert abs(scene.features).max() <= 1


def test_a_player_that_vanishes_keeps_its_last_place():
    reader = SceneReader(SCENE)
    reader.read(FRAMES[0])
    scene = reader.read(np.zeros_like(FRAMES[0]))
    assert not scene.has_player
    assert scene.origin == pytest.approx((20, 40))


@pytest.mark.parametrize(
    "symmetry", list(itertools.starmap(Symmetry, itertools.product((False, True), repeat=3)))
)
def test_turning_the_features_is_the_same_as_turning_the_picture(symmetry):
    def features(turn):
        reader = SceneReader(SCENE)
        return [reader.read(np.ascontiguousarray(turn(frame))) for frame in FRAMES][-1].features

    def turned(frame):
        frame = frame[:: -1 if symmetry.flip_y else 1, :: -1 if symmetry.flip_x else 1]
        return frame.swapaxes(0, 1) if symmetry.transpose else frame

    order, signs = feature_symmetry(SCENE, symmetry)
    assert features(turned) == pytest.approx(features(lambda frame: frame)[order] * signs, abs=1e-5)
