import pytest

from screenbot.env.reward import Measures
from screenbot.env.schedule import ReadSchedule
from screenbot.sensors.reader import Reader
from screenbot.spec.calibration import Measure
from screenbot.spec.protocols import NO_NEEDS
from screenbot.store.games import load_game


def test_an_integral_counts_the_seconds_in_which_the_value_was_read_by_its_range():
    measures = Measures({"up": Measure(value="pose.height", take="integral", range=(100, 200))})
    for time, height in [(5, 200), (6, 250), (8, 150), (9, None), (10, 50), (10.5, 200)]:
        measures.add(time, {} if height is None else {"pose.height": height})
    assert measures.results() == {"up": pytest.approx(1 + 2 * 0.5 + 0.5)}


@pytest.mark.parametrize(("passive", "sensors"), [(True, ()), (False, ("pose",))])
def test_a_passive_measure_has_no_sensor_read_for_it(passive, sensors):
    game = load_game("qwop")
    measures = {"up": Measure(value="pose.height", passive=passive)}
    calibration = game.calibration.model_copy(update={"measures": measures})
    assert ReadSchedule(calibration, Reader(game), NO_NEEDS, realtime=False).minimal.sensors == sensors
