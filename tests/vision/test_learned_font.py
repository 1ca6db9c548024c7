import pytest

from screenbot.vision.ink import Ink, ink_map
from screenbot.vision.learned_font import LearnedFont, Shape, segments
from tests.scores import drawn


@pytest.mark.parametrize("name", ["DejaVuSans", "DejaVuSansMono-Bold", "DejaVuSerif", "cmtt10"])
@pytest.mark.parametrize("size", [8, 10, 12, 20])
def test_a_digit_that_was_never_seen_is_not_taken_for_another(name, size):
    maps = [
        ink_map(drawn(str(digit), name=name, size=size)[16:44, :40], Ink((255, 255, 255), 226))
        for digit in range(10)
    ]
    shapes = [
        Shape(each[:, segments(each)[0][0] : segments(each)[-1][1]], str(digit))
        for digit, each in enumerate(maps)
    ]
    for digit, levels in enumerate(maps):
        read = LearnedFont(shapes[:digit] + shapes[digit + 1 :]).read(levels)
        assert not "".join(each.character for each in read).isdigit()
