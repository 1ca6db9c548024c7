"""For how long an area has not changed."""

from screenbot.game.sensors.base import AreaSensor, Context
from screenbot.spec.protocols import Frame, Values
from screenbot.spec.sensors.still import StillSpec

_UNWATCHED_SECONDS = 1


class Still(AreaSensor):
    def __init__(self, spec: StillSpec, context: Context) -> None:
        super().__init__(spec, context)
        timing = context.game.calibration.timing
        self._after = spec.after
        self._longest_gap = _UNWATCHED_SECONDS + max(timing.phase_seconds, timing.decide_seconds)
        self.reset()

    def reset(self) -> None:
        self._shown = b""
        self._since = self._looked = 0.0

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        shown = frame.pixels[self.area].tobytes()
        # While nobody looked, the page may have been loaded again.
        if shown != self._shown or not 0 <= frame.time - self._looked <= self._longest_gap:
            self._shown, self._since = shown, frame.time
        self._looked = frame.time
        seconds = frame.time - self._since
        return {"seconds": seconds, "on": float(seconds >= self._after)}
