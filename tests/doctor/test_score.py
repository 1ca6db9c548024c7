import shutil

import pytest

from screenbot.doctor.score import Look, compare_readings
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
    assert compare(GLYPHS, {"63": 63, "945": 945})[0]
    assert compare(GLYPHS, {"63": 63, "945": 945, "1.3k": 1}) == (
        False,
        "it read 1 where the text recogniser reads 1300",
    )


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_tesseract_is_the_recognisers_second_witness():
    assert compare(NUMBER, {"1,260": 1260}) == (True, "1 of 1 readings agree with Tesseract")
    assert not compare(NUMBER, {"1,260": 8808})[0]


def test_without_tesseract_only_a_score_that_counts_up_from_zero_passes(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert compare(NUMBER, {"0": 0, "1": 1, "2": 2, "3": 3})[0]
    agreed, detail = compare(NUMBER, {"0": 0, "1": 7, "2": 2, "3": 3})
    assert not agreed
    assert "Tesseract was not found" in detail
