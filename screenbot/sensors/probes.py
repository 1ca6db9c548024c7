"""The `probe` and `still` sensors, which test whether an area matches a pattern or has stopped changing."""

import numpy as np

from screenbot.sensors.base import AreaSensor, Context
from screenbot.spec.protocols import Frame, Values
from screenbot.spec.sensors.state import ProbeSpec, StillSpec
from screenbot.vision.images import best_match, grey

_MAX_UNREAD_SECONDS = 1


class Probe(AreaSensor):
    def __init__(self, spec: ProbeSpec, context: Context) -> None:
        super().__init__(spec, context)
        self._spec = spec
        self._template = None
        if spec.image:
            self._template = context.grey_image(spec.image)[:: spec.step[1], :: spec.step[0]].copy()
            self.areas = (self.area,)
            if self._template.shape[0] > self.area.rows or self._template.shape[1] > self.area.columns:
                raise ValueError(f"{spec.image} is larger than the area")
            if self._template.min() == self._template.max():
                raise ValueError(f"{spec.image} is one flat shade, which matches anything; use a colour mask")

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        if self._template is None:
            level = int(np.count_nonzero(self.mask(frame))) / (self.area.rows * self.area.columns)
        else:
            pixels = grey(frame.pixels[self.area])
            flat = pixels.min() == pixels.max()
            # A mirrored game reverses its pictures but not its words.
            ways = (self._template, self._template[:, ::-1].copy()) if frame.mirrored else (self._template,)
            level = (
                0 if flat else max(best_match(pixels, way, self._spec.invertible).likeness for way in ways)
            )
        low, high = self._spec.between
        return {"level": level, "on": float(low <= level <= high)}


class Still(AreaSensor):
    def __init__(self, spec: StillSpec, context: Context) -> None:
        super().__init__(spec, context)
        timing = context.game.calibration.timing
        self._after = spec.after
        self._longest_gap = _MAX_UNREAD_SECONDS + max(timing.phase_seconds, timing.decide_seconds)
        self.reset()

    def reset(self) -> None:
        self._shown = b""
        self._since = self._last_read = 0.0

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        shown = frame.pixels[self.area].tobytes()
        # After a long gap between reads, the page may have been reloaded.
        if shown != self._shown or not 0 <= frame.time - self._last_read <= self._longest_gap:
            self._shown, self._since = shown, frame.time
        self._last_read = frame.time
        seconds = frame.time - self._since
        return {"seconds": seconds, "on": float(seconds >= self._after)}
