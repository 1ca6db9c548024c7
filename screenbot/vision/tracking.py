"""A value followed over time."""

from collections import deque
from statistics import linear_regression
from typing import NamedTuple


class Track:
    """Measures velocity over a window of time, and carries a value on while it is hidden."""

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
            # The oldest look that stays is the one nearest to a window ago.
            while len(seen) > 2 and time - (seen[0][0] + seen[1][0]) / 2 > self._window:
                seen.popleft()
        if not seen:
            return {}
        (first_time, first), (last_time, last) = seen[0], seen[-1]
        velocity = (last - first) / (last_time - first_time) if last_time > first_time else 0.0
        return {"value": last + velocity * (time - last_time), "velocity": velocity, "before": first}


Walls = tuple[float, float] | None

# A centre that is read from thinned pixels wobbles by about this much.
_WOBBLE = 2.5
_LEAST_TRAVEL = 10
# Farther than this from its course, it is a new thing, such as a new serve.
_LEAP = 80
_LONGEST_STEP = 200


class Forecast(NamedTuple):
    at: float
    seconds: float


class _Fix(NamedTuple):
    time: float
    distance: float
    along: float
    """As if the walls were mirrors, through which the thing flies straight on."""


def folded(along: float, walls: Walls) -> float:
    """The true place of one that lies in the mirror world beyond the walls."""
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
    """Fits place against distance and not against time, so that uneven frames do not bend the course."""

    def __init__(self, walls: Walls, window: float, hold: float) -> None:
        self._walls, self._window, self._hold = walls, window, hold
        self._fixes: deque[_Fix] = deque()
        self._course: tuple[float, float] | None = None
        """How far it moves along the line for each pixel of distance, and where it meets the line."""
        self._arrival = 0.0
        self._speed = 0.0

    def see(self, time: float, distance: float, along: float) -> None:
        """`distance` is to the line, and below 0 once it is crossed."""
        fixes = self._fixes
        if fixes and self._is_new(time, distance):
            fixes.clear()
            self._course = None
        if self._course:
            along = _mirrored_near(along, self._course[0] * distance + self._course[1], self._walls)
        elif fixes:
            along = _mirrored_near(along, fixes[-1].along, self._walls)
        if len(fixes) == 1 and fixes[0].distance == distance:  # It has yet to set off.
            fixes.clear()
        fixes.append(_Fix(time, distance, along))
        while len(fixes) > 3 and time - fixes[0].time > self._window:
            fixes.popleft()
        self._course = None
        if len(fixes) >= 3 and fixes[0].distance - distance >= _LEAST_TRAVEL and time > fixes[0].time:
            _, distances, alongs = zip(*fixes, strict=True)
            self._course = linear_regression(distances, alongs)
            self._speed = (fixes[0].distance - distance) / (time - fixes[0].time)
            self._arrival = time + distance / self._speed

    def forecast(self, time: float) -> Forecast | None:
        """None unless it has lately been seen to come nearer."""
        if not self._course or time - self._fixes[-1].time > self._hold:
            return None
        return Forecast(folded(self._course[1], self._walls), max(0, self._arrival - time))

    def _is_new(self, time: float, distance: float) -> bool:
        last = self._fixes[-1]
        if time - last.time > self._hold or distance > min(fix.distance for fix in self._fixes) + _WOBBLE:
            return True
        if not self._course:
            return last.distance - distance > _LONGEST_STEP
        return abs(last.distance - self._speed * (time - last.time) - distance) > _LEAP
