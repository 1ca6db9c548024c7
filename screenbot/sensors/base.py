"""The base classes of sensors, and the masks that they apply to frames."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from screenbot.spec.calibration import Game
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels, decode
from screenbot.spec.protocols import Frame, Mask, Overlay, Values
from screenbot.spec.sensors.base import ColourMask, InkMask, LightMask, MaskSpec, ReaderBase
from screenbot.vision import masks
from screenbot.vision.images import grey

_LINE_SAMPLES = 24
AREA_COLOUR = (0, 140, 255)
FOUND_COLOUR = (0, 190, 80)


class Masker:
    """Applies one mask. Sensors share it, so that a frame's ink shades are computed once."""

    def __init__(self, spec: MaskSpec) -> None:
        self._spec = spec
        self.colour = isinstance(spec, ColourMask)
        self.areas: tuple[Area, ...] = ()
        if isinstance(spec, InkMask) and spec.line:
            self.areas = (Area(*spec.line, step_x=max(1, spec.line[2] // _LINE_SAMPLES)),)
        self._frame: Frame | None = None
        self._shades = (0, 0)

    def apply(self, frame: Frame, area: Area, edge: int = 0) -> Mask:
        """Return the mask of an area, without the pixels past the game's width less `edge`."""
        mask = self._match(frame, area)
        if frame.width and area.anchor == "left":  # Other anchors move their areas into a narrow game.
            mask[:, max(0, math.ceil((frame.width - edge - area.left) / area.step_x)) :] = False
        return mask

    def _match(self, frame: Frame, area: Area) -> Mask:
        spec, pixels = self._spec, frame.pixels[area]
        if isinstance(spec, ColourMask):
            return masks.near_colour(pixels, spec.colour, spec.tolerance)
        pixels = grey(pixels)
        if isinstance(spec, LightMask):
            return masks.lightest(pixels, spec.share, spec.contrast)
        if not spec.line:
            return masks.unlike_background(pixels, spec.contrast)
        if frame is not self._frame:
            self._frame, self._shades = frame, masks.line_shades(frame.pixels[self.areas[0]])
        background, ink = self._shades
        if abs(ink - background) < max(spec.contrast, 1):
            return np.zeros(pixels.shape, np.bool_)
        return masks.like_ink(pixels, background, ink)


@dataclass(frozen=True)
class Context:
    """The game and the masks from which a sensor is built."""

    game: Game
    maskers: Mapping[str, Masker]

    def grey_image(self, name: str) -> Pixels:
        return grey(decode(self.game.files[name]))


class Sensor:
    areas: tuple[Area, ...] = ()
    """The pixels that `read` needs."""
    candidates: Mapping[float, float] = MappingProxyType({})
    """The probability of each value that the last `read` may have seen, if the sensor knows them."""

    def reset(self) -> None:
        """Forget the last episode."""

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        """Return this sensor's values by field, given those of the sensors above it."""
        raise NotImplementedError

    def can_extrapolate(self, time: float) -> bool:
        """Return whether `extrapolate` may replace a `read` at this time."""
        return not self.areas

    def extrapolate(self, time: float, values: Values) -> dict[str, float]:
        """Estimate the values at this time from earlier frames."""
        return self.read(Frame(time, {}), values)

    def overlays(self) -> Sequence[Overlay]:
        """Return overlays that show what the last `read` found."""
        return ()


class AreaSensor(Sensor):
    """A sensor that reads one area through a mask."""

    def __init__(self, spec: ReaderBase, context: Context) -> None:
        self._masker = context.maskers[spec.mask]
        self.area = Area(*spec.area, *spec.step, colour=self._masker.colour, anchor=spec.anchor)
        self.areas = (self.area, *self._masker.areas)

    def mask(self, frame: Frame) -> Mask:
        return self._masker.apply(frame, self.area)
