"""A scene as a network's inputs."""

import numpy as np
import pytest

from screenbot.policies.scene_features import SYMMETRIES, SceneEncoder, feature_symmetry
from screenbot.spec.protocols import Observation
from tests.scenes import SCENE, picture

FRAMES = [picture((20, 40), (30, 25), (55, 5), (8, 41)), picture((22, 41), (27, 26), (55, 5), (9, 41))]


def features(frames):
    encoder = SceneEncoder(SCENE, SCENE.size)
    return [encoder.features(Observation(0, {}, {"game": np.ascontiguousarray(each)})) for each in frames][-1]


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_turning_the_features_is_the_same_as_turning_the_picture(symmetry):
    def turned(frame):
        frame = frame[:: -1 if symmetry.flip_y else 1, :: -1 if symmetry.flip_x else 1]
        return frame.swapaxes(0, 1) if symmetry.transpose else frame

    order, signs = feature_symmetry(SCENE, symmetry)
    assert features(map(turned, FRAMES)) == pytest.approx(features(FRAMES)[order] * signs, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_any_picture_gives_the_same_number_of_features_within_their_range(seed):
    generator = np.random.default_rng(seed)
    noise = generator.integers(256, size=(4, *FRAMES[0].shape), dtype=np.uint8)
    found = features(noise * (generator.random((*noise.shape[:3], 1)) < 0.1**seed))
    assert found.shape == (SCENE.feature_count,)
    assert abs(found).max() <= 1
