"""Things that come toward the player, followed from first sight until they have passed."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median_high

from screenbot.sensors.base import FOUND_COLOUR, AreaSensor, Context
from screenbot.spec.protocols import Frame, Overlay, Values
from screenbot.spec.sensors.objects import BeamSpec, RaySpec
from screenbot.vision.obstacles import Hit, scan

# A new thing is taken to be as fast as most of the last few, with the weight of this much watching.
_PRIOR_THINGS = 3
_PRIOR_SECONDS = 0.15
_UNSEEN_SECONDS = 0.25
_MATCH_PIXELS = 30
_LOOKS_TO_TRUST = 3
# What a look leaves of a thing's lead over its picture is 1/e after this long.
_LAG_SECONDS = 0.093
_FAR_SECONDS = 0.4
# A time to contact that grows by less than this is a wobble in the speed, and no change of course.
_WOBBLE_SECONDS = 0.1
# Between looks, things may come this share of the rays' length, so each is seen a few times on its way.
_COAST_SHARE = 0.25
# On a desktop the game's right edge is known only this well, and a window's frame would join what enters.
_EDGE_PIXELS = 3


@dataclass
class _Thing:
    """Lengths run along the rays from the area's near edge; heights run up from its floor."""

    near: float
    width: float
    height: float
    clearance: float
    seen: float
    speed: float | None
    prior: float | None
    first_sight: tuple[float, float]
    looks: int = 1
    contact: float = math.inf

    @property
    def far(self) -> float:
        return self.near + self.width

    def time_at(self, time: float) -> None:
        """Refine the speed from the whole way that it has come, so that one late frame matters little."""
        seconds, way = time - self.first_sight[0], self.first_sight[1] - self.near
        if self.prior is not None:
            seconds, way = seconds + _PRIOR_SECONDS, way + self.prior * _PRIOR_SECONDS
        if seconds > 0:
            self.speed = way / seconds

    def steadied(self, contact: float) -> float:
        """A wobble must not undo a choice: a jump that is taken back in the air ends on the obstacle."""
        if self.looks < _LOOKS_TO_TRUST:
            return contact
        if not 0 < contact - self.contact < _WOBBLE_SECONDS:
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
        self._things: list[_Thing] = []
        self._speed: float | None = None
        self._earlier_speeds: deque[float] = deque(maxlen=_PRIOR_THINGS)
        self._origin = self._looked = self._reach = 0.0
        self._time: float | None = None

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        if (origin := values.get(self._spec.origin or "")) is not None:
            self._origin = (origin - self._near_edge) * self._sign
        mask = self._masker.apply(frame, self.area, edge=0 if self._upright else _EDGE_PIXELS)
        mask = (mask.T if self._upright else mask)[:, :: self._sign]
        blind = min(
            max(0, math.ceil((self._origin + self._spec.blind) / self._cell_length)), mask.shape[1] - 1
        )

        self._move_on(frame.time)
        join, sky = self._spec.join // self._cell_length, self._spec.sky // self._cell_height
        for hit in scan(mask[:, blind:], join, sky):
            self._take_in(hit, blind, len(mask), frame.time)
        start = blind * self._cell_length
        self._looked, self._reach = frame.time, self._length_in(frame) - start
        self._things = sorted(
            (thing for thing in self._things if self._still_matters(thing, start, frame.time)),
            key=lambda thing: thing.near,
        )
        return self._describe()

    def can_extrapolate(self, time: float) -> bool:
        if (time - self._looked) * (self._speed or 0) > _COAST_SHARE * self._reach:
            return False
        # A new thing may be a flicker, which further looks must settle before it is acted on.
        return all(
            thing.looks >= _LOOKS_TO_TRUST
            or thing.near - self._origin > _FAR_SECONDS * (thing.speed or math.inf)
            for thing in self._things
        )

    def extrapolate(self, time: float, values: Values) -> dict[str, float]:
        self._move_on(time)
        self._things = [thing for thing in self._things if not self._has_passed(thing)]
        return self._describe()

    def _length_in(self, frame: Frame) -> float:
        if self._upright:
            return self.area.height
        return min(self.area.width, (frame.width or math.inf) - self.area.left)

    def _move_on(self, time: float) -> None:
        for thing in self._things:
            thing.near -= (thing.speed or 0) * (time - (time if self._time is None else self._time))
        self._time = time

    def _take_in(self, hit: Hit, blind: int, rows: int, time: float) -> None:
        near, far = (blind + hit.near) * self._cell_length, (blind + hit.far) * self._cell_length
        height, clearance = (rows - hit.top) * self._cell_height, (rows - hit.bottom) * self._cell_height
        thing = next(
            (t for t in self._things if near < t.far + _MATCH_PIXELS and far > t.near - _MATCH_PIXELS), None
        )
        if thing is None:
            speed = self._usual_speed()
            self._things.append(_Thing(near, far - near, height, clearance, time, speed, speed, (time, near)))
            return
        doubt = math.exp((thing.seen - time) / _LAG_SECONDS)
        thing.seen, thing.looks = time, thing.looks + 1
        if min(near, thing.near) <= blind * self._cell_length + self._spec.join:
            return  # Partly out of sight, so its course says more than its pixels.
        # A picture may be old but never early, so a lag behind its course is only partly believed.
        thing.near = min(near, near + doubt * (thing.near - near))
        # Wings flap and things enter bit by bit: the size is the most that was ever seen.
        thing.width = max(thing.width, far - near)
        thing.height, thing.clearance = max(thing.height, height), min(thing.clearance, clearance)
        thing.time_at(time)
        if thing.looks > _LOOKS_TO_TRUST:
            self._speed = thing.speed

    def _usual_speed(self) -> float | None:
        if self._speed is None:
            return None
        self._earlier_speeds.append(self._speed)
        return median_high(self._earlier_speeds)

    def _has_passed(self, thing: _Thing) -> bool:
        return thing.far - self._spec.lead * (thing.speed or 0) < self._origin

    def _still_matters(self, thing: _Thing, start: float, time: float) -> bool:
        if self._has_passed(thing):
            return False
        if thing.seen == time:
            return True
        beside_player = thing.near <= start + self._spec.join and (thing.speed or 0) > 0
        return thing.looks >= _LOOKS_TO_TRUST and (beside_player or time - thing.seen <= _UNSEEN_SECONDS)

    def _describe(self) -> dict[str, float]:
        if not self._things:
            return {} if self._speed is None else {"speed": self._speed}
        # A flicker must not take the place of a thing that has been followed.
        things = [each for each in self._things if each.looks >= _LOOKS_TO_TRUST] or self._things
        thing = things[0]
        distance = thing.near - self._origin - self._spec.body
        found = {
            "distance": distance,
            "width": thing.width,
            "height": thing.height,
            "clearance": thing.clearance,
        }
        if len(things) > 1:
            found["gap"] = things[1].near - thing.far
        if thing.speed is not None:
            found["speed"] = thing.speed
            if thing.speed > 0:
                found |= {
                    "contact": thing.steadied(distance / thing.speed),
                    "passed": (thing.far - self._origin) / thing.speed,
                }
        return found

    def overlays(self) -> Sequence[Overlay]:
        def corner(length: float, height: float) -> tuple[float, float]:
            along, across = self._near_edge + self._sign * length, self._floor - height
            return (across, along) if self._upright else (along, across)

        return [
            Overlay(
                "box", [corner(thing.near, thing.height), corner(thing.far, thing.clearance)], FOUND_COLOUR
            )
            for thing in self._things
        ]


_RATES_AVERAGED = 10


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
        distance = reach if hit is None else hit  # So coming into reach is a fall too.
        then, before = self._last or (frame.time, distance)
        self._last = frame.time, distance
        if distance < before and frame.time > then:
            self._rates.append((before - distance) / (frame.time - then))
            self._speed = max(self._speed, fmean(self._rates))
        if hit is None or distance > before + span / 2:  # A smaller rise is a gap within one thing.
            self._size = 0
        if hit is None:
            return {"speed": self._speed}
        self._size = max(self._size, *(offset - hit for offset in offsets if offset - hit <= span))
        return {"distance": hit, "size": self._size, "speed": self._speed}
