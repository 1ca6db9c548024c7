"""Sensors that work from other sensors' values."""

from screenbot.game.sensors.base import Context, Sensor
from screenbot.spec.protocols import Frame, Values
from screenbot.spec.sensors.derived import CountSpec, OffsetSpec, TrackSpec
from screenbot.vision.tracks import Track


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
