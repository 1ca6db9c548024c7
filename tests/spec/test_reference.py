import re

from screenbot.spec.calibration import Calibration
from tests.reference import PAGE, reference


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run: python -m tests.reference"


def test_the_reference_has_a_row_for_every_field_of_the_schema():
    schema = Calibration.model_json_schema()
    fields = {name for each in (schema, *schema["$defs"].values()) for name in each.get("properties", ())}
    assert fields - set(re.findall(r"^\| `(\w+)`", reference(), re.MULTILINE)) == {"kind"}
