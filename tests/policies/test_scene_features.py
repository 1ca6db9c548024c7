"""A scene as a network's inputs."""

import numpy as np
import pytest

from screenbot.policies.scene_features import SYMMETRIES, SceneEncoder, Symmetry, feature_symmetry
from screenbot.spec.protocols import Observation
from screenbot.spec.scene import OBJECT_SLOTS, SceneSpec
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


def test_a_genome_is_given_the_features_that_it_lists_in_their_order():
    listed = SCENE.model_copy(update={"object_features": ("exists",), "features": ("has_player", "place")})
    seen = Observation(0, {}, {"game": picture((20, 20))})
    whole, chosen = (SceneEncoder(each, SCENE.size).features(seen) for each in (SCENE, listed))
    assert chosen.tolist() == [*[0] * OBJECT_SLOTS, 1, *whole[-16:-14]]
    assert feature_symmetry(listed, Symmetry(flip_x=True))[1][-3:].tolist() == [1, -1, 1]


def test_a_scene_of_the_first_release_gets_its_features_and_an_unknown_one_is_refused():
    stored = SCENE.model_dump(exclude={"object_features", "features"})
    scene, kinds = SceneSpec.model_validate(stored), SCENE.kind_count
    assert scene.feature_count == 10 * (27 + kinds) + (81 + 4) * kinds + 16
    with pytest.raises(ValueError, match="there is no feature 'smell'"):
        SceneSpec.model_validate(stored | {"features": ["smell"]})
