"""Work out how the number in a box is drawn: its ink, its rows and its place."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import median, median_low
from typing import NamedTuple

import numpy as np

from screenbot.calibrate.frame_log import spread
from screenbot.spec.images import Pixels
from screenbot.vision.ink import INKED, Ink, has_outline, ink_map, likely_inks
from screenbot.vision.learned_font import ink_height, segments
from screenbot.vision.masks import runs
from screenbot.vision.number_line import Found, Wanted, numbers_of, recognise, recognise_ink
from screenbot.vision.number_reader import DIGITS, SURE
from screenbot.vision.text import Line

_SAMPLES = 5
_MOST_INKS = 10
_TRIED = 3
_SAME_COLOUR = 16
LEAST_HEIGHT = 5
_LEAST_ODD_CONFIDENCE = 0.6


class Lettering(NamedTuple):
    ink: Ink
    rows: tuple[int, int]
    """The digits' first row in the box, and the row after their last."""
    column: float
    """The middle of the number, in the box."""
    label: str
    written: list[str]
    """The number as some of the frames write it."""
    odd_font: bool


def print_letterings(crops: Sequence[Pixels], label: str) -> Iterator[Lettering]:
    """Yield ways to read the number in some pictures of a box as ordinary text, likeliest first."""
    samples, inks = _samples_and_inks(crops)
    wanted, height, span = Wanted(label=label), len(samples[0]), (0, samples[0].shape[1])
    plain = [wanted.find(recognise(sample, span), height) for sample in samples]
    agreeing: list[tuple[int, Lettering]] = []
    for ink in inks if any(plain) else ():
        maps = [ink_map(sample, ink) for sample in samples]
        readings = (
            (levels, wanted.find(recognise_ink(levels, span), height), other)
            for levels, other in zip(maps, plain, strict=True)
            if other
        )
        agreed = [
            (levels, found)
            for levels, found, other in readings
            if found and found.value == other.value and min(found.confidence, other.confidence) >= SURE - 0.1
        ]
        if agreed and (lettering := _lettering(ink, agreed, odd_font=False)):
            if len(agreed) == len(samples):
                yield lettering
            else:
                agreeing.append((len(agreed), lettering))
    yield from (each for _, each in sorted(agreeing, key=lambda each: -each[0])[:_TRIED])


def odd_letterings(crops: Sequence[Pixels], typed: Mapping[int, str]) -> Iterator[Lettering]:
    """Yield ways to read a box as digits that are unlike print, likeliest first."""
    samples, inks = _samples_and_inks(crops)
    # Letters would be taken for digits, so a box with a word in it is read as digits only if the user says.
    if typed or not any(_has_word(recognise(sample, (0, sample.shape[1]))) for sample in samples):
        yield from _odd_letterings([crops[index] for index in typed] or samples, inks, list(typed.values()))


def typed_line(levels: Pixels, text: str, column: float) -> Line | None:
    """Place the characters that the user typed on the marks around a column of an ink map."""
    characters = text.replace(" ", "")
    together = runs(levels.max(axis=0) >= INKED, gap=len(levels) // 2)
    if not together:
        return None
    left, right = min(together, key=lambda span: max(span[0] - column, column - span[1]))
    spans = [span for span in segments(levels) if left <= span[0] < right]
    if len(spans) >= len(characters):  # A label may stand before the number.
        spans = spans[-len(characters) :]
    else:  # Some characters touch.
        edges = np.linspace(left, right, len(characters) + 1).round().astype(int).tolist()
        spans = list(itertools.pairwise(edges))
    return Line(characters, (1.0,) * len(characters), tuple((start + end) / 2 for start, end in spans))


def _samples_and_inks(crops: Sequence[Pixels]) -> tuple[list[Pixels], list[Ink]]:
    counts = Counter(crop.tobytes() for crop in crops)
    distinct = list({crop.tobytes(): np.ascontiguousarray(crop) for crop in crops}.values())
    # A picture that lasts has no fade or passing message in it.
    lasting = [crop for crop in distinct if counts[crop.tobytes()] > 1]
    is_enough = 4 * sum(counts[crop.tobytes()] for crop in lasting) >= len(crops)
    samples = spread(lasting if is_enough else distinct, _SAMPLES)
    return samples, sorted(_inks(samples), key=lambda ink: _restlessness(spread(distinct, 40), ink))


def _inks(samples: Sequence[Pixels]) -> list[Ink]:
    """Return the inks that the samples suggest, without near repeats."""
    inks: list[Ink] = []
    for ink in itertools.chain(*itertools.zip_longest(*map(likely_inks, samples))):
        if ink and not any(_is_same(ink, other) for other in inks):
            inks.append(ink)
    return inks[:_MOST_INKS]


def _is_same(one: Ink, other: Ink) -> bool:
    return (
        one.style == other.style
        and max(abs(a - b) for a, b in zip(one.colour, other.colour, strict=True)) <= _SAME_COLOUR
        and 0.7 < one.contrast / other.contrast < 1.4
    )


def _restlessness(crops: Sequence[Pixels], ink: Ink) -> float:
    """Return how much an ink's marks vary and break up. The right ink leaves out what passes behind."""
    maps = [ink_map(crop, ink) >= INKED for crop in crops]
    marks = [
        255 * each[:, left:right].view(np.uint8) for each in maps for left, right in runs(each.max(axis=0))
    ]
    tallest = median([ink_height(255 * each.view(np.uint8)) for each in maps])
    fragments = sum(ink_height(mark) < 0.7 * tallest for mark in marks) / len(maps)
    at_edge = float(np.mean([each[[0, -1]].any() for each in maps]))
    cost = len({mark.tobytes() for mark in marks}) * (1 + at_edge) + 3 * fragments + 10 * at_edge
    # Without an outline, this style would erase a digit that something joins to the area's edge.
    if ink.style != "outlined":
        return cost
    return cost / 2 if 2 * sum(has_outline(crop, ink) for crop in crops) > len(crops) else cost * 2


def _is_solid(levels: Pixels) -> bool:
    """Return whether some mark is a wide block with no detail, as a digit with its outline may be."""
    for left, right in segments(levels):
        mark = levels[:, left:right] >= INKED
        inner = mark[mark.any(axis=1)][2:-2, 2:-2]
        if inner.size and inner.all() and right - left > 0.45 * len(inner) + 2:
            return True
    return False


def _has_word(line: Line) -> bool:
    sure = (character for character, each in zip(line.text, line.confidences, strict=True) if each >= SURE)
    return sum(character.isascii() and character.isalpha() for character in sure) >= 2


def _odd_letterings(
    samples: Sequence[Pixels], inks: Sequence[Ink], texts: Sequence[str]
) -> Iterator[Lettering]:
    ranked = []
    for ink in inks:
        readings = []
        for index, sample in enumerate(samples):
            levels = ink_map(np.ascontiguousarray(sample), ink)
            span = 0, levels.shape[1]
            if _is_solid(levels):
                continue
            line = (
                typed_line(levels, texts[index], span[1] / 2)
                if texts
                else recognise_ink(levels, span, DIGITS, thin=True)
            )
            readings += [
                (levels, found)
                for found in (numbers_of(line)[:1] if line else ())
                if found.confidence >= _LEAST_ODD_CONFIDENCE
            ]
        if 2 * len(readings) > len(samples) and (lettering := _lettering(ink, readings, odd_font=True)):
            ranked.append(
                (sum(found.confidence for _, found in readings) + (readings[0][1].value == 0), lettering)
            )
    yield from (each for _, each in sorted(ranked, key=lambda each: -round(each[0], 1))[:_TRIED])


def _lettering(ink: Ink, readings: Sequence[tuple[Pixels, Found]], *, odd_font: bool) -> Lettering | None:
    rows = []
    for levels, found in readings:
        reach = len(levels) // 5
        inked = levels[:, max(0, int(found.left) - reach) : int(found.right) + reach + 1].max(axis=1) >= INKED
        rows.append(max(runs(inked, gap=2), key=lambda run: run[1] - run[0], default=(0, 0)))
    first, last = (median_low(each) for each in zip(*rows, strict=True))
    numbers = [found for _, found in readings]
    labels = {found.number.label for found in numbers}
    label = labels.pop() if len(labels) == 1 else ""
    column = median((found.left + found.right) / 2 for found in numbers)
    written = [found.line.text[found.number.start : found.number.end] for found in numbers]
    return (
        Lettering(ink, (first, last), column, label * (len(label) > 1), written, odd_font)
        if last - first >= LEAST_HEIGHT
        else None
    )
