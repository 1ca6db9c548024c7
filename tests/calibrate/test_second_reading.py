import shutil

import pytest

from screenbot.calibrate.verify.score import compare_readings
from screenbot.calibrate.verify.trials import Look
from screenbot.spec.sensors.state import DigitsSpec, NumberSpec
from tests.scores import drawn

AREA = (4, 16, 90, 28)
GLYPHS = DigitsSpec(kind="digits", area=AREA, glyphs="digits.png")
NUMBER = NumberSpec(kind="number", area=AREA)


def compare(spec, readings):
    return compare_readings(
        spec, [Look(drawn(text)[16:44, 4:94].copy(), value) for text, value in readings.items()]
    )[:2]


def test_glyphs_that_misread_only_high_scores_fail():
    assert compare(GLYPHS, {"63": 63, "945": 945})[0] == "ok"
    assert compare(GLYPHS, {"63": 63, "945": 945, "1.3k": 1}) == (
        "failed",
        "it read 1 where the text recogniser reads 1300",
    )


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_tesseract_is_the_recognisers_second_witness():
    assert compare(NUMBER, {"1,260": 1260}) == ("ok", "1 of 1 readings agree with Tesseract")
    assert compare(NUMBER, {"1,260": 8808})[0] == "failed"


def test_with_no_other_reader_only_a_score_that_counts_up_from_zero_passes(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "agree with PP-OCR" in compare(NUMBER, {"25": 25, "50": 50})[1]
    monkeypatch.setattr("screenbot.calibrate.verify.score._by_text_reader", lambda spec, look: [])
    assert compare(NUMBER, {"0": 0, "1": 1, "2": 2, "3": 3})[0] == "ok"
    assert compare(NUMBER, {"0": 0, "1": 1})[0] == "warning"
    verdict, detail = compare(NUMBER, {"0": 0, "1": 7, "2": 2, "3": 3})
    assert verdict == "failed"
    assert "Tesseract was not found" in detail
