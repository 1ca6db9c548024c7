"""Finding a game by two landmarks that lie far apart, whose distance gives the scale exactly."""

import math

from screenbot.spec.finders import LandmarkFinder, PairFinder
from screenbot.spec.geometry import Area, View
from screenbot.spec.protocols import Pixels
from screenbot.vision.images import grey, sample
from screenbot.vision.locate.landmark import find_landmark
from screenbot.vision.templates import best_match

_SCALE_DOUBT = 0.04
_PASSES = 2


def find_pair(
    picture: Pixels, templates: tuple[Pixels, Pixels], finder: PairFinder, size: tuple[int, int]
) -> View | None:
    first = LandmarkFinder(
        kind="landmark",
        image=finder.images[0],
        at=finder.at[0],
        scales=finder.scales,
        likeness=finder.likeness,
    )
    if not (view := find_landmark(grey(picture), templates[0], first, size)):
        return None
    distance = math.dist(*finder.at)
    margin = math.ceil(_SCALE_DOUBT * distance)
    for _ in range(_PASSES):
        corners = []
        for template, (x, y) in zip(templates, finder.at, strict=True):
            near = Area(
                x - margin, y - margin, template.shape[1] + 2 * margin, template.shape[0] + 2 * margin
            )
            match = best_match(sample(picture, view, near), template, invertible=False)
            if match.likeness < finder.likeness:
                return None
            corners.append(view.to_screen(near.left + match.left, near.top + match.top))
        scale = math.dist(*corners) / distance
        scale = round(scale) if abs(scale - round(scale)) * distance < 1 else scale
        left, top = (seen - scale * at for seen, at in zip(corners[0], finder.at[0], strict=True))
        view = View(round(left), round(top), scale, size)
    return view
