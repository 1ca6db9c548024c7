"""A calibration's masks, applied to frames."""

import math

import numpy as np

from screenbot.spec.geometry import Area
from screenbot.spec.masks import ColourMask, InkMask, MaskSpec
from screenbot.spec.protocols import Frame, Mask
from screenbot.vision import masks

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
