import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.spec.geometry import Area
from screenbot.vision.masks import find_blobs, runs
from screenbot.vision.tracking import Track


@given(st.lists(st.booleans(), max_size=40))
def test_runs_cover_exactly_the_true_flags(flags):
    covered = [index for start, end in runs(np.array(flags, bool)) for index in range(start, end)]
    assert covered == [index for index, flag in enumerate(flags) if flag]


@given(st.integers(-80, 80), st.sampled_from([(1, 1), (2, 1), (1, 2)]))
def test_a_blob_has_its_place_and_angle_however_it_is_subsampled(angle, step):
    picture = cv2.ellipse(np.zeros((100, 100), np.uint8), ((50, 40), (60, 16), angle), 1, -1)
    (blob,) = find_blobs(picture[:: step[1], :: step[0]] > 0, Area(7, 9, 100, 100, *step), (1, 1), (99, 99))
    assert (blob.x, blob.y) == pytest.approx((57.5, 49.5), abs=1)
    assert blob.angle == pytest.approx(angle, abs=3)


def test_a_track_extrapolates_through_a_short_occlusion_only():
    track = Track(window=0.2, hold=0.3)
    for step in range(5):
        track.update(step / 10, 3 * step)
    assert track.update(0.6, None) == pytest.approx({"value": 18, "velocity": 30, "before": 6})
    assert track.update(0.8, None) == {}
