"""The `track`, `offset`, `count` and `crossing` sensors, which use the values of other sensors."""

import math
from collections.abc import Sequence

from screenbot.sensors.base import Context, Sensor
from screenbot.spec.protocols import Frame, Overlay, Values
from screenbot.spec.sensors.derived import CountSpec, CrossingSpec, OffsetSpec, TrackSpec, WithinSpec
from screenbot.vision.tracking import Flight, Forecast, Track

_FORECAST_COLOUR = (255, 90, 90)
_OVERLAY_PIXELS = 6
_NEAR_PIXELS = 60
_CLEAR_PIXELS = 120


class Tracker(Sensor):
    def __init__(self, spec: TrackSpec, context: Context) -> None:
        self._spec = spec
        self.reset()

    def reset(self) -> None:
        self._track = Track(self._spec.window, self._spec.hold, self._spec.leap)

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        return self._track.update(frame.time, values.get(self._spec.of))


class Offset(Sensor):
    def __init__(self, spec: OffsetSpec, context: Context) -> None:
        self._spec = spec

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        value, minus = values.get(self._spec.of), self._spec.minus
        other = values.get(minus) if isinstance(minus, str) else minus
        if value is None or other is None:
            return {}
        return {"value": value - other, "size": abs(value - other)}


class Within(Sensor):
    def __init__(self, spec: WithinSpec, context: Context) -> None:
        self._spec = spec

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        value, (low, high) = values.get(self._spec.of), self._spec.between
        return {"on": float(value is not None and low <= value <= high)}


class Count(Sensor):
    def __init__(self, spec: CountSpec, context: Context) -> None:
        self._spec = spec
        self.reset()

    def reset(self) -> None:
        self._count = 0
        self._was_below = False

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        below = values.get(self._spec.of, self._spec.below) < self._spec.below
        self._count += self._was_below and not below
        self._was_below = below
        return {"value": self._count}


class Crossing(Sensor):
    def __init__(self, spec: CrossingSpec, context: Context) -> None:
        self._spec, self._horizontal = spec, spec.y is not None
        self._along, self._across = spec.needs if self._horizontal else reversed(spec.needs)
        self._line = spec.y if spec.y is not None else spec.x or 0
        # Objects approach from the side on which most of the game lies.
        self._side = math.copysign(1, context.game.calibration.size[self._horizontal] / 2 - self._line)
        self.reset()

    def reset(self) -> None:
        self._flight = Flight(self._spec.walls, self._spec.window, self._spec.hold)
        self._forecast: Forecast | None = None
        self._returns = 0
        self._arrived = False

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        if self._along in values and self._across in values:
            distance = (values[self._across] - self._line) * self._side
            self._flight.update(frame.time, distance, values[self._along])
            self._count_return(distance)
        self._forecast = self._flight.forecast(frame.time)
        return {"returns": self._returns, **(self._forecast._asdict() if self._forecast else {})}

    def _count_return(self, distance: float) -> None:
        """Count a return if the object next appears nearby. After a miss, it next appears far away."""
        if distance < _NEAR_PIXELS:
            self._arrived |= self._forecast is not None
        elif self._arrived:
            self._returns += distance < _CLEAR_PIXELS
            self._arrived = False

    def overlays(self) -> Sequence[Overlay]:
        if not self._forecast:
            return ()
        x, y = (self._forecast.at, self._line) if self._horizontal else (self._line, self._forecast.at)
        corners = [(x - _OVERLAY_PIXELS, y - _OVERLAY_PIXELS), (x + _OVERLAY_PIXELS, y + _OVERLAY_PIXELS)]
        return [Overlay("box", corners, _FORECAST_COLOUR)]
