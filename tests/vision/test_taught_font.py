import cv2
import numpy as np

from screenbot.vision.taught_font import Glyph, Ink, TaughtFont


def test_a_stroke_of_a_wide_digit_is_not_also_a_one():
    zero, one = np.zeros((24, 11), np.uint8), np.zeros((24, 1), np.uint8)
    cv2.rectangle(zero, (0, 4), (10, 19), 255)
    one[4:20] = 255
    font = TaughtFont(Ink((255, 255, 255), 255), [Glyph(zero, "0"), Glyph(one, "1")])
    gap = np.zeros((24, 6), np.uint8)
    line = cv2.cvtColor(np.hstack([gap, one, gap, zero, gap, zero, gap]), cv2.COLOR_GRAY2RGB)
    assert [mark.character for mark in font.corrected(line, [])] == ["1", "0", "0"]
