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
