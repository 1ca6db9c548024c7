"""Drawing objects over the game."""

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.base import Colour
from screenbot.spec.protocols import Overlay
from screenbot.vision.palette import Floats
from screenbot.world.objects.tracking import Objects


def box(
    place: NDArray[np.floating],
    size: Floats | tuple[float, float],
    step: int,
    colour: Colour,
    label: str = "",
) -> Overlay:
    corners = [(place + side * np.array(size) / 2) * step for side in (-1, 1)]
    return Overlay("box", [(float(x), float(y)) for x, y in corners], colour, label)


def boxes(objects: Objects, step: int, colour: Colour) -> list[Overlay]:
    return [box(place, size, step, colour) for place, size in zip(objects.places, objects.sizes, strict=True)]
