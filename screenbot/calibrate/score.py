"""Build the score's sensor from frames of play and a box around the score."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.frame_log import Clip, Rectangle, cut, spread
from screenbot.sensors.digits import NumberReader, open_edges
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.sensors.state import DecimalMark
from screenbot.vision.number_line import Found, Wanted, icon_beside, numbers_of, sure_value
from screenbot.vision.numbers import is_labelled, parse_number
from screenbot.vision.recogniser import Mark, recognise
from screenbot.vision.taught_font import Ink, TaughtFont, teach

_MOST_FRAMES = 150
_SAMPLES = 9
_LEAST_HEIGHT = 5
_GOOD_SHARE = 0.9
_ICON_SHARE = 0.6
_INKS_TRIED = 5
# The area leaves room on both sides for this many times the digits' height, within these limits in pixels.
_ROOM, _ROOM_LIMITS = 6, (60, 400)
# Another number in the line may grow too, and push the score aside.
_ROOM_BESIDE_A_NUMBER = 10
_MARGIN_SHARE = 0.25


@dataclass(frozen=True)
class ScoreSensor:
    table: Table
    """This is the sensor's table in `game.toml`, without its font."""
    values: list[float | None]
    """This is what it reads on each of the frames from which it was made."""
    reader: NumberReader
    line: "_Line"
    font: TaughtFont | None = None

    def read(self, frame: Pixels) -> float | None:
        return sure_value(self.reader.read(cut(frame, self.table["area"])))

    @property
    def share_read(self) -> float:
        return sum(value is not None for value in self.values) / len(self.values)


class _Line(NamedTuple):
    """Where a number lies in the frames."""

    top: float
    bottom: float
    column: float
    ends: tuple[float, float] = (-math.inf, math.inf)
    """The columns between which it must stay."""


def score_sensor(
    frames: Sequence[Pixels],
    box: Rectangle,
    label: str | None = None,
    typed: Mapping[int, str] | None = None,
    surface: Rectangle | None = None,
) -> ScoreSensor:
    """Return a sensor for the number in a box.

    Args:
        frames: RGB frames of play, in the game's pixels and in the order of time.
        box: Left, top, width and height of the score's line. Room for it to grow is added.
        label: The word before the score, which picks it out of several numbers.
        typed: The score as some frames show it, by their index. This teaches a strange font.
        surface: The canvas that draws the score. Its edge would look like a covered digit.

    Raises:
        BadInputError: The box holds no number that can be read, or several.
    """
    typed = typed or {}
    for text in typed.values():
        if parse_number(text) is None:
            raise BadInputError(f'"{text}" is not a number. Type the score as the frame shows it.')
    is_usable = bool(frames) and min(cut(frames[0], box).shape[:2]) >= _LEAST_HEIGHT
    line = _find_line(spread(frames, _SAMPLES), box, label or "") if is_usable else None
    if line and surface:
        line = line._replace(ends=(surface[0], surface[0] + surface[2]))
    sensor = _sensor(frames, box, line) if line else None
    if typed and not (sensor and _reads_as_typed(sensor, typed) and sensor.share_read >= _GOOD_SHARE):
        taught = _taught_sensors(frames, box, line, typed) if is_usable else ()
        fitting = [each for each in (sensor, *taught) if each and _reads_as_typed(each, typed)]
        if not fitting:
            raise BadInputError(
                "The typed scores do not fit what the box shows. Type each as its frame shows it."
            )
        return max(fitting, key=lambda each: each.share_read)
    if not sensor or not sensor.share_read:
        raise BadInputError(
            "There is no line of digits in that box. Box only the score, or type it on a few frames."
        )
    return sensor


def moved_sensor(sensor: ScoreSensor, frames: Sequence[Pixels], corner: tuple[int, int]) -> ScoreSensor:
    """Return a sensor of the same number, for frames that are cut from the sensor's own at a corner."""
    line, (x, y) = sensor.line, corner
    moved = _Line(line.top - y, line.bottom - y, line.column - x)
    return _sensor(frames, (max(0, round(moved.column)), 0, 0, 0), moved)


def put_score(draft: Draft, sensor: ScoreSensor) -> None:
    draft.put("score", add_number(draft, "score", sensor))


def add_number(draft: Draft, name: str, sensor: ScoreSensor) -> str:
    """Add a sensor with its font, and return the name of its value."""
    table = sensor.table
    if font := sensor.font:
        table = table | {"font": draft.add_image("digits", font.strip()), **font.ink._asdict()}
        table["characters"] = "".join(glyph.character for glyph in font.glyphs)
    return draft.add_sensor(name, table) + ".value"


def add_score(
    draft: Draft, clip: Clip, box: Rectangle, frames: Sequence[int], typed: Mapping[int, str]
) -> None:
    """Add the sensor for a box that was marked on a recording."""
    (left, top), (right, bottom) = clip.to_game(box[:2]), clip.to_game((box[0] + box[2], box[1] + box[3]))
    if not clip.holds(((left + right) // 2, (top + bottom) // 2)):
        raise BadInputError("The score lies outside the game's region. Drag the region out to take it in.")
    sensor = clip.once(_from_clip, clip.within(left, top, right, bottom), tuple(frames), tuple(typed.items()))
    put_score(draft, sensor)
    draft.own.pop("score_ends_hidden", None)  # That was found for the number which this one replaces.
    if sensor.share_read < _GOOD_SHARE:
        draft.notes["score"].append(
            f"It is read on {sensor.share_read:.0%} of the frames. Type the score on some of the others."
        )


def take_time_as_score(draft: Draft) -> None:
    if "score" in draft.start.inherited:
        raise BadInputError("The bundled calibration has a score, which cannot be taken away.")
    draft.own.pop("score", None)
    draft.own.pop("final_score", None)
    draft.own.pop("score_ends_hidden", None)


def _from_clip(
    clip: Clip, box: Rectangle, frames: tuple[int, ...], typed: tuple[tuple[int, str], ...]
) -> ScoreSensor:
    texts = {index: text for index, text in typed if text.strip()}
    indices = sorted({*spread(frames, _MOST_FRAMES), *texts})
    return score_sensor([clip[i] for i in indices], box, typed={indices.index(i): texts[i] for i in texts})


def _find_line(frames: Sequence[Pixels], box: Rectangle, label: str) -> _Line | None:
    """Return where the number in a box lies. The box may be too tight for its digits, or far too tall."""
    left, top, width, height = box
    bands = [(0, 1), (-0.2, 1.2), (0, 0.6), (0.2, 0.8), (0.4, 1)]
    best: tuple[float, _Line | None] = 0, None
    for first, last in bands:
        band_top = max(0, top + round(first * height))
        band = left, band_top, width, top + round(last * height) - band_top
        lines = [numbers_of(recognise(cut(frame, band))) for frame in frames]
        if label and any(is_labelled(each.label, label) for line in lines for each in line):
            lines = [[each for each in line if is_labelled(each.label, label)][:1] for line in lines]
        elif (first, last) == bands[0] and median(
            sum(each.value is not None for each in line) for line in lines
        ) > 1:
            raise BadInputError("There are several numbers in that box. Box only the score.")
        found = [max(line, key=_certainty) for line in lines if line]
        # A part of the box must be clearly better, as it may cut the digits.
        if (certainty := sum(map(_certainty, found))) > 1.2 * best[0]:
            best = certainty, _usual_line(found, left, band_top)
    return best[1]


def _certainty(found: Found) -> float:
    return max(found.candidates.values(), default=0)


def _usual_line(found: Sequence[Found], left: int, top: int) -> _Line:
    places = [(top + each.rows[0], top + each.rows[1], left + (each.left + each.right) / 2) for each in found]
    usual_top, usual_bottom, column = map(median, zip(*places, strict=True))
    return _Line(usual_top, usual_bottom, column)


def _area(line: _Line, box: Rectangle, shape: tuple[int, ...], heights: float = _ROOM) -> Rectangle:
    """Return an area that is a little taller than the digits, and has room for more on both sides."""
    height = line.bottom - line.top
    margin, room = max(2, _MARGIN_SHARE * height), int(np.clip(heights * height, *_ROOM_LIMITS))
    left = round(max(0, line.ends[0], min(box[0], line.column - room)))
    right = round(min(line.ends[1], max(box[0] + box[2], line.column + room)))
    top, bottom = max(0, round(line.top - margin)), min(shape[0], round(line.bottom + margin))
    return left, top, min(shape[1], right) - left, bottom - top


def _sensor(
    frames: Sequence[Pixels], box: Rectangle, line: _Line, font: TaughtFont | None = None
) -> ScoreSensor:
    """Return a sensor that knows the number by its label and by its place among those beside it."""
    area = _area(line, box, frames[0].shape)
    numbers = numbers_of(recognise(cut(frames[0], area)))
    if sum(each.value is not None for each in numbers) > 1:
        area = _area(line, box, frames[0].shape, _ROOM_BESIDE_A_NUMBER)
    crops = [cut(frame, area) for frame in spread(frames, _SAMPLES)]
    lines = [font.corrected(crop, recognise(crop)) if font else recognise(crop) for crop in crops]
    wanted = _knowing_icon(Wanted(line.column - area[0]), lines)
    places: Counter[tuple[int, int]] = Counter()
    found = []
    for marks in map(wanted.with_icon, lines):
        numbers = numbers_of(marks)
        if (own := wanted.find(marks)) and own in numbers:
            places[1 + numbers.index(own), len(numbers)] += 1
            found.append(own)
    label, count = Counter(each.label for each in found).most_common(1)[0] if found else ("", 0)
    wanted = wanted._replace(
        label=label if len(label) > 1 and 2 * count > len(found) else "",
        place=places.most_common(1)[0][0] if places else (1, 1),
        decimal=_decimal([each.text for each in found if each.value is not None]),
    )
    edges = open_edges(Area(*area), frames[0].shape[1])
    reader = NumberReader(wanted, font, tuple(each for each in edges if area[0] + each not in line.ends))
    table = {
        "kind": "number",
        "area": area,
        "x": round(line.column),
        "label": wanted.label or None,
        "place": wanted.place if wanted.place != (1, 1) else None,
        "icon_x": None if wanted.icon_column is None else round(area[0] + wanted.icon_column),
        "decimal": wanted.decimal,
    }
    values = [sure_value(reader.read(cut(frame, area))) for frame in frames]
    return ScoreSensor(
        {key: value for key, value in table.items() if value is not None}, values, reader, line, font
    )


def _knowing_icon(wanted: Wanted, lines: Sequence[Sequence[Mark]]) -> Wanted:
    """Add the column of an icon that most of the lines have beside the number."""
    numbers = ((marks, wanted.find(marks)) for marks in lines)
    icons = (icon_beside(marks, found) for marks, found in numbers if found)
    columns = [column for column in icons if column is not None]
    return (
        wanted._replace(icon_column=median(columns)) if len(columns) >= _ICON_SHARE * len(lines) else wanted
    )


def _decimal(written: Sequence[str]) -> DecimalMark | None:
    """Return the decimal mark that the score's texts show, or "none" if they show that it is whole."""
    for mark in (".", ","):
        if any(re.search(rf"(^0[{mark}]\d|[{mark}](\d\d?|\d{{4,}}))$", text) for text in written):
            return mark
    return "none" if any(text.isdigit() for text in written) else None


def _reads_as_typed(sensor: ScoreSensor, typed: Mapping[int, str]) -> bool:
    decimal = sensor.table.get("decimal")
    return all(sensor.values[index] == parse_number(text, decimal=decimal) for index, text in typed.items())


def _taught_sensors(
    frames: Sequence[Pixels], box: Rectangle, line: _Line | None, typed: Mapping[int, str]
) -> Iterator[ScoreSensor]:
    """Yield a sensor for each colour of the box in which the typed characters can be cut out."""
    crops = [cut(frames[index], box) for index in typed]
    for ink in _likely_inks(np.hstack(crops)):
        inked = ink.levels(max(crops, key=lambda crop: int(ink.levels(crop).sum()))) > 127
        if not inked.any():
            continue
        rows, columns = np.flatnonzero(inked.any(axis=1)), np.flatnonzero(inked.any(axis=0))
        own = line or _Line(box[1] + rows[0], box[1] + rows[-1] + 1, box[0] + float(np.median(columns)))
        area = _area(own, box, frames[0].shape)
        lines = [(cut(frames[index], area), text) for index, text in typed.items()]
        if font := teach(ink, lines, own.column - area[0]):
            yield _sensor(frames, box, own, font)


def _likely_inks(picture: Pixels) -> list[Ink]:
    """Return the commonest colours of a picture, and all that is unlike its top and bottom rows."""
    pixels, ground = picture.reshape(-1, 3), np.median(picture[[0, -1]].reshape(-1, 3), axis=0)
    _, bins, counts = np.unique(pixels >> 5, axis=0, return_inverse=True, return_counts=True)
    inks = []
    for common in np.argsort(-counts, kind="stable")[:_INKS_TRIED]:
        red, green, blue = np.median(pixels[bins.ravel() == common], axis=0).astype(int).tolist()
        if (contrast := int(abs(ground - (red, green, blue)).max())) >= 32:
            inks.append(Ink((red, green, blue), contrast))
    red, green, blue = ground.astype(int).tolist()
    return [*inks, Ink((red, green, blue), min((each.contrast for each in inks), default=32), inverse=True)]
