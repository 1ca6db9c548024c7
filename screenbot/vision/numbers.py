"""Parsing numbers as games write them: with separators, suffixes, times and labels."""

import difflib
import functools
import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from screenbot.spec.sensors.state import DecimalMark

_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "G": 9, "T": 12, "万": 4, "億": 8, "亿": 8}
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_NUMBER = re.compile(
    r"""(?P<sign>(?<![\w-])-)?[$€£¥]?(?:
        (?P<clock>\d+(?::[0-5]\d){1,2})(?P<fraction>[.,:]\d{1,3})?(?!\d)
      | (?P<units>\d+h\ ?\d+m(?:\ ?\d+s)?|\d+m\ ?\d+(?:\.\d+)?s)(?![a-z])
      | (?P<digits>\d{1,3}(?:[\ '_]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*)
        (?:e\+?(?P<power>\d{1,2})(?!\d)|\ ?(?P<suffix>[kKMBGT万億亿])(?![A-Za-z]))?
    )""",
    re.VERBOSE,
)
_PLAIN_FORMS = str.maketrans("\u2212\u2013\u2019", "--'")
_LABEL_LIKENESS = 0.7


class Number(NamedTuple):
    value: float
    start: int
    end: int
    """It is written in `text[start:end]`."""
    label: str
    """The letters between the previous number and this one, in lower case."""


def numbers_in(text: str, decimal: DecimalMark | None = None) -> list[Number]:
    """Return every number in a line of text. A time is given in seconds.

    `decimal` settles "1.260" and "1,260". Without it, the first is a fraction and the second is 1260.
    """
    # Each character is replaced by one, so that positions stay valid.
    if not text.isascii():
        text = "".join(unicodedata.normalize("NFKC", each)[0] for each in text).translate(_PLAIN_FORMS)
    numbers, previous_end = [], 0
    for match in _NUMBER.finditer(text):
        if (value := _value(match, decimal)) is not None:
            label = letters(text[previous_end : match.start()])
            numbers.append(Number(float(-value if match["sign"] else value), *match.span(), label))
        previous_end = match.end()
    return numbers


def pick_number(text: str, label: str = "", decimal: DecimalMark | None = None) -> Number | None:
    """Return the number that follows `label`, or else the first number.

    If the label is absent, as when "Score: 30" becomes "Game over: 30", only a lone number is returned.
    """
    numbers = numbers_in(text, decimal)
    if not label or len(numbers) <= 1:
        return numbers[0] if numbers else None
    best = max(numbers, key=lambda number: label_likeness(number.label, label))
    return best if is_labelled(best.label, label) else None


def parse_number(text: str, label: str = "", decimal: DecimalMark | None = None) -> float | None:
    """Return the value of `pick_number`, or None if there is none."""
    number = pick_number(text, label, decimal)
    return number.value if number else None


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()


def is_labelled(read: str, label: str) -> bool:
    return label_likeness(read, label) >= _LABEL_LIKENESS


@functools.lru_cache(maxsize=1024)
def label_likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, letters(one), letters(other)).ratio()


def _value(match: re.Match[str], decimal: DecimalMark | None) -> Decimal | None:
    if match["clock"]:
        seconds = sum(int(part) * 60**place for place, part in enumerate(match["clock"].split(":")[::-1]))
        return seconds + Decimal("0." + (match["fraction"] or ".0")[1:])
    if match["units"]:
        parts = re.findall(r"([\d.]+)([hms])", match["units"])
        return sum((Decimal(count) * _SECONDS[unit] for count, unit in parts), Decimal())
    power = int(match["power"] or _POWERS.get(match["suffix"], 0))
    value = _digits_value(re.sub("[ '_]", "", match["digits"]), decimal, scaled=bool(power))
    return None if value is None else value.scaleb(power)


def _digits_value(digits: str, decimal: DecimalMark | None, *, scaled: bool) -> Decimal | None:
    """Return the value of digits with points and commas among them, or None if those make no sense."""
    groups, marks = re.split("[.,]", digits), re.findall("[.,]", digits)
    fraction = "0"
    if marks:
        may_group = len(groups[-1]) == 3 and len(groups[0]) <= 3 and int(groups[0]) > 0
        if len(marks) > 1:
            is_fraction = not may_group or (marks[-1] != marks[-2] and decimal != "none")
        else:
            is_fraction = not may_group or scaled or marks[0] == (decimal or ".")
        if is_fraction:
            fraction = groups.pop()
    # Indian grouping has pairs before the last three digits.
    if len(groups) > 1 and (len(groups[-1]) != 3 or any(len(each) not in (2, 3) for each in groups[1:])):
        return None
    return Decimal(f"{''.join(groups)}.{fraction}")
