"""Find where an ending shows the score, in a game whose ending hides the score's usual place."""

import contextlib
import re
from collections.abc import Sequence

from screenbot.calibrate.frame_log import cut
from screenbot.calibrate.score import ScoreSensor, score_sensor
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels
from screenbot.vision.number_line import numbers_of
from screenbot.vision.recogniser import recognise
from screenbot.vision.text import find_lines

_RECORD = re.compile("best|high|^hi|top|record")
_LATE_POINTS_SHARE = 0.25


def final_score_sensor(endings: Sequence[tuple[Pixels, float]]) -> ScoreSensor | None:
    """Return a sensor that reads the score on some endings, each given with the last score of its play.

    The last points of a game may be won too late to show anywhere else.
    """
    pictures, scores = [picture for picture, _ in endings], [score for _, score in endings]
    picture, highest = max(endings, key=lambda ending: ending[1])
    for box in find_lines(picture) if highest else ():  # Too many things are 0.
        for found in numbers_of(recognise(cut(picture, box))):
            if _is_end_of(highest, found.value) and not _RECORD.search(found.label):
                with contextlib.suppress(BadInputError):
                    sensor = score_sensor(pictures, box, found.label)
                    if all(map(_is_end_of, scores, sensor.values)):
                        return sensor
    return None


def _is_end_of(last_in_play: float, value: float | None) -> bool:
    return value is not None and last_in_play <= value <= (1 + _LATE_POINTS_SHARE) * last_in_play
