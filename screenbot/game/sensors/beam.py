"""The single ray of the classic bots."""

from collections import deque
from statistics import fmean

from screenbot.game.sensors.base import AreaSensor, Context
from screenbot.spec.protocols import Frame, Values
from screenbot.spec.sensors.rays import BeamSpec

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
        if not offsets or offsets[0] > self._spec.reach:
            self._last, self._size = None, 0
            return {"speed": self._speed}
        distance = offsets[0]
        if self._last and distance > self._last[1]:
            self._size = 0
        elif self._last and distance < self._last[1] and frame.time > self._last[0]:
            self._rates.append((self._last[1] - distance) / (frame.time - self._last[0]))
            self._speed = max(self._speed, fmean(self._rates))
        self._last = frame.time, distance
        extents = (offset - distance for offset in offsets if offset - distance <= self._spec.span)
        self._size = max(self._size, *extents)
        return {"distance": distance, "size": self._size, "speed": self._speed}
