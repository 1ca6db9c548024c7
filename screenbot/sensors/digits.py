"""The `number` and `digits` sensors, which read a number."""

import re
from collections.abc import Mapping

import numpy as np

from screenbot.sensors.base import AreaSensor, Context
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Frame, Mask, Values
from screenbot.spec.sensors.state import DigitsSpec, NumberSpec
from screenbot.vision.covered_digits import CoveredFont, find_cover
from screenbot.vision.digits import UNREADABLE, Font, first_number, without_unit
from screenbot.vision.images import grey
from screenbot.vision.number_line import Found, Wanted, sure_value
from screenbot.vision.numbers import numbers_in
from screenbot.vision.recogniser import HEIGHT, recognise
from screenbot.vision.smooth_digits import SmoothFont
from screenbot.vision.taught_font import Ink, TaughtFont
from screenbot.vision.text import read_line

_LEAST_SECONDED = 0.03
_LEAST_TEXT_CONFIDENCE = 0.75
_MOST_GAIN = 4
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class NumberReader:
    """Reads the wanted number in pictures of one area. The result depends on the picture alone."""

    def __init__(self, wanted: Wanted, font: TaughtFont | None = None, edges: tuple[int, ...] = ()) -> None:
        """`edges` are the columns of the area's sides beyond which the number may go on."""
        self._wanted, self._font, self._edges = wanted, font, edges
        self._pixels, self._is_asked = b"", False
        self._found: Found | None = None
        self._candidates: Mapping[float, float] = {}
        # The first reading takes longer than many decisions, so it must not wait for play.
        recognise(np.zeros((HEIGHT, HEIGHT), np.uint8))

    def read(self, picture: Pixels) -> Mapping[float, float]:
        """Return the probability of each value."""
        if (pixels := picture.tobytes()) != self._pixels:
            marks = recognise(picture)
            self._found = found = self._wanted.find(
                self._font.corrected(picture, marks) if self._font else marks
            )
            self._is_asked = False
            is_whole = found and not any(map(found.reaches, self._edges))
            self._pixels, self._candidates = pixels, found.candidates if found and is_whole else {}
        return self._candidates

    def read_again(self, picture: Pixels) -> Mapping[float, float]:
        """Return as `read` does, but settle a doubt by the text recogniser. That is too slow for play."""
        candidates = self.read(picture)
        if self._found and candidates and sure_value(candidates) is None and not self._is_asked:
            self._is_asked = True
            for line in map(read_line, (picture, _close_up(picture, self._found))):
                text = line.text if line.confidence >= _LEAST_TEXT_CONFIDENCE else ""
                seconded = {each.value for each in numbers_in(text, self._wanted.decimal)}
                agreed = [each for each in seconded if candidates.get(each, 0) >= _LEAST_SECONDED]
                if len(agreed) == 1:
                    self._candidates = {agreed[0]: 1}
                    break
        return self._candidates


def _close_up(picture: Pixels, found: Found) -> Pixels:
    """Return a number with room for a digit on each side, a margin, and faint strokes made strong."""
    height = found.rows[1] - found.rows[0]
    part = grey(picture)[:, max(0, round(found.left - 1.5 * height)) : round(found.right + 1.5 * height)]
    ground = float(np.median(part))
    gain = np.clip(255 / max(1, np.percentile(abs(part - ground), 95)), 1, _MOST_GAIN)
    strong = np.clip(ground + (part - ground) * gain, 0, 255).astype(np.uint8)
    return np.pad(strong, round(height / 4), constant_values=ground)


def open_edges(area: Area, game_width: int) -> tuple[int, ...]:
    """Return the columns of an area's sides, but for those that are the game's own."""
    sides = {0: area.left > 0, area.columns: area.left + area.width < game_width}
    return tuple(column for column, is_open in sides.items() if is_open)


def _readable(pixels: Pixels, frame: Frame) -> Pixels:
    """Return pixels of text the right way round. A mirrored game does not reverse its text."""
    return pixels[:, ::-1].copy() if frame.mirrored else pixels


def _values(candidates: Mapping[float, float]) -> dict[str, float]:
    value = sure_value(candidates)
    return {} if value is None else {"value": value}


class Number(AreaSensor):
    def __init__(self, spec: NumberSpec, context: Context) -> None:
        super().__init__(spec, context)
        self.area = Area(*spec.area, *spec.step, colour=True, anchor=spec.anchor)
        self.areas = (self.area,)
        font = None
        if spec.font and spec.colour:
            ink, strip = Ink(spec.colour, spec.contrast, spec.inverse), context.grey_image(spec.font)
            font = TaughtFont.from_strip(ink, strip, spec.characters)
            if len(font.glyphs[0].levels) != self.area.rows:
                raise ValueError(
                    f"{spec.font} is for an area of another height. Remove it, or calibrate again"
                )
        column, icon_column = (
            None if x is None else (x - self.area.left) / self.area.step_x for x in (spec.x, spec.icon_x)
        )
        wanted = Wanted(column, spec.label, spec.place, spec.decimal, icon_column)
        self._reader = NumberReader(wanted, font, open_edges(self.area, context.game.calibration.size[0]))

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        self.candidates = self._reader.read(_readable(frame.pixels[self.area], frame))
        return _values(self.candidates)

    def read_carefully(self, frame: Frame, values: Values) -> dict[str, float]:
        self.candidates = self._reader.read_again(_readable(frame.pixels[self.area], frame))
        return _values(self.candidates)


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
        if spec.covered or spec.verify:
            self.area = self.area._replace(colour=True)
            self.areas = (self.area, *self.areas[1:])
        self._witness = None
        if spec.verify or not spec.glyphs:
            self._witness = NumberReader(
                Wanted(), edges=open_edges(self.area, context.game.calibration.size[0])
            )
        self._last_cells, self._last_text = b"", ""

    def mask(self, frame: Frame) -> Mask:
        mask = _readable(super().mask(frame), frame)
        return without_unit(mask, self._spec.unit_width / self.area.step_x) if self._spec.unit_width else mask

    def read_carefully(self, frame: Frame, values: Values) -> dict[str, float]:
        if self._witness:
            self._witness.read_again(_readable(frame.pixels[self.area], frame))
        return self.read(frame, values)

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        mask, pixels = self.mask(frame), _readable(frame.pixels[self.area], frame)
        if (cells := mask.tobytes()) != self._last_cells:
            self._last_cells, self._last_text = cells, self._text(pixels, mask)
        by_glyphs = first_number(self._last_text)
        if self._witness:
            self.candidates = self._verified(by_glyphs, self._witness.read(pixels))
            return _values(self.candidates)
        return {} if by_glyphs is None else {"value": by_glyphs}

    def _text(self, pixels: Pixels, mask: Mask) -> str:
        if self._covered_font and (text := self._covered_font.read(mask, find_cover(pixels))):
            return text
        if isinstance(self._font, SmoothFont):
            return self._font.read(grey(pixels), mask)
        return self._font.read(mask, self._spec.pitch) if self._font else UNREADABLE

    def _verified(self, by_glyphs: float | None, recognised: Mapping[float, float]) -> Mapping[float, float]:
        """Glyphs take an unknown character for the nearest known one, so the recogniser must not differ."""
        # Glyphs that spell more than a number have met a separator or a suffix that they do not know.
        if by_glyphs is None or not _PLAIN_NUMBER.fullmatch(self._last_text.strip("x")):
            return recognised
        against = sum(probability for value, probability in recognised.items() if value != by_glyphs)
        if against <= 0.5:
            return {by_glyphs: 1}
        return {value: probability / 2 for value, probability in recognised.items()} | {by_glyphs: 0.5}
