import itertools
from pathlib import Path

import cv2
import numpy as np
import pytest

from screenbot.calibrate.lettering import Lettering
from screenbot.calibrate.score import _best, score_sensor
from screenbot.sensors.reader import Reader
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Area, View
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Frame
from screenbot.stages.factory import open_stage
from screenbot.vision.images import sample
from screenbot.vision.ink import Ink
from tests.scores import SIZE, calibrated, drawn, scores_in, with_sensor

PAGES = Path(__file__).parent / "score_pages"
BOX = (8, 14, 90, 30)
SCORES = [0, 31, 472, 748, 825, 1260, 19_568]
STYLES = {
    "points between thousands": (lambda n: f"{n:,}".replace(",", "."), {}),
    "small and smooth": (str, {"name": "DejaVuSerif", "size": 11}),
    "slanted and touching": ("{:,}".format, {"name": "DejaVuSerif-BoldItalic"}),
    "a time": (lambda n: f"{n // 60}:{n % 60:02}", {}),
}


@pytest.mark.parametrize("style", STYLES)
def test_digits_and_separators_that_the_calibration_never_saw_are_read(style):
    write, options = STYLES[style]
    frames = [drawn(write(score), **options) for score in SCORES for _ in range(2)]
    assert scores_in(calibrated(frames[:4], BOX), frames)[1::2] == SCORES


def test_a_label_picks_the_score_and_another_number_never_stands_in_for_it():
    game = calibrated([drawn("Lives 3  Score: 0")], (8, 14, 220, 30), label="Score")
    assert scores_in(game, [drawn("Lives 2  Score: 45"), drawn("Lives 2")]) == [45, None]


def test_a_number_that_outgrows_its_area_is_missing():
    game = with_sensor({"kind": "number", "area": (4, 16, 58, 28)})
    assert scores_in(game, [drawn("126"), drawn("12600")]) == [126, None]


def test_known_shapes_are_read_without_the_recogniser_whatever_passes_behind(monkeypatch):
    game = calibrated(
        [drawn(text, step, outline=2, stripes=True) for step, text in enumerate(["0", "10", "10"])], BOX
    )
    monkeypatch.setattr("screenbot.vision.number_line._recognised", None)
    assert scores_in(game, [drawn("100", step, outline=2, stripes=True) for step in range(3, 9)]) == [100] * 6


def test_an_episode_reads_the_same_whichever_came_before():
    game = calibrated([drawn("0")], BOX)
    frames, reader = [drawn(str(step // 3 * 47), step, stars=True) for step in range(9)], Reader(game)
    alone = scores_in(game, frames)
    scores_in(game, [drawn("1234"), drawn("56789")], reader)
    assert scores_in(game, frames, reader) == alone


def in_symbols(text):
    """Draw each digit as a frame with a pattern in it, which no recogniser can know."""
    frame = np.zeros((*SIZE[::-1], 3), np.uint8)
    for place, digit in enumerate(text):
        cell = frame[18:39, 12 + 20 * place : 27 + 20 * place]
        cell[:], cell[2:-2, 2:-2] = 255, 0
        for bit in range(4):
            cell[3 + 4 * bit : 6 + 4 * bit, 3 + 4 * (bit % 2) : 8 + 4 * (bit % 2)] = 255 * (
                int(digit) + 1 >> bit & 1
            )
    return frame


def test_typed_scores_teach_a_font_that_nothing_can_recognise():
    texts = ["0", "123", "456", "789"]
    game = calibrated([*map(in_symbols, texts)], BOX, typed=dict(enumerate(texts)))
    assert scores_in(game, map(in_symbols, ["7", "58", "941", "3062"])) == [7, 58, 941, 3062]


@pytest.mark.parametrize(("text", "is_doubt"), [("12", False), ("18", True)])
def test_a_fade_leaves_the_last_score_in_no_doubt_unless_it_has_changed(text, is_doubt):
    texts = ["0", "12"]
    reader = Reader(calibrated([*map(in_symbols, texts)], BOX, typed=dict(enumerate(texts))))
    plan = reader.plan(score=True)
    for picture in (in_symbols("12"), (in_symbols(text) * 0.62).astype(np.uint8)):
        pixels = {area: sample(picture, View(0, 0, 1, SIZE), area) for area in plan.areas}
        reading = reader.read(Frame(0, pixels), plan)
    assert (reading.score, reading.score_unclear) == (None, is_doubt)


def test_a_box_without_a_number_and_a_typed_word_are_refused():
    with pytest.raises(BadInputError, match="no line of digits"):
        score_sensor([drawn("Ready")], BOX)
    with pytest.raises(BadInputError, match='"ten" is not a number'):
        score_sensor([drawn("10")], BOX, typed={0: "ten"})


WHITE, BLACK = (
    {"kind": "colour", "colour": [level] * 3, "tolerance": tolerance}
    for level, tolerance in ((255, 70), (0, 15))
)
# Version 0.1.0's calibrator made these fonts, whose pictures lie beside the pages.
OLD_FONTS = {
    "comma": (WHITE, {"characters": "0012334455667789"}),
    "kilo": (WHITE, {"characters": "x0012233344556677889"}),
    "outlined": (BLACK, {"characters": "000002888889134567", "pitch": 15}),
}


@pytest.mark.browser
@pytest.mark.parametrize("page", OLD_FONTS)
def test_a_page_is_read_right_by_a_new_calibration_and_never_wrongly_by_an_old_one(page):
    canvas, box = Area(30, 30, *SIZE, colour=True), (6, 12, 110, 36)
    launch = Launch(stage="stepped", source=str(PAGES / f"{page}.html"))
    with open_stage(PageSpec.whole_window(page, (480, 280)), launch) as stage:
        stage.reset(1)
        stage.step(NO_INPUT, 0.2, ())
        stage.step(InputState.holding("enter"), 0.1, ())
        frames = [stage.step(NO_INPUT, 0.08, (canvas,)).pixels[canvas].copy() for _ in range(68)]
    shown = [round(63 * n, -2) if page == "kilo" and n > 15 else 63 * n for n in range(21)]
    scores = scores_in(calibrated(frames[:25], box), frames)
    assert [
        score for score, _ in itertools.groupby(score for score in scores if score is not None)
    ] == sorted(set(shown))
    assert scores[-1] == shown[-1]

    mask, font = OLD_FONTS[page]
    sensor = {"kind": "digits", "area": box, "glyphs": "digits.png"} | font
    old = scores_in(with_sensor(sensor, mask, {"digits.png": (PAGES / f"{page}.png").read_bytes()}), frames)
    assert all(one in (other, None) for one, other in zip(old, scores, strict=True) if other is not None)


def beside_scenery(text, step):
    """Draw a wedge of the text's colour that reaches the line's top, and moves near the number."""
    frame = drawn(text).copy()
    cv2.fillPoly(frame, [np.array([(61 + step % 3, 0), (61 + step % 3, 30), (110, 0)])], (255, 255, 255))
    return frame


def test_scenery_of_the_inks_colour_beside_the_number_hides_nothing():
    game = calibrated([drawn(text) for text in ("0", "123", "456", "789")], BOX)
    texts = ["123"] * 4 + ["456"] * 4 + ["789"] * 4
    frames = [drawn("120"), *(beside_scenery(text, step) for step, text in enumerate(texts))]
    assert scores_in(game, frames)[1:] == [*map(int, texts)]


def test_a_new_digit_that_a_line_joins_to_the_edge_is_not_taken_for_scenery():
    game = calibrated([drawn(text) for text in ("0", "123", "456", "789")], BOX)
    crossed = [
        cv2.line(drawn("120").copy(), (47 + step, 0), (47 + step, 25), (255,) * 3) for step in range(3)
    ]
    assert set(scores_in(game, [drawn("12"), *crossed])[2:]) <= {120, None}


def test_an_ink_that_erases_digits_is_not_preferred_for_being_quick():
    def passed_by_a_sprite(text):
        frame = drawn(text).copy()
        sprite = frame[:60, 43:52]
        np.maximum(sprite, np.array((200, 230, 90), np.uint8), out=sprite)
        return frame

    frames = [drawn("12"), drawn("12"), *map(passed_by_a_sprite, ["121", "122", "123", "124", "125", "126"])]
    erasing, right = (
        Lettering(Ink((255, 255, 255), contrast, style), (23 - BOX[1], 38 - BOX[1]), 20, "", ["12"], False)
        for contrast, style in ((226, "outlined"), (113, "plain"))
    )
    assert _best([erasing, right], frames, BOX, {}).values == [12, 12, 121, 122, 123, 124, 125, 126]
