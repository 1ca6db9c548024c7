"""The course of a thing that flies straight toward a line, bouncing between two walls."""

from collections import deque
from statistics import linear_regression
from typing import NamedTuple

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
