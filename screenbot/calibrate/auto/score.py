"""Chooses which number on the page is the score, by its label and by how it changes in play."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, repeat

import cv2
import numpy as np

from screenbot.calibrate.auto import boxes
from screenbot.calibrate.auto.words import Recogniser, Text
from screenbot.calibrate.frame_log import Rectangle, cut, spread
from screenbot.calibrate.patches import edges
from screenbot.calibrate.score import ScoreSensor, score_sensor
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels
from screenbot.vision.numbers import letters, numbers_in, parse_number

Timeline = Sequence[tuple[int, Pixels]]
"""One game's pictures of play, each with its tick."""

_LABELS = (
    (r"best|high|^hi|top|record|max|fps|^ms|lives|life|level|lvl|stage|wave|health|^hp|fuel|ammo|speed", -6),
    (r"computer|^cpu|^ai$|opponent|enemy$|rival", -6),
    (r"time|timer|^sec|left|online|moves|next|round|miss", -3),
    (r"sc[o0]re|p[o0]ints|pts|punkte|puntos|得分|分数", 4),
    (r"rows|lines|dist|coins|length|apples|kills|hits|caught|height", 1),
)
_MOST_FOLLOWED = 8
_MOST_MARKS = 5
_LONGEST_LABEL = 16
_READINGS_A_GAME = 8
_LEAST_WORTH = 2.5
_SURE_WORTH = 7
_DIGIT_HEIGHTS = range(8, 90)


@dataclass(frozen=True)
class Candidate:
    box: Rectangle
    label: str = ""
    """The word before the number in its line."""
    heading: str = ""
    """The words above or beside a number that stands alone."""
    worth: float = 0
    values: tuple[tuple[float, ...], ...] = ()
    """What was read in each game."""

    @property
    def rises(self) -> bool:
        return any(later > earlier for game in self.values for earlier, later in pairwise(game))

    @property
    def falls(self) -> bool:
        """Whether it goes down other than to nearly nothing, which is a new game."""
        return any(
            earlier / 10 < later < earlier for game in self.values for earlier, later in pairwise(game)
        )

    @property
    def falls_to_zero(self) -> bool:
        return any(earlier > later == 0 for game in self.values for earlier, later in pairwise(game))

    @property
    def is_sure(self) -> bool:
        return self.worth >= _SURE_WORTH

    @property
    def label_worth(self) -> float:
        name = self.label or self.heading
        return next((worth for pattern, worth in _LABELS if re.search(pattern, name)), 0)


def find_scores(
    recogniser: Recogniser, games: Sequence[Timeline], page: Rectangle, field: Rectangle
) -> list[Candidate]:
    """Return the numbers in `page` that may be the score, the likeliest first."""
    games = [game for game in games if game]
    longest = max(games, key=len)
    moments = [longest[len(longest) // 3], games[min(1, len(games) - 1)][-1], games[-1][len(games[-1]) // 2]]
    found: list[Candidate] = []
    rated: list[Candidate] = []
    texts: list[Text] = []
    for (_, picture), faint in [*zip(moments, repeat(False)), (moments[0], True)]:
        lines = recogniser.find(picture, page, faint=faint)
        texts = texts + lines if faint else lines
        for candidate in _numbers(lines):
            if candidate.label_worth or not faint:  # Raised contrast also makes digits of scenery.
                _merge(found, candidate)
        likeliest = sorted(found, key=lambda each: -each.label_worth)[:_MOST_FOLLOWED]
        rated = [_follow_text(recogniser, each, games, page) for each in likeliest if each.label_worth > -6]
        if any(each.is_sure and each.rises and each.label_worth > 1 for each in rated):
            break
    if not any(each.is_sure for each in rated):
        taken = [each.box for each in (*found, *rated) if each.label_worth or each.worth >= _LEAST_WORTH]
        taken += [text.box for text in texts if text.is_wordy]
        for box in _lone_marks(games, page, taken)[:_MOST_MARKS]:
            heading = _heading(box, texts) or _word_before(recogniser, box, moments[0][1], page)
            rated.append(_follow_mark(Candidate(box, heading=heading), games, field))
            if rated[-1].is_sure:
                break
    return sorted((each for each in rated if each.worth >= _LEAST_WORTH), key=lambda each: -each.worth)


def _as_digits(text: str) -> str:
    """Read as a zero any letter O that stands where a number would."""
    return re.sub(r"(?<![A-Za-z])[\dOo]+(?![A-Za-z])", lambda run: re.sub("[Oo]", "0", run[0]), text)


def _numbers(texts: Sequence[Text]) -> Iterator[Candidate]:
    # A large shape is sometimes read as a digit.
    for text in (each for each in texts if each.box[3] < 2 * _DIGIT_HEIGHTS.stop):
        numbers = numbers_in(_as_digits(text.line.text))
        for number in numbers:
            if len(number.label) > _LONGEST_LABEL:
                continue
            if number.label:
                yield Candidate(text.box, number.label)
            elif len(numbers) > 1:  # With no label to pick it by, it gets a box of its own.
                yield Candidate(text.part(number.start, number.end))
            else:
                yield Candidate(
                    text.box, heading=letters(text.line.text[number.end :]) or _heading(text.box, texts)
                )


def _heading(box: Rectangle, texts: Sequence[Text]) -> str:
    left, top, width, height = box
    above, beside = (
        (left, top - height, width, height + 2),
        (left - 2 * height, top + height // 3, 2 * height, 2),
    )
    near = [t for place in (beside, above) for t in texts if boxes.area(boxes.common(t.box, place))]
    return next((letters(t.squeezed) for t in near if t.is_wordy and not numbers_in(t.line.text)), "")


def _word_before(recogniser: Recogniser, box: Rectangle, picture: Pixels, page: Rectangle) -> str:
    """Read what stands to the left of a mark, as the search for text can miss a faint label."""
    left, top, _, height = box
    beside = boxes.padded((left - 8 * height, top, 8 * height, height), 0, height // 3, page)
    return letters(recogniser.read(cut(picture, beside)).text)


def _merge(found: list[Candidate], new: Candidate) -> None:
    for index, old in enumerate(found):
        shared = boxes.area(boxes.common(old.box, new.box))
        is_alike = old.label == new.label and 0.5 < old.box[3] / new.box[3] < 2
        if is_alike and shared > min(boxes.area(old.box), boxes.area(new.box)) / 2:
            found[index] = replace(
                old, box=boxes.around(old.box, new.box), heading=old.heading or new.heading
            )
            return
    found.append(new)


def _lone_marks(games: Sequence[Timeline], page: Rectangle, taken: Sequence[Rectangle]) -> list[Rectangle]:
    """Return small marks that stay in one place. The search for text misses odd digits, and single ones."""
    pictures = [cut(picture, page) for game in games for _, picture in spread(game[len(game) // 4 :], 6)]
    often = np.mean([edges(each) for each in pictures], axis=0)
    # A border would join a digit that stands next to it.
    for shape in ((1, _DIGIT_HEIGHTS.stop), (_DIGIT_HEIGHTS.stop, 1)):
        lines = cv2.morphologyEx((often > 0.45).view(np.uint8), cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        often[lines > 0] = 0
    marks = []
    for left, top, width, height in boxes.clusters(often > 0.45, (5, 1)):
        box = (page[0] + left, page[1] + top, width, height)
        is_free = not any(boxes.holds(each, boxes.centre(box)) for each in taken)
        if height in _DIGIT_HEIGHTS and 0.3 * height <= width <= 6 * height and is_free:
            marks.append(box)
    return sorted(marks, key=lambda box: box[1])


def read_value(recogniser: Recogniser, number: Candidate, picture: Pixels, page: Rectangle) -> float | None:
    wider = boxes.padded(number.box, number.box[3] // 2, 0, page)
    return parse_number(_as_digits(recogniser.read(cut(picture, wider)).text), number.label)


def _follow_text(
    recogniser: Recogniser, number: Candidate, games: Sequence[Timeline], page: Rectangle
) -> Candidate:
    moments = [spread(game, _READINGS_A_GAME) for game in games[:4]]
    return _rated(
        number,
        [{tick: read_value(recogniser, number, picture, page) for tick, picture in game} for game in moments],
    )


def best_sensor(
    number: Candidate, games: Sequence[Timeline], region: Rectangle
) -> tuple[Candidate, ScoreSensor] | None:
    """Return the sensor whose readings behave most as a score does, from RGB pictures of a region.

    What is made of odd digits depends on the box, so a few boxes are tried.
    """
    frames, height = [picture for game in games for _, picture in game], number.box[3]
    found = []
    for x, y in ((0, 0), (2 * height, 0), (height, 2), (3 * height, -1)):
        box = boxes.relative(boxes.padded(number.box, x, y, region), region)
        try:
            sensor = score_sensor(frames, box, number.label or None)
        except BadInputError:
            continue
        values = iter(sensor.values)
        # A mark may turn out to be a whole line, such as "Best: 0".
        named = replace(number, label=sensor.table.get("label", ""))
        named = named if named.label_worth and not number.label else number
        rated = _rated(named, [{tick: next(values) for tick, _ in game} for game in games])
        found.append((rated, sensor))
        is_read = sensor.values.count(None) < len(frames) / 2
        if is_read and (rated.is_sure or (not number.rises and not any(sensor.values))):
            break
    return max(found, key=lambda pair: pair[0].worth, default=None)


def _follow_mark(number: Candidate, games: Sequence[Timeline], field: Rectangle) -> Candidate:
    """Rate a mark by what a score's sensor makes of it, as that also reads digits that are unlike print."""
    height = number.box[3]
    within = field if boxes.holds(field, boxes.centre(number.box)) else boxes.whole(games[0][0][1])
    number = replace(number, box=boxes.padded(number.box, height, height // 8, within))
    part = boxes.padded(number.box, 4 * height, height // 2, within)
    moments = [spread(game, 2 * _READINGS_A_GAME) for game in games[:4]]
    parts = [[(tick, np.dstack([cut(picture, part)] * 3)) for tick, picture in game] for game in moments]
    best = best_sensor(number, parts, part)
    return best[0] if best else number


def _rated(number: Candidate, readings: Sequence[dict[int, float | None]]) -> Candidate:
    """Rate how much a number behaves as a score does, from its readings at some ticks of each game."""
    series = [{tick: value for tick, value in game.items() if value is not None} for game in readings]
    tried = sum(map(len, readings))
    read = tuple(tuple(each.values()) for each in series if each)
    if not read:
        return number
    number = replace(number, values=read)
    steps = [(earlier, later) for game in read for earlier, later in pairwise(game)]
    # A fall to nearly nothing is a new game.
    rises, falls = sum(b > a for a, b in steps), sum(a / 10 < b < a for a, b in steps)
    highest = max(map(max, read))
    worth = number.label_worth + 3 * sum(map(len, read)) / tried
    # A well-named number may begin a little above 0, as a snake's length does.
    low = max(highest / 4, 5 if number.label_worth > 0 else 0)
    worth += 2 if min(game[0] for game in read) <= low else -2
    if rises + falls:
        worth += 3 * (rises - 3 * falls) / (rises + falls) + min(rises, 10) / 10
    elif highest > low:
        worth -= 2
    if rises > 2 and _is_clock(series):
        worth -= 2
    return replace(number, worth=worth)


def _is_clock(series: Sequence[dict[int, float]]) -> bool:
    """Return whether a number depends on nothing but the time."""
    moments = sorted((tick, value) for game in series for tick, value in game.items())
    return len(series) > 1 and bool(np.corrcoef(np.array(moments).T)[0, 1] > 0.995)
