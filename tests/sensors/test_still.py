import numpy as np
import pytest

from screenbot.calibrate.draft import Draft, Start
from screenbot.sensors.reader import Reader
from screenbot.spec.protocols import Frame


@pytest.mark.parametrize(
    ("times", "shades", "on"),
    [
        ([0, 0.5, 1, 1.5], [1, 1, 1, 2], [0, 0, 1, 0]),
        ([0, 0.5, 1, 1.5], [1, 2, 2, 2], [0, 0, 0, 1]),
        pytest.param([0, 1, 5, 6], [1, 1, 1, 1], [0, 1, 0, 1], id="a long gap between reads"),
        pytest.param([7, 8, 0, 1], [1, 1, 1, 1], [0, 1, 0, 1], id="rewound"),
    ],
)
def test_it_is_on_once_it_has_watched_an_area_stand_still(times, shades, on):
    sensors = {"stop": {"kind": "still", "area": [0, 0, 4, 4], "after": 1}}
    reader = Reader(Draft(Start("game", {"title": "", "sensors": sensors})).game())
    plan = reader.plan(["stop.on"])
    frames = (
        Frame(time, {plan.areas[0]: np.full((4, 4), shade, np.uint8)})
        for time, shade in zip(times, shades, strict=True)
    )
    assert [reader.read(frame, plan).values["stop.on"] for frame in frames] == on
