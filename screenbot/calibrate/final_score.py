"""Find where an ending shows the score, in a game whose ending hides the score's usual place."""

import contextlib
from collections.abc import Sequence

from screenbot.calibrate import words
from screenbot.calibrate.frame_log import cut
from screenbot.calibrate.score import ScoreSensor, score_sensor
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels
from screenbot.vision.number_line import numbers_of
from screenbot.vision.recogniser import recognise
from screenbot.vision.text import find_lines

_LATE_POINTS_SHARE = 0.25
_HABIT_SHARE = 0.6
_LEAST_GAP_SECONDS, _LONGEST_GAP_SECONDS = 0.5, 5


def final_score_sensor(endings: Sequence[tuple[Pixels, float]]) -> ScoreSensor | None:
    """Return a sensor that reads the score on some endings, each given with the last score of its play.

    The last points of a game may be won too late to show anywhere else.
    """
    pictures, scores = [picture for picture, _ in endings], [score for _, score in endings]
    picture, highest = max(endings, key=lambda ending: ending[1])
    lines = ((box, numbers_of(recognise(cut(picture, box)))) for box in find_lines(picture))
    alike = [
        (box, found.label)
        for box, numbers in lines
        for found in numbers
        if _is_end_of(highest, found.value) and not words.NEVER_A_SCORE.search(found.label)
    ]
    if not highest:  # Many things are 0, so only a label can tell, or that no other is left.
        named = [(box, label) for box, label in alike if words.SCORE.search(label)]
        alike = named or [(box, label) for box, label in alike if label and len(alike) == 1]
    for box, label in alike:
        with contextlib.suppress(BadInputError):
            sensor = score_sensor(pictures, box, label)
            if all(map(_is_end_of, scores, sensor.values)):
                return sensor
    return None


def hiding_seconds(gaps: Sequence[float]) -> float | None:
    """Return for how long a game hides its score, from the time between its last reading and each ending."""
    usual = [each for each in gaps if _LEAST_GAP_SECONDS <= each <= _LONGEST_GAP_SECONDS]
    is_habit = len(usual) > 1 and len(usual) >= _HABIT_SHARE * len(gaps)
    return round(1.5 * max(usual) + 0.5, 1) if is_habit else None


def _is_end_of(last_in_play: float, value: float | None) -> bool:
    return value is not None and last_in_play <= value <= (1 + _LATE_POINTS_SHARE) * last_in_play
