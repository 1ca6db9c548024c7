import itertools
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest

from screenbot.calibrate.final_score import final_score_sensor, hiding_seconds
from screenbot.calibrate.score import score_sensor
from screenbot.sensors.reader import Reader
from screenbot.spec.calibration import PhaseRule
from screenbot.spec.errors import BadInputError, NotFoundError
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import encode_png
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Frame
from screenbot.stages.factory import open_stage
from screenbot.vision import recogniser, text
from screenbot.vision.images import sample
from tests.scores import SIZE, calibrated, drawn, scores_in, with_sensor

PAGES = Path(__file__).parent / "score_pages"
BOX = (8, 14, 90, 30)
SCORES = [0, 31, 472, 748, 825, 1260, 19_568]
STYLES = {
    "points between thousands": (lambda n: f"{n:,}".replace(",", "."), {}),
    "small and smooth": (str, {"name": "DejaVuSerif", "size": 11}),
    "slanted and touching": ("{:,}".format, {"name": "DejaVuSerif-BoldItalic"}),
    "a long label": ("Length: {}".format, {"name": "DejaVuSans", "size": 14}),
    "a label in another script": ("Счёт: {}".format, {"size": 14}),
    "zeros in front": ("{:06}".format, {"name": "DejaVuSansMono", "size": 16}),
    "below zero": (lambda n: f"{-n}", {}),
    "outlined, over stripes": (str, {"outline": 2, "stripes": True}),
    "a time": (lambda n: f"{n // 60}:{n % 60:02}", {}),
}


@pytest.mark.parametrize("style", STYLES)
def test_digits_and_separators_that_the_calibration_never_saw_are_read(style):
    write, options = STYLES[style]
    frames = [drawn(write(score), step, **options) for step, score in enumerate(SCORES)]
    sign = -1 if style == "below zero" else 1
    assert scores_in(calibrated(frames[:2], BOX), frames) == [sign * score for score in SCORES]


@pytest.mark.parametrize("box", [(10, 22, 30, 17), (4, 0, 120, 70), (4, 18, 120, 60)])
def test_a_box_may_be_tight_or_far_too_tall(box):
    frames = [drawn(str(score)) for score in SCORES]
    assert scores_in(calibrated(frames[:2], box), frames) == SCORES


def test_an_icon_that_stays_beside_a_number_puts_it_in_no_doubt():
    frames = [np.roll(drawn(str(score)), 22, axis=1) for score in SCORES]
    for frame in frames:
        cv2.circle(frame, (22, 32), 8, (230, 70, 30), -1)
        cv2.line(frame, (22, 24), (27, 20), (70, 200, 40), 2)
    game = calibrated(frames[:1], (30, 14, 60, 30))
    assert game.calibration.sensors["score"].icon_x == pytest.approx(22, abs=3)
    assert scores_in(game, frames) == SCORES


@pytest.mark.parametrize(("is_hidden", "score"), [(False, 20), (True, None)])
def test_a_number_in_the_place_of_a_score_that_the_ending_hides_is_not_the_score(is_hidden, score):
    game = calibrated([drawn("0")], BOX)
    ended = {"phases": (PhaseRule(phase="over"),), "score_ends_hidden": is_hidden}
    reader = Reader(replace(game, calibration=game.calibration.model_copy(update=ended)))
    plan, view = reader.plan(phase=True, score=True), View(0, 0, 1, SIZE)
    frame = Frame(0, {area: sample(drawn("20"), view, area) for area in plan.areas})
    assert reader.read(frame, plan).score == score


def test_a_covered_number_is_right_or_missing():
    chance, game = Random(1), calibrated([drawn("0")], BOX)
    scores = [chance.randrange(1000, 10_000) for _ in range(1000)]
    frames = [drawn(str(score)).copy() for score in scores]
    for frame in frames:
        place = chance.randrange(12, 70), chance.randrange(20, 42)
        cv2.circle(frame, place, chance.randrange(2, 6), (230, 120, 40), -1)
    read = scores_in(game, frames)
    assert sum(one not in (other, None) for one, other in zip(read, scores, strict=True)) < len(read) / 100
    assert read.count(None) < len(read) / 3


def test_two_numbers_give_no_value_unless_something_picks_one():
    frame, area = drawn("35    1200"), (4, 18, 160, 26)
    for fields, value in (({}, None), ({"place": (2, 2)}, 1200), ({"x": 20}, 35)):
        assert scores_in(with_sensor({"kind": "number", "area": area, **fields}), [frame]) == [value]
    with pytest.raises(BadInputError, match="several numbers"):
        score_sensor([frame], area)


def test_a_limit_and_floating_points_are_not_the_score():
    game = with_sensor({"kind": "number", "area": (4, 18, 160, 26)})
    assert scores_in(game, [drawn("48/50"), drawn("48   +4"), drawn("+4")]) == [48, 48, None]


def test_a_record_beside_a_blinking_score_is_not_taken_for_it():
    game = calibrated([drawn("            45")], (80, 14, 60, 30))
    assert scores_in(game, [drawn("900      45"), drawn("900")]) == [45, None]


def test_an_ending_that_shows_the_score_elsewhere_gets_a_sensor():
    def ending(score, best):
        return np.vstack([drawn(f"Best {best}"), drawn(f"You scored {score} in level 1")])

    sensor = final_score_sensor([(ending(120, 120), 120), (ending(65, 120), 60)])
    assert sensor.values == [120, 65]
    assert final_score_sensor([(ending(7, 120), 120)]) is None


def test_a_model_that_is_cut_short_or_of_another_shape_is_refused_by_name(tmp_path):
    short, other = tmp_path / "short.onnx", tmp_path / "other.onnx"
    short.write_bytes(recogniser.MODEL.read_bytes()[:100_000])
    shutil.copy(text.model_file("det"), other)
    for path, fault in ((short, "cut short"), (other, "shape")):
        with pytest.raises(NotFoundError, match=f"{path.name}.*{fault}"):
            recogniser.load_recogniser(path)


def test_a_label_picks_the_score_and_another_number_never_stands_in_for_it():
    game = calibrated([drawn("Lives 3  Score: 0")], (8, 14, 220, 30), label="Score")
    assert scores_in(game, [drawn("Lives 2  Score: 45"), drawn("Lives 2")]) == [45, None]


def test_a_number_that_outgrows_its_area_is_missing():
    game = with_sensor({"kind": "number", "area": (4, 16, 58, 28)})
    assert scores_in(game, [drawn("126"), drawn("12600")]) == [126, None]


def test_an_episode_reads_the_same_whichever_came_before():
    game = calibrated([drawn("0")], BOX)
    frames, reader = [drawn(str(step // 3 * 47), step, stars=True) for step in range(9)], Reader(game)
    alone = scores_in(game, frames)
    scores_in(game, [drawn("1234"), drawn("56789")], reader)
    assert scores_in(game, frames, reader) == alone


def test_the_first_reading_of_a_process_loads_nothing():
    program = """
import sys, numpy
from screenbot.sensors.digits import NumberReader, Wanted
reader, loaded = NumberReader(Wanted()), set(sys.modules)
reader.read(numpy.zeros((24, 80, 3), "uint8"))
assert set(sys.modules) == loaded
"""
    subprocess.run([sys.executable, "-c", program], check=True)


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


def test_a_digit_that_was_not_taught_is_not_taken_for_one_that_was():
    texts = ["0", "12", "34"]
    game = calibrated([*map(in_symbols, texts)], BOX, typed=dict(enumerate(texts)))
    assert scores_in(game, map(in_symbols, ["431", "15", "6", "281"])) == [431, None, None, None]


def released_font(draw, characters):
    """Return a game whose sensor has an odd font, as version 0.2.0 stored it."""
    glyphs = [draw(digit)[14:44, 12:27, 0] for digit in characters]
    underlined = [
        np.vstack([each, np.zeros((1, 15), np.uint8), np.full((1, 15), 255, np.uint8)]) for each in glyphs
    ]
    strip = np.hstack([np.pad(each, ((0, 0), (0, 2))) for each in underlined])
    sensor = {"kind": "number", "area": (0, 14, 120, 30), "x": 20, "colour": (255, 255, 255), "contrast": 255}
    sensor |= {"style": "outlined", "odd_font": True, "glyphs": "digits.png", "characters": characters}
    return with_sensor(sensor, files={"digits.png": encode_png(strip)})


def in_print(text, thickness=2):
    frame = np.zeros((*SIZE[::-1], 3), np.uint8)
    for place, digit in enumerate(text):
        corner = 13 + 16 * place, 38
        cv2.putText(frame, digit, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255, 255, 255), thickness)
    return frame


def test_the_odd_font_of_a_released_calibration_is_still_read():
    game = released_font(in_symbols, "0123456789")
    assert scores_in(game, map(in_symbols, ["7", "3062"])) == [7, 3062]


def test_a_released_font_that_was_typed_in_part_reads_the_digits_that_it_has():
    game = released_font(in_symbols, "01234")
    assert scores_in(game, map(in_symbols, ["431", "20", "16"])) == [431, 20, None]


def test_a_few_shapes_that_the_recogniser_knows_do_not_overrule_it():
    game = released_font(in_print, "8060")
    assert scores_in(game, [in_print("80", 1), in_print("165")]) == [80, 165]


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
    game = with_sensor(sensor, mask, {"digits.png": (PAGES / f"{page}.png").read_bytes()})
    old = scores_in(game, frames)
    assert all(one in (other, None) for one, other in zip(old, scores, strict=True) if other is not None)
    assert old[0] == 0
    if page != "outlined":  # Its glyphs misread, and the two readers then disagree.
        assert scores_in(game, frames[-1:], careful=True) == shown[-1:]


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


def test_a_line_across_a_digit_does_not_hide_it():
    game = calibrated([drawn("0")], BOX)
    crossed = [
        cv2.line(drawn("120").copy(), (44 + step, 0), (47 + step, 25), (255,) * 3) for step in range(3)
    ]
    assert scores_in(game, crossed) == [120] * 3


@pytest.mark.parametrize(("gaps", "seconds"), [([1, 1.4, 0, 1.2], 2.6), ([0, 0, 1, 1.4], None), ([1], None)])
def test_a_game_hides_its_score_if_it_does_before_most_of_its_endings(gaps, seconds):
    assert hiding_seconds(gaps) == seconds
