"""Looking for one picture in another."""

from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.protocols import Pixels


class Match(NamedTuple):
    likeness: float
    left: int
    top: int


def best_match(grey: Pixels, template: Pixels, invertible: bool) -> Match:
    """Where the template correlates best. Brightness and contrast make no difference."""
    if grey.shape[0] < template.shape[0] or grey.shape[1] < template.shape[1]:
        return Match(0, 0, 0)
    likeness = cv2.matchTemplate(grey, template, cv2.TM_CCOEFF_NORMED)
    _, best, _, (left, top) = cv2.minMaxLoc(np.abs(likeness) if invertible else likeness)
    return Match(min(max(best, 0), 1), left, top)
