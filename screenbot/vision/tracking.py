"""Tracking a value over time, and predicting where a bouncing object will cross a line."""

from collections import deque
from statistics import linear_regression
from typing import NamedTuple

Walls = tuple[float, float] | None
# A centre that is read from subsampled pixels varies by about this much.
_POSITION_NOISE = 2.5
_MIN_TRAVEL = 10
# An object farther than this from its trajectory is a new one, such as a new serve.
_MAX_DEVIATION = 80
_LONGEST_STEP = 200


class Track:
    """Measures velocity over a window of time, and extrapolates a value while it is missing."""

    def __init__(self, window: float, hold: float, leap: float | None = None) -> None:
        self._window, self._hold, self._leap = window, hold, leap
        self._seen: deque[tuple[float, float]] = deque()

    def update(self, time: float, value: float | None) -> dict[str, float]:
        seen = self._seen
        if seen and value is None and time - seen[-1][0] > self._hold:
            seen.clear()
        if value is not None:
            if seen and self._leap and abs(value - seen[-1][1]) > self._leap:
                seen.clear()
            seen.append((time, value))
            # The oldest sample that is kept is the one nearest to a window ago.
            while len(seen) > 2 and time - (seen[0][0] + seen[1][0]) / 2 > self._window:
                seen.popleft()
        if not seen:
            return {}
        (first_time, first), (last_time, last) = seen[0], seen[-1]
        velocity = (last - first) / (last_time - first_time) if last_time > first_time else 0.0
        return {"value": last + velocity * (time - last_time), "velocity": velocity, "before": first}


class Forecast(NamedTuple):
    at: float
    seconds: float


class _Sample(NamedTuple):
    time: float
    distance: float
    along: float
    """The position along the line, unfolded at the walls so that the trajectory is straight."""


def folded(along: float, walls: Walls) -> float:
    """Convert an unfolded position to the real one between the walls."""
    if not walls:
        return along
    low, high = walls
    return high - abs((along - low) % (2 * (high - low)) - (high - low))


def _mirrored_near(along: float, expected: float, walls: Walls) -> float:
    if not walls:
        return along
    period = 2 * (walls[1] - walls[0])
    images = (each + period * round((expected - each) / period) for each in (along, 2 * walls[0] - along))
    return min(images, key=lambda image: abs(image - expected))


class Flight:
    """Fits a trajectory as position against distance, so that uneven frame times do not distort it."""

    def __init__(self, walls: Walls, window: float, hold: float) -> None:
        self._walls, self._window, self._hold = walls, window, hold
        self._samples: deque[_Sample] = deque()
        self._trajectory: tuple[float, float] | None = None
        """How far it moves along the line for each pixel of distance, and where it meets the line."""
        self._arrival = 0.0
        self._speed = 0.0

    def update(self, time: float, distance: float, along: float) -> None:
        """Add a sample. `distance` is measured to the line, and is negative once the line is crossed."""
        samples = self._samples
        if samples and self._is_new(time, distance):
            samples.clear()
            self._trajectory = None
        if self._trajectory:
            along = _mirrored_near(along, self._trajectory[0] * distance + self._trajectory[1], self._walls)
        elif samples:
            along = _mirrored_near(along, samples[-1].along, self._walls)
        if len(samples) == 1 and samples[0].distance == distance:  # It has not started to move.
            samples.clear()
        samples.append(_Sample(time, distance, along))
        while len(samples) > 3 and time - samples[0].time > self._window:
            samples.popleft()
        self._trajectory = None
        if len(samples) >= 3 and samples[0].distance - distance >= _MIN_TRAVEL and time > samples[0].time:
            _, distances, alongs = zip(*samples, strict=True)
            self._trajectory = linear_regression(distances, alongs)
            self._speed = (samples[0].distance - distance) / (time - samples[0].time)
            self._arrival = time + distance / self._speed

    def forecast(self, time: float) -> Forecast | None:
        """Predict the crossing, or return None unless the object was recently seen to approach."""
        if not self._trajectory or time - self._samples[-1].time > self._hold:
            return None
        return Forecast(folded(self._trajectory[1], self._walls), max(0, self._arrival - time))

    def _is_new(self, time: float, distance: float) -> bool:
        last = self._samples[-1]
        if (
            time - last.time > self._hold
            or distance > min(sample.distance for sample in self._samples) + _POSITION_NOISE
        ):
            return True
        if not self._trajectory:
            return last.distance - distance > _LONGEST_STEP
        return abs(last.distance - self._speed * (time - last.time) - distance) > _MAX_DEVIATION
