"""Tells which colour profile a picture of a game is in, where nothing says so."""

import itertools
from collections.abc import Sequence

from screenbot.spec.colour import to_srgb
from screenbot.spec.images import Pixels
from screenbot.spec.page import BorderFinder, PageSpec
from screenbot.vision.masks import near_colour

# A dull colour differs by only two levels between profiles, and a vivid one loses three in rounding.
_TOLERANCES = (1, 3)
_LEAST_PIXELS = 20
_CLEAR_RATIO = 4


def likeliest_profile(page: PageSpec, picture: Pixels, profiles: Sequence[bytes | None]) -> bytes | None:
    """Return the first of one or two profiles, unless the game's colours clearly favour only the second."""
    colours = {*page.colours, *(each.colour for each in page.finders if isinstance(each, BorderFinder))}
    if not colours or len(profiles) == 1:
        return profiles[0]
    pictures = [to_srgb(picture, profile) for profile in profiles]
    favoured = set()
    for colour, tolerance in itertools.product(colours, _TOLERANCES):
        counts = [int(near_colour(each, colour, tolerance).sum()) for each in pictures]
        if max(counts) > _LEAST_PIXELS + _CLEAR_RATIO * min(counts):
            favoured.add(counts.index(max(counts)))
    return profiles[min(favoured, default=0)]
