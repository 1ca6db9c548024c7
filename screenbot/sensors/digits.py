"""The `number` and `digits` sensors, which read a number."""

import re

from screenbot.sensors.base import AreaSensor, Context
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Frame, Mask, Values
from screenbot.spec.sensors.state import DigitsSpec, NumberSpec
from screenbot.vision.covered_digits import CoveredFont, find_cover
from screenbot.vision.digits import UNREADABLE, Font, first_number, without_unit
from screenbot.vision.images import grey
from screenbot.vision.ink import Ink
from screenbot.vision.learned_font import strip_to_shapes
from screenbot.vision.number_line import Wanted
from screenbot.vision.number_reader import NumberReader, Result
from screenbot.vision.smooth_digits import SmoothFont

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def _readable(pixels: Pixels, frame: Frame) -> Pixels:
    """Return pixels of text the right way round. A mirrored game does not reverse its text."""
    return pixels[:, ::-1].copy() if frame.mirrored else pixels


def _flush_edges(area: Area, context: Context) -> tuple[bool, bool]:
    return area.left == 0, area.left + area.width == context.game.calibration.size[0]


def _values(result: Result) -> dict[str, float]:
    return {} if result.value is None else {"value": result.value}


class Number(AreaSensor):
    def __init__(self, spec: NumberSpec, context: Context) -> None:
        super().__init__(spec, context)
        self.area = Area(*spec.area, *spec.step, colour=True, anchor=spec.anchor)
        self.areas = (self.area,)
        shapes = strip_to_shapes(context.grey_image(spec.glyphs), spec.characters) if spec.glyphs else []
        if shapes and len(shapes[0].levels) != self.area.rows:
            raise ValueError(
                f"{spec.glyphs} is for an area of another height. Remove glyphs, or calibrate again"
            )
        column = None if spec.x is None else (spec.x - self.area.left) / self.area.step_x
        ink = Ink(spec.colour, spec.contrast, spec.style, spec.slant) if spec.colour else None
        wanted = Wanted(column, spec.label, spec.place, spec.decimal, _flush_edges(self.area, context))
        self._reader = NumberReader(wanted, ink, shapes, odd_font=spec.odd_font)

    def reset(self) -> None:
        self._reader.reset()

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        result = self._reader.read(_readable(frame.pixels[self.area], frame))
        self.unclear = result.unclear
        return _values(result)


class Digits(AreaSensor):
    def __init__(self, spec: DigitsSpec, context: Context) -> None:
        super().__init__(spec, context)
        self._spec = spec
        self._font: Font | SmoothFont | None = None
        self._covered_font: CoveredFont | None = None
        if spec.glyphs:
            font = context.grey_image(spec.glyphs) > 127, spec.characters
            self._font = SmoothFont(*font, spec.pitch) if spec.smooth and spec.pitch else Font(*font)
            self._covered_font = CoveredFont(*font) if spec.covered else None
        if spec.covered:
            self.area = self.area._replace(colour=True)
            self.areas = (self.area, *self.areas[1:])
        self._witness = (
            NumberReader(Wanted(flush=_flush_edges(self.area, context)))
            if spec.verify or not spec.glyphs
            else None
        )
        self._last_cells, self._last_text = b"", ""
        self._contradicted = False

    def reset(self) -> None:
        self._last_cells, self._last_text, self._contradicted = b"", "", False
        if self._witness:
            self._witness.reset()

    def mask(self, frame: Frame) -> Mask:
        mask = _readable(super().mask(frame), frame)
        return without_unit(mask, self._spec.unit_width / self.area.step_x) if self._spec.unit_width else mask

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        mask, pixels = self.mask(frame), _readable(frame.pixels[self.area], frame)
        before = self._last_text
        if (cells := mask.tobytes()) != self._last_cells:
            self._last_cells, self._last_text = cells, self._text(pixels, mask)
        result = Result(first_number(self._last_text))
        if self._witness:
            is_news = result.value is not None and self._last_text != before and not self._contradicted
            result = self._verified(result.value, self._witness.read(pixels, insist=is_news))
        self.unclear = result.unclear
        return _values(result)

    def _text(self, pixels: Pixels, mask: Mask) -> str:
        if self._covered_font and (text := self._covered_font.read(mask, find_cover(pixels))):
            return text
        if isinstance(self._font, SmoothFont):
            return self._font.read(grey(pixels), mask)
        return self._font.read(mask, self._spec.pitch) if self._font else UNREADABLE

    def _verified(self, by_glyphs: float | None, witness: Result) -> Result:
        """Glyphs take an unknown character for the nearest known one, so a second reading must not differ."""
        if witness.value is None:
            is_trusted = (
                by_glyphs is not None
                and not (self._contradicted or witness.unclear)
                and _PLAIN_NUMBER.fullmatch(self._last_text.strip("x"))
            )
            return Result(by_glyphs) if is_trusted else Result(None, witness.unclear or by_glyphs is not None)
        if by_glyphs in (None, witness.value):
            return witness
        self._contradicted = True
        # Glyphs that spell more than a number have met a separator or a suffix that they do not know.
        return Result(None, unclear=True) if _PLAIN_NUMBER.fullmatch(self._last_text) else witness
