"""The sign of a screen that differs from play only in colour, as by a lamp or by dimming."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from screenbot.calibrate import boxes, patches
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.frame_log import Rectangle, cut
from screenbot.spec.images import Pixels
from screenbot.vision.images import common_colours
from screenbot.vision.masks import near_colour

_TOLERANCE = 16
_LEAST_PIXELS = 50
_LEAST_SHARE = 0.2
# The colour must be this many times as common as it is on any other screen.
_LEAST_RATIO = 2


@dataclass(frozen=True)
class ColourSign:
    area: Rectangle
    colour: patches.Colour
    threshold: float = 0
    """The least share of the area that has the colour."""

    @property
    def step(self) -> int:
        return min(8, 1 + min(self.area[2:]) // 16)

    def level(self, picture: Pixels) -> float:
        thinned = cut(picture, self.area)[:: self.step, :: self.step].copy()
        return float(near_colour(thinned, self.colour, _TOLERANCE).mean())

    def is_on(self, picture: Pixels) -> bool:
        return self.level(picture) >= self.threshold

    def add_to(self, draft: Draft, name: str, region: Rectangle) -> str:
        """Add this sign as a probe of a game in `region`, and return the probe's name."""
        probe: Table = {
            "kind": "probe",
            "area": boxes.relative(self.area, region),
            "step": (self.step, self.step),
            "between": (round(self.threshold, 2), 1),
        }
        return draft.add_sensor(name, probe, patches.colour_mask(self.colour, _TOLERANCE))


def colour_sign(picture: Pixels, others: Sequence[Pixels]) -> ColourSign | None:
    """Return a patch of an RGB picture whose colour is far rarer in the others."""
    unlike = np.logical_and.reduce([patches.differs(picture, each) for each in others])
    for colour in common_colours(picture[unlike], 3) if unlike.any() else ():
        matching = near_colour(picture, colour, _TOLERANCE)
        elsewhere = max(near_colour(each, colour, _TOLERANCE).sum() for each in others)
        if matching.sum() < max(_LEAST_PIXELS, _LEAST_RATIO * elsewhere):
            continue
        sign = ColourSign(boxes.bounds(matching), colour)
        share, rival_share = sign.level(picture), max(map(sign.level, others))
        if share > _LEAST_SHARE:
            return replace(sign, threshold=(share + rival_share) / 2)
    return None
