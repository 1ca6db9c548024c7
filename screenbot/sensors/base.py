"""A calibration's masks, applied to frames."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from screenbot.spec.calibration import Game
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels, decode
from screenbot.spec.protocols import Frame, Mask, Overlay, Values
from screenbot.spec.sensors.base import ColourMask, InkMask, MaskSpec, ReaderBase
from screenbot.vision import masks
from screenbot.vision.images import grey

_LINE_SAMPLES = 24


class Masker:
    """One mask. Sensors share it, so that what it learns from a frame is worked out once."""

    def __init__(self, spec: MaskSpec) -> None:
        self._spec = spec
        self.colour = isinstance(spec, ColourMask)
        self.areas: tuple[Area, ...] = ()
        if isinstance(spec, InkMask) and spec.line:
            self.areas = (Area(*spec.line, step_x=max(1, spec.line[2] // _LINE_SAMPLES)),)
        self._frame: Frame | None = None
        self._shades = (0, 0)

    def apply(self, frame: Frame, area: Area, edge: int = 0) -> Mask:
        """Leaves out what lies beyond a desktop's game, and the last `edge` pixels within it."""
        mask = self._match(frame, area)
        if frame.width and area.anchor == "left":  # Other anchors move their areas into a narrow game.
            mask[:, max(0, math.ceil((frame.width - edge - area.left) / area.step_x)) :] = False
        return mask

    def _match(self, frame: Frame, area: Area) -> Mask:
        spec, pixels = self._spec, frame.pixels[area]
        if isinstance(spec, ColourMask):
            return masks.near_colour(pixels, spec.colour, spec.tolerance)
        if not spec.line:
            return masks.unlike_background(pixels, spec.contrast)
        if frame is not self._frame:
            self._frame, self._shades = frame, masks.line_shades(frame.pixels[self.areas[0]])
        paper, ink = self._shades
        if abs(ink - paper) < max(spec.contrast, 1):
            return np.zeros(pixels.shape, np.bool_)
        return masks.like_ink(pixels, paper, ink)


AREA_COLOUR = (0, 140, 255)
FOUND_COLOUR = (0, 190, 80)


@dataclass(frozen=True)
class Context:
    """What a sensor is built with."""

    game: Game
    maskers: Mapping[str, Masker]

    def grey_image(self, name: str) -> Pixels:
        return grey(decode(self.game.files[name]))


class Sensor:
    areas: tuple[Area, ...] = ()
    """The pixels that `read` needs."""

    def reset(self) -> None:
        """Forget the last episode."""

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        """This sensor's values by field, given those of the sensors above it."""
        raise NotImplementedError

    def can_extrapolate(self, time: float) -> bool:
        """Whether `extrapolate` may stand in for a `read` at this time."""
        return not self.areas

    def extrapolate(self, time: float, values: Values) -> dict[str, float]:
        """As `read`, but from what it has seen so far."""
        return self.read(Frame(time, {}), values)

    def overlays(self) -> Sequence[Overlay]:
        """What the last `read` found."""
        return ()


class AreaSensor(Sensor):
    """A sensor that looks at one area through a mask."""

    def __init__(self, spec: ReaderBase, context: Context) -> None:
        self._masker = context.maskers[spec.mask]
        self.area = Area(*spec.area, *spec.step, colour=self._masker.colour, anchor=spec.anchor)
        self.areas = (self.area, *self._masker.areas)

    def mask(self, frame: Frame) -> Mask:
        return self._masker.apply(frame, self.area)
