"""The small images that policies observe."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import View
from screenbot.spec.images import MAX_OBSERVED_SIDE, ImageSpec
from screenbot.store.files import validated
from screenbot.vision.images import sample, thumbnail, thumbnail_area

WIDTH, HEIGHT = SIZE = (800, 720)
BALL = np.array([[0, 1, 1, 0], [1, 1, 1, 1], [1, 1, 1, 1], [0, 1, 1, 0]], bool)


def observed(picture, spec):
    size = picture.shape[1::-1]
    return thumbnail(sample(picture, View(0, 0, 1, size), thumbnail_area(size, spec)), spec.size)


@pytest.mark.parametrize("side", [84, 40])
@pytest.mark.parametrize(("background", "ball"), [(20, 240), (240, 20)], ids=["light", "dark"])
@settings(max_examples=25)
@given(left=st.integers(0, WIDTH - 4), top=st.integers(0, HEIGHT - 4), colour=st.booleans())
@example(left=0, top=0, colour=True)
@example(left=WIDTH - 4, top=HEIGHT - 4, colour=False)
def test_a_four_pixel_ball_keeps_its_contrast_and_its_place(side, background, ball, left, top, colour):
    picture = np.full((HEIGHT, WIDTH, 3), background, np.uint8)
    picture[top : top + 4, left : left + 4][BALL] = ball
    image = observed(picture, ImageSpec(size=(side, side), colour=colour))
    assert set(np.unique(image)) == {background, ball}
    rows, columns, *_ = (image == ball).nonzero()
    assert np.abs(columns + 0.5 - (left + 2) * side / WIDTH).max() < 1.5
    assert np.abs(rows + 0.5 - (top + 2) * side / HEIGHT).max() < 1.5


@pytest.mark.parametrize("size", [SIZE, (601, 151), (30, 20)])
@pytest.mark.parametrize(("colour", "shape"), [(True, (40, 84, 3)), (False, (40, 84))])
def test_the_image_has_the_requested_shape_for_a_game_of_any_size(size, colour, shape):
    image = observed(np.zeros((*size[::-1], 3), np.uint8), ImageSpec(size=(84, 40), colour=colour))
    assert (image.shape, image.dtype) == (shape, np.uint8)


def test_pixels_are_skipped_only_along_a_side_that_is_at_least_halved():
    area = thumbnail_area((600, 150), ImageSpec(size=(84, 84)))
    assert (area.step_x, area.step_y) == (2, 1)


@pytest.mark.parametrize(("size", "field"), [((84, MAX_OBSERVED_SIDE + 1), "size.1"), ((7, 84), "size.0")])
def test_a_size_past_the_limits_is_refused_with_the_field_named(size, field):
    with pytest.raises(BadInputError, match=f"image: {field}: "):
        validated(ImageSpec, {"size": size}, "image")
    with pytest.raises(ValueError, match=field):
        ImageSpec(size=size)
