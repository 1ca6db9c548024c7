"""Finds the two scores of a game against the computer, which stand side by side with no label."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from screenbot.calibrate import boxes
from screenbot.calibrate.frame_log import Rectangle, cut
from screenbot.calibrate.patches import edges
from screenbot.calibrate.score import ScoreSensor, score_sensor
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels
from screenbot.vision.images import grey
from screenbot.vision.recogniser import recognise

_HEIGHTS = range(10, 160)
_FIRST_FRAMES = 3
_LEAST_POINTS = 2
_LEAST_READ_SHARE = 0.5


class Side(NamedTuple):
    box: Rectangle
    sensor: ScoreSensor


def find_sides(frames: Sequence[Pixels], field: Rectangle) -> tuple[Side, Side] | None:
    """Return the player's score and the opponent's, from RGB frames of random play that begin at 0 to 0.

    The computer beats random play, so the number that rises more is the opponent's.
    """
    middle = boxes.centre(field)[0]
    # Something may pass a zero in any one frame.
    pairs = (pair for frame in frames[:_FIRST_FRAMES] for pair in _paired_zeros(frame, field))
    for zeros in dict.fromkeys(pairs):
        try:
            own, other = sorted((_side(frames, box, middle) for box in zeros), key=_points)
        except BadInputError:
            continue
        # The last digit of a countdown may look like the other zero.
        is_level = not (own.sensor.values[0] or other.sensor.values[0])
        is_ahead = _points(other) >= max(_LEAST_POINTS, 2 * _points(own))
        if is_level and is_ahead and not _outlasts(other, own):
            return own, other
    return None


def _paired_zeros(frame: Pixels, field: Rectangle) -> Iterator[tuple[Rectangle, Rectangle]]:
    """Yield each two zeros of one size that mirror each other about the middle of the field."""
    middle = boxes.centre(field)[0]
    found = boxes.clusters(edges(grey(cut(frame, field))), (3, 3))
    marks = [
        (field[0] + x, field[1] + y, w, h) for x, y, w, h in found if h in _HEIGHTS and 0.4 < w / h < 1.2
    ]
    for left, right in itertools.combinations(sorted(marks), 2):
        height = left[3]
        is_alike = all(abs(one - other) <= 1 for one, other in zip(left[1:], right[1:], strict=True))
        gaps = middle - left[0] - left[2], right[0] - middle
        if is_alike and min(gaps) > height / 8 and abs(gaps[0] - gaps[1]) <= 1.5 * height:
            part = cut(frame, boxes.padded(left, height // 4, height // 8, field))
            if "".join(mark.character for mark in recognise(part)) == "0":
                yield left, right


def _side(frames: Sequence[Pixels], zero: Rectangle, middle: int) -> Side:
    """Make a sensor that stays clear of the other score, and of a net or a colon between the two."""
    (left, _, width, height), (rows, columns) = zero, frames[0].shape[:2]
    start, end = (0, (left + width + middle) // 2) if left < middle else ((middle + left) // 2, columns)
    half = start, 0, end - start, rows
    box = boxes.padded(zero, height, height // 8, half)
    sensor = score_sensor([cut(frame, half) for frame in frames], boxes.relative(box, half))
    x, *rest = sensor.table["area"]
    moved = {"area": (start + x, *rest), "x": boxes.centre(zero)[0]}
    return Side(box, replace(sensor, table=sensor.table | moved))


def _outlasts(side: Side, other: Side) -> bool:
    """Return whether a number stays when the other goes back to 0, as a high score does."""
    read = [pair for pair in zip(side.sensor.values, other.sensor.values, strict=True) if None not in pair]
    return any(
        before and after == before and others_before and others_after == 0
        for (before, others_before), (after, others_after) in itertools.pairwise(read)
    )


def _points(side: Side) -> float:
    """Return the highest number of a side, or 0 if it is too seldom read."""
    values = [value for value in side.sensor.values if value is not None]
    return max(values) if len(values) >= _LEAST_READ_SHARE * len(side.sensor.values) else 0
