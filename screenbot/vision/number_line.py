"""Turns the marks in a line into numbers, each with the probability of every value that it may have."""

import bisect
import functools
import heapq
import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from screenbot.spec.sensors.state import DecimalMark
from screenbot.vision.numbers import Number, is_labelled, numbers_in
from screenbot.vision.recogniser import COVERED, ICON, Mark

SURE = 0.9
"""A value with this probability counts as read."""

# Points that were just won float past with a plus sign, and "48/50" is 48 out of a limit.
_NOT_A_SCORE = re.compile(r"(\+|\d ?/ ?)$")
# A covered character beside a number may be one of its digits. So may a lone letter, unless it is a unit.
_DOUBTFUL_START = re.compile(r"(\?[.,:']?|\d[A-Za-z#]|(?<![A-Za-z#])[SsZzBbGgDQqTOoIl#])$")
_DOUBTFUL_END = re.compile(r"[.,:']?\?|(?![msxX])[A-Za-z#](?![A-Za-z#])")
# These are distances between the middles of characters, in digits' heights. The next digit of a number
# is within the first, and characters that are farther apart than the second do not belong together.
_REACH, _WIDE_GAP = 1.3, 1.8
_GAP = "\t"
# A digit is about this wide for its height.
_USUAL_PITCH = 0.7
_SPELLINGS = 16
_ASTRAY_SHARE = 0.6
_LEAST_ICON_SHARE = 0.15


class Found(NamedTuple):
    """A number in a line."""

    candidates: Mapping[float, float]
    """The probability of each value. What they lack to 1 is the chance that it cannot be read."""
    text: str
    label: str
    left: float
    right: float
    """The columns of the middles of its first and last characters."""
    rows: tuple[float, float]

    @property
    def value(self) -> float | None:
        return sure_value(self.candidates)

    def reaches(self, edge: float) -> bool:
        """Return whether an edge of the picture is so near that a further digit would not show."""
        height = self.rows[1] - self.rows[0]
        pitch = (
            (self.right - self.left) / (len(self.text) - 1) if len(self.text) > 1 else _USUAL_PITCH * height
        )
        return min(abs(self.left - edge), abs(self.right - edge)) < pitch / 2 + height / 10


class Wanted(NamedTuple):
    """Says which of a line's numbers to read."""

    column: float | None = None
    """It usually lies on this column."""
    label: str = ""
    place: tuple[int, int] = (1, 1)
    """Which of how many numbers it usually is."""
    decimal: DecimalMark | None = None
    icon_column: float | None = None
    """An icon usually stands beside it, on this column."""

    def find(self, marks: Sequence[Mark]) -> Found | None:
        """Return the number, or None if the line has none or nothing tells which of several it is."""
        numbers = numbers_of(self.with_icon(marks), self.decimal)
        if labelled := [each for each in numbers if self.label and is_labelled(each.label, self.label)]:
            return min(labelled, key=self.distance)
        if self.column is None or len(numbers) == self.place[1] > 1:
            return numbers[self.place[0] - 1] if len(numbers) == self.place[1] else None
        nearest = min(numbers, key=self.distance, default=None)
        if nearest and self.distance(nearest) <= _REACH * (nearest.rows[1] - nearest.rows[0]):
            return nearest
        if nearest and len(numbers) == self.place[1]:
            # Words may have pushed the score aside, or this is a record that shows while the score blinks.
            doubted = {value: _ASTRAY_SHARE * each for value, each in nearest.candidates.items()}
            return nearest._replace(candidates=doubted)
        return None

    def with_icon(self, marks: Sequence[Mark]) -> Sequence[Mark]:
        """Return the marks with no doubt about the icon, if it seems to be in its place."""
        if self.icon_column is None:
            return marks
        column, slack = self.icon_column, _digit_height(marks) / 3
        return [
            mark._replace(options=[(ICON, 1)])
            if abs(mark.column - column) <= slack and ICON in dict(mark.options)
            else mark
            for mark in marks
        ]

    def distance(self, found: Found) -> float:
        return 0 if self.column is None else max(found.left - self.column, self.column - found.right, 0)


def sure_value(candidates: Mapping[float, float]) -> float | None:
    return next((value for value, probability in candidates.items() if probability >= SURE), None)


def icon_beside(marks: Sequence[Mark], found: Found) -> float | None:
    """Return the column of what may be an icon, if that is near enough to be taken for a part of a number."""
    reach = _WIDE_GAP * (found.rows[1] - found.rows[0])
    near = (mark for mark in marks if found.left - reach <= mark.column <= found.right + reach)
    others = (mark for mark in near if not mark.character.isdigit())
    return next(
        (mark.column for mark in others if dict(mark.options).get(ICON, 0) >= _LEAST_ICON_SHARE), None
    )


def numbers_of(marks: Sequence[Mark], decimal: DecimalMark | None = None) -> list[Found]:
    """Return the numbers in the likeliest spelling of a line, from left to right."""
    marks = _with_gaps(marks)
    written = [index for index, mark in enumerate(marks) if mark.character]
    text = _text(marks)
    found = []
    for number in numbers_in(text, decimal):
        if _NOT_A_SCORE.search(text[: number.start]):
            continue
        own = [marks[index] for index in written[number.start : number.end]]
        tops, bottoms = zip(*(mark.rows for mark in own if mark.character.isdigit()), strict=True)
        rows = sum(tops) / len(tops), sum(bottoms) / len(bottoms)
        # Its neighbours may be digits that were taken for something else.
        reach = _REACH * (rows[1] - rows[0])
        start = bisect.bisect_left(marks, own[0].column - reach, key=lambda mark: mark.column)
        end = bisect.bisect_right(marks, own[-1].column + reach, key=lambda mark: mark.column)
        candidates = _candidates(marks, slice(start, end), decimal)
        shown = text[number.start : number.end]
        found.append(Found(candidates, shown, number.label, own[0].column, own[-1].column, rows))
    return found


def _text(marks: Sequence[Mark]) -> str:
    return "".join(mark.character for mark in marks)


def _digit_height(marks: Sequence[Mark]) -> float:
    return max((mark.rows[1] - mark.rows[0] for mark in marks if mark.character.isdigit()), default=0)


def _with_gaps(marks: Sequence[Mark]) -> list[Mark]:
    """Return the marks with a tab in each gap that is too wide to lie within a number."""
    height = _digit_height(marks)
    written = [mark for mark in marks if mark.character.strip()]
    gaps = [
        Mark((before.column + after.column) / 2, [(_GAP, 1)], before.rows)
        for before, after in itertools.pairwise(written)
        if after.column - before.column > _WIDE_GAP * height
    ]
    return sorted([*marks, *gaps])


def _candidates(marks: Sequence[Mark], window: slice, decimal: DecimalMark | None) -> dict[float, float]:
    """Add up the probabilities of the spellings of a window by the value that each gives."""
    spellings = [("", 1.0)]
    for mark in marks[window]:
        longer = [(text + each, chance * share) for text, chance in spellings for each, share in mark.options]
        spellings = heapq.nlargest(_SPELLINGS, longer, key=lambda spelling: spelling[1])
    before, after = _text(marks[: window.start]), _text(marks[window.stop :])
    before, after = before.replace(COVERED, " "), after.replace(COVERED, " ")
    candidates: defaultdict[float, float] = defaultdict(float)
    for spelling, probability in spellings:
        if (value := _spelled_value(before, spelling, after, decimal)) is not None:
            candidates[value] += probability
    return dict(candidates)


# A changing background gives the same spellings look after look.
@functools.lru_cache(maxsize=4096)
def _spelled_value(before: str, spelling: str, after: str, decimal: DecimalMark | None) -> float | None:
    """Return the value of the one number that a part of a line belongs to, if it stands clear."""
    text = before + spelling + after
    start, end = len(before), len(before) + len(spelling)
    within = [each for each in numbers_in(text, decimal) if each.start < end and each.end > start]
    within = [each for each in within if not _NOT_A_SCORE.search(text[: each.start])]
    return within[0].value if len(within) == 1 and _stands_clear(within[0], text) else None


def _stands_clear(number: Number, text: str) -> bool:
    return not (_DOUBTFUL_START.search(text[: number.start]) or _DOUBTFUL_END.match(text[number.end :]))
