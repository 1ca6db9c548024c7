"""The `ray` and `beam` sensors, which measure obstacles that approach the player."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median_high

from screenbot.sensors.base import FOUND_COLOUR, AreaSensor, Context
from screenbot.spec.protocols import Frame, Overlay, Values
from screenbot.spec.sensors.objects import BeamSpec, RaySpec
from screenbot.vision.obstacles import Hit, scan

# A new obstacle's prior speed is the median of the last few, and counts as this many seconds of data.
_PRIOR_OBSTACLES = 3
_PRIOR_SECONDS = 0.15
_UNSEEN_SECONDS = 0.25
_MATCH_PIXELS = 30
_MIN_SIGHTINGS = 3
# The weight of an obstacle's predicted position against its measured one falls to 1/e in this time.
_PREDICTION_DECAY_SECONDS = 0.093
_FAR_SECONDS = 0.4
# A smaller increase in the time to contact is treated as noise in the speed estimate.
_CONTACT_NOISE_SECONDS = 0.1
# Obstacles may travel this share of the rays' length between frames, so each is seen several times.
_EXTRAPOLATION_SHARE = 0.25
# On a desktop the game's right edge is uncertain by this much, and the window's frame must not be read.
_EDGE_PIXELS = 3
_RATES_AVERAGED = 10


@dataclass
class _Obstacle:
    """A tracked obstacle. Lengths start at the area's near edge, and heights at its floor."""

    near: float
    width: float
    height: float
    clearance: float
    seen: float
    speed: float | None
    prior: float | None
    first_sight: tuple[float, float]
    sightings: int = 1
    contact: float = math.inf

    @property
    def far(self) -> float:
        return self.near + self.width

    def update_speed(self, time: float) -> None:
        """Estimate the speed from the whole distance travelled, so that one late frame matters little."""
        seconds, travel = time - self.first_sight[0], self.first_sight[1] - self.near
        if self.prior is not None:
            seconds, travel = seconds + _PRIOR_SECONDS, travel + self.prior * _PRIOR_SECONDS
        if seconds > 0:
            self.speed = travel / seconds

    def smoothed_contact(self, contact: float) -> float:
        """Return the time to contact. Noise cannot increase it, as that could cancel a jump in mid-air."""
        if self.sightings < _MIN_SIGHTINGS:
            return contact
        if not 0 < contact - self.contact < _CONTACT_NOISE_SECONDS:
            self.contact = contact
        return self.contact


class Ray(AreaSensor):
    def __init__(self, spec: RaySpec, context: Context) -> None:
        super().__init__(spec, context)
        self._spec = spec
        area = self.area
        self._upright = spec.direction in ("up", "down")
        self._sign = 1 if spec.direction in ("right", "down") else -1
        along, across = (area.left, area.width, area.step_x), (area.top, area.height, area.step_y)
        if self._upright:
            along, across = across, along
        self._near_edge = along[0] if self._sign > 0 else along[0] + along[1]
        self._floor = across[0] + across[1]
        self._cell_length, self._cell_height = along[2], across[2]
        self.reset()

    def reset(self) -> None:
        self._obstacles: list[_Obstacle] = []
        self._speed: float | None = None
        self._earlier_speeds: deque[float] = deque(maxlen=_PRIOR_OBSTACLES)
        self._origin = self._last_read = self._reach = 0.0
        self._time: float | None = None

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        if (origin := values.get(self._spec.origin or "")) is not None:
            self._origin = (origin - self._near_edge) * self._sign
        mask = self._masker.apply(frame, self.area, edge=0 if self._upright else _EDGE_PIXELS)
        mask = (mask.T if self._upright else mask)[:, :: self._sign]
        skipped = min(
            max(0, math.ceil((self._origin + self._spec.blind) / self._cell_length)), mask.shape[1] - 1
        )

        self._advance(frame.time)
        join, sky = self._spec.join // self._cell_length, self._spec.sky // self._cell_height
        for hit in scan(mask[:, skipped:], join, sky):
            self._track(hit, skipped, len(mask), frame.time)
        start = skipped * self._cell_length
        self._last_read, self._reach = frame.time, self._length_in(frame) - start
        self._obstacles = sorted(
            (obstacle for obstacle in self._obstacles if self._should_keep(obstacle, start, frame.time)),
            key=lambda obstacle: obstacle.near,
        )
        return self._describe()

    def can_extrapolate(self, time: float) -> bool:
        if (time - self._last_read) * (self._speed or 0) > _EXTRAPOLATION_SHARE * self._reach:
            return False
        # A new obstacle may be a false detection, so a near one must be confirmed in further frames.
        return all(
            obstacle.sightings >= _MIN_SIGHTINGS
            or obstacle.near - self._origin > _FAR_SECONDS * (obstacle.speed or math.inf)
            for obstacle in self._obstacles
        )

    def extrapolate(self, time: float, values: Values) -> dict[str, float]:
        self._advance(time)
        self._obstacles = [obstacle for obstacle in self._obstacles if not self._has_passed(obstacle)]
        return self._describe()

    def _length_in(self, frame: Frame) -> float:
        if self._upright:
            return self.area.height
        return min(self.area.width, (frame.width or math.inf) - self.area.left)

    def _advance(self, time: float) -> None:
        for obstacle in self._obstacles:
            obstacle.near -= (obstacle.speed or 0) * (time - (time if self._time is None else self._time))
        self._time = time

    def _track(self, hit: Hit, skipped: int, rows: int, time: float) -> None:
        near, far = (skipped + hit.near) * self._cell_length, (skipped + hit.far) * self._cell_length
        height, clearance = (rows - hit.top) * self._cell_height, (rows - hit.bottom) * self._cell_height
        obstacle = next(
            (
                each
                for each in self._obstacles
                if near < each.far + _MATCH_PIXELS and far > each.near - _MATCH_PIXELS
            ),
            None,
        )
        if obstacle is None:
            speed = self._usual_speed()
            self._obstacles.append(
                _Obstacle(near, far - near, height, clearance, time, speed, speed, (time, near))
            )
            return
        prediction_weight = math.exp((obstacle.seen - time) / _PREDICTION_DECAY_SECONDS)
        obstacle.seen, obstacle.sightings = time, obstacle.sightings + 1
        if min(near, obstacle.near) <= skipped * self._cell_length + self._spec.join:
            return  # It is partly hidden, so the prediction is better than the measurement.
        # A frame can be stale but never early, so a position behind the prediction gets less weight.
        obstacle.near = min(near, near + prediction_weight * (obstacle.near - near))
        # An obstacle may change shape or enter gradually, so keep the largest size seen.
        obstacle.width = max(obstacle.width, far - near)
        obstacle.height, obstacle.clearance = max(obstacle.height, height), min(obstacle.clearance, clearance)
        obstacle.update_speed(time)
        if obstacle.sightings > _MIN_SIGHTINGS:
            self._speed = obstacle.speed

    def _usual_speed(self) -> float | None:
        if self._speed is None:
            return None
        self._earlier_speeds.append(self._speed)
        return median_high(self._earlier_speeds)

    def _has_passed(self, obstacle: _Obstacle) -> bool:
        return obstacle.far - self._spec.lead * (obstacle.speed or 0) < self._origin

    def _should_keep(self, obstacle: _Obstacle, start: float, time: float) -> bool:
        if self._has_passed(obstacle):
            return False
        if obstacle.seen == time:
            return True
        beside_player = obstacle.near <= start + self._spec.join and (obstacle.speed or 0) > 0
        return obstacle.sightings >= _MIN_SIGHTINGS and (
            beside_player or time - obstacle.seen <= _UNSEEN_SECONDS
        )

    def _describe(self) -> dict[str, float]:
        if not self._obstacles:
            return {} if self._speed is None else {"speed": self._speed}
        # An unconfirmed detection must not replace a confirmed obstacle.
        obstacles = [each for each in self._obstacles if each.sightings >= _MIN_SIGHTINGS] or self._obstacles
        obstacle = obstacles[0]
        distance = obstacle.near - self._origin - self._spec.body
        found = {
            "distance": distance,
            "width": obstacle.width,
            "height": obstacle.height,
            "clearance": obstacle.clearance,
        }
        if len(obstacles) > 1:
            found["gap"] = obstacles[1].near - obstacle.far
        if obstacle.speed is not None:
            found["speed"] = obstacle.speed
            if obstacle.speed > 0:
                found |= {
                    "contact": obstacle.smoothed_contact(distance / obstacle.speed),
                    "passed": (obstacle.far - self._origin) / obstacle.speed,
                }
        return found

    def overlays(self) -> Sequence[Overlay]:
        def corner(length: float, height: float) -> tuple[float, float]:
            along, across = self._near_edge + self._sign * length, self._floor - height
            return (across, along) if self._upright else (along, across)

        return [
            Overlay(
                "box",
                [corner(obstacle.near, obstacle.height), corner(obstacle.far, obstacle.clearance)],
                FOUND_COLOUR,
            )
            for obstacle in self._obstacles
        ]


class Beam(AreaSensor):
    def __init__(self, spec: BeamSpec, context: Context) -> None:
        super().__init__(spec, context)
        self._spec = spec
        self.reset()

    def reset(self) -> None:
        self._last: tuple[float, int] | None = None
        self._rates: deque[float] = deque(maxlen=_RATES_AVERAGED)
        self._speed = self._spec.slowest
        self._size = 0

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        offsets = (self.mask(frame).max(axis=0).nonzero()[0] * self.area.step_x).tolist()
        reach, span = self._spec.reach, self._spec.span
        hit = next((each for each in offsets if each <= reach and each % self._spec.stride == 0), None)
        distance = reach if hit is None else hit  # Coming into reach then counts as movement.
        then, before = self._last or (frame.time, distance)
        self._last = frame.time, distance
        if distance < before and frame.time > then:
            self._rates.append((before - distance) / (frame.time - then))
            self._speed = max(self._speed, fmean(self._rates))
        if hit is None or distance > before + span / 2:  # A smaller rise is a gap within one object.
            self._size = 0
        if hit is None:
            return {"speed": self._speed}
        self._size = max(self._size, *(offset - hit for offset in offsets if offset - hit <= span))
        return {"distance": hit, "size": self._size, "speed": self._speed}
