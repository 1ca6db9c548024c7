"""Turning the shapes that a learned font finds into a number, with the spacing that has been seen."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from screenbot.spec.images import Pixels
from screenbot.vision.digits import UNREADABLE
from screenbot.vision.learned_font import LearnedFont, Placed
from screenbot.vision.number_line import GAP, Found, Wanted, line_of
from screenbot.vision.text import Line


@dataclass(frozen=True)
class Speller:
    font: LearnedFont
    wanted: Wanted
    joined: float = 0
    """The widest distance seen between two digits of one number."""
    closest: float = math.inf
    """The least such distance."""
    parted: float = math.inf
    """The least distance seen between two digits with a space between them."""

    def number(self, placed: Sequence[Placed], height: int) -> Found | None:
        """Return the number that known shapes spell, unless something unknown could be a part of it."""
        if not (found := self.wanted.find(self._line(placed), height)):
            return None
        reach = max(1.1 * self.font.digit_height, 1.6 * self.font.digit_width, self.joined)
        unknown = [each for each in placed if each.character == UNREADABLE]
        if unknown and self.wanted.distance(found) > height:
            return None
        if any(each.right > found.left - reach and each.left < found.right + reach for each in unknown):
            return None
        text, number = found.line.text, found.number
        return None if UNREADABLE in (text[: number.start][-1:], text[number.end :][:1]) else found

    def with_line(self, levels: Pixels, found: Found) -> "Speller | None":
        """Return a speller that also knows a recognised line, or None if it would read another number."""
        font = self.font.with_line(levels, found.line)
        joined, closest, parted = self.joined, self.closest, self.parted
        placed, slack = font.read(levels), len(levels) / 4
        written = found.line.text[found.number.start : found.number.end]
        for one, other in itertools.pairwise(each for each in placed if each.character):
            if not (one.character + other.character).isdigit():
                continue
            is_within = found.left - slack < one.right and other.left < found.right + slack
            if f"{one.character} {other.character}" in found.line.text:
                parted = min(parted, _distance(one, other))
            elif is_within and one.character + other.character in written:
                closest = min(closest, _distance(one, other))
                joined = max(joined, _distance(one, other) * written.isdigit())
        speller = replace(self, font=font, joined=joined, closest=closest, parted=parted)
        spelt = speller.number(placed, len(levels))
        return speller if spelt and spelt.value == found.value else None

    def completed(self, placed: Sequence[Placed], span: tuple[int, int], part: Line) -> Line:
        """Return the line that known shapes spell, with a recognised part in place of some columns."""
        before = self._line([each for each in placed if each.right <= span[0]])
        after = self._line([each for each in placed if each.left >= span[1]])
        pieces = before, Line(GAP, (1,), (span[0],)), part, Line(GAP, (1,), (span[1],)), after
        return line_of([each for piece in pieces for each in zip(*piece, strict=True)])

    def _line(self, placed: Sequence[Placed]) -> Line:
        characters: list[tuple[str, float]] = []
        previous, after_speck = None, False
        for each in placed:
            if not each.character:
                after_speck = True
                continue
            if previous and (between := self._between(previous, each, after_speck)):
                characters.append((between, (previous.right + each.left) / 2))
            characters.append((each.character, (each.left + each.right) / 2))
            previous, after_speck = each, False
        return line_of([(character, 1, centre) for character, centre in characters])

    def _between(self, one: Placed, other: Placed, has_speck: bool) -> str:
        """Return the space between two characters, or `UNREADABLE` if it is not known what it means."""
        if not (one.character + other.character).isdigit():
            return " " * (other.left - one.right > 0.8 * self.font.digit_height)
        if other.left - one.right > 1.3 * self.font.digit_height:
            return GAP
        # A speck may be a decimal point, and two digits so close may be the halves of one.
        if has_speck or _distance(one, other) < min(0.75 * self.font.digit_width, self.closest - 0.5):
            return UNREADABLE
        if _distance(one, other) <= max(1.3 * self.font.digit_width, self.joined) + 1:
            return ""
        return " " if _distance(one, other) >= self.parted - 1 else UNREADABLE


def _distance(one: Placed, other: Placed) -> float:
    return (other.left + other.right - one.left - one.right) / 2
