"""The `digits` sensor, which reads a number."""

from screenbot.sensors.base import AreaSensor, Context
from screenbot.spec.protocols import Frame, Mask, Values
from screenbot.spec.sensors.state import DigitsSpec
from screenbot.vision.digits import Font, first_number, without_unit
from screenbot.vision.images import grey
from screenbot.vision.ocr import read_text
from screenbot.vision.smooth_digits import SmoothFont


class Digits(AreaSensor):
    def __init__(self, spec: DigitsSpec, context: Context) -> None:
        super().__init__(spec, context)
        self._spec = spec
        self._font: Font | SmoothFont | None = None
        if spec.glyphs:
            font = context.grey_image(spec.glyphs) > 127, spec.characters
            self._font = SmoothFont(*font, spec.pitch) if spec.smooth and spec.pitch else Font(*font)
        self._last_cells = b""
        self._number: float | None = None

    def mask(self, frame: Frame) -> Mask:
        mask = super().mask(frame)
        return without_unit(mask, self._spec.unit_width / self.area.step_x) if self._spec.unit_width else mask

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        mask = self.mask(frame)
        if (cells := mask.tobytes()) != self._last_cells:
            self._last_cells, self._number = cells, first_number(self._text(frame, mask))
        return {} if self._number is None else {"value": self._number}

    def _text(self, frame: Frame, mask: Mask) -> str:
        if isinstance(self._font, SmoothFont):
            return self._font.read(grey(frame.pixels[self.area]), mask)
        return self._font.read(mask, self._spec.pitch) if self._font else read_text(mask)
