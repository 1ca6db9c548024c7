"""A number on the screen."""

from screenbot.game.sensors.base import AreaSensor, Context
from screenbot.spec.protocols import Frame, Mask, Values
from screenbot.spec.sensors.digits import DigitsSpec
from screenbot.vision.digits import Font, first_number, without_unit
from screenbot.vision.ocr import read_text


class Digits(AreaSensor):
    def __init__(self, spec: DigitsSpec, context: Context) -> None:
        super().__init__(spec, context)
        self._spec = spec
        self._font = Font(context.grey_image(spec.glyphs) > 127, spec.characters) if spec.glyphs else None
        self._last_cells = b""
        self._number: float | None = None

    def mask(self, frame: Frame) -> Mask:
        mask = super().mask(frame)
        return without_unit(mask, self._spec.unit_width / self.area.step_x) if self._spec.unit_width else mask

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        mask = self.mask(frame)
        if (cells := mask.tobytes()) != self._last_cells:
            text = self._font.read(mask, self._spec.pitch) if self._font else read_text(mask)
            self._last_cells, self._number = cells, first_number(text)
        return {} if self._number is None else {"value": self._number}
