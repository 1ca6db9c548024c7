import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from screenbot.spec.images import decode
from screenbot.store.games import load_game
from screenbot.vision.digits import split_glyphs
from screenbot.vision.images import grey
from screenbot.vision.smooth_digits import SmoothFont

STRIP = grey(decode(load_game("dino").files["digits.png"])) > 127
FONT = SmoothFont(STRIP, "0123456789", pitch=11)
OFFSETS = st.floats(-0.5, 0.5)


def written(text):
    line = np.zeros((17, 80), np.float32)
    for place, digit in enumerate(text):
        glyph = split_glyphs(STRIP)[int(digit)]
        right = 22 + 11 * place
        line[3:14, right - glyph.shape[1] : right] = glyph
    return line


def read(line, paper=255, ink=83):
    return FONT.read((paper + line * (ink - paper)).astype(np.uint8), line > 0.5)


@given(st.text("0123456789", min_size=5, max_size=6), OFFSETS, OFFSETS, st.sampled_from([0, 110, 255]))
def test_smeared_digits_are_read_at_any_contrast(text, dx, dy, paper):
    line = cv2.warpAffine(written(text), np.array([[1, 0, dx], [0, 1, dy]]), (80, 17))
    assert read(line, paper, ink=120) == text


def test_a_speck_beside_the_digits_is_passed_over():
    line = written("01638")
    line[0:5, 6] = line[2, 4:9] = 1
    assert read(line) == "01638"


def test_a_blot_is_unreadable_and_a_blank_is_empty():
    line = written("01638")
    line[3:14, 35:44] = np.indices((11, 9)).sum(axis=0) % 4 < 2
    assert read(line) == "01?38"
    assert read(line * 0) == ""
