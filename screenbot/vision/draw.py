"""Overlays: marks drawn on a picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from screenbot.spec.geometry import View
from screenbot.spec.protocols import Mark, Pixels


def with_marks(picture: Pixels, view: View, marks: Iterable[Mark]) -> Pixels:
    """A copy of an RGB picture, with marks drawn on the game that lies at `view`."""
    canvas = picture.copy()
    thickness = max(1, round(view.scale / 2))
    for mark in marks:
        points = np.rint([view.to_screen(x, y) for x, y in mark.points]).astype(np.int32)
        if mark.shape == "box":
            cv2.rectangle(canvas, points[0].tolist(), points[1].tolist(), mark.colour, thickness)
        else:
            cv2.polylines(canvas, [points], False, mark.colour, thickness + 1, cv2.LINE_AA)
        if mark.label:
            corner = int(points[0][0]) + 2, max(12, int(points[0][1]) - 4)
            size = 0.3 + 0.08 * view.scale
            cv2.putText(
                canvas, mark.label, corner, cv2.FONT_HERSHEY_SIMPLEX, size, mark.colour, 1, cv2.LINE_AA
            )
    return canvas
