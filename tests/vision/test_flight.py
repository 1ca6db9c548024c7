import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.vision.tracking import Flight

WALLS = (5, 395)


def flown(x, sideways, distance=500):
    """Yield a bouncing ball's time, distance and position in each frame."""
    for frame in range(distance // 3 + 1):
        yield frame / 60, distance - 3 * frame, x
        x += sideways
        if (wall := min(max(x, WALLS[0]), WALLS[1])) != x:
            x, sideways = 2 * wall - x, -sideways


@given(st.floats(60, 340), st.floats(-8, 8))
def test_the_crossing_is_predicted_through_bounces_from_coarse_samples(x, sideways):
    flight, path = Flight(WALLS, window=0.6, hold=0.4), list(flown(x, sideways, 501))
    for time, distance, along in path[:120:2]:
        flight.update(time, 2 * round(distance / 2), 2 * round(along / 2))
    forecast = flight.forecast(time)
    assert forecast.at == pytest.approx(path[-1][2], abs=8)
    assert forecast.seconds == pytest.approx(path[-1][0] - time, abs=0.05)


def test_nothing_is_predicted_for_a_ball_that_turned_back_or_has_long_been_hidden():
    flight = Flight(WALLS, window=0.6, hold=0.4)
    for time, distance, along in flown(200, 1, 90):
        flight.update(time, distance, along)
    assert flight.forecast(time + 0.3)
    assert not flight.forecast(time + 0.5)
    flight.update(time + 0.03, 6, along)
    assert not flight.forecast(time + 0.03)
