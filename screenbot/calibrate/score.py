"""Build the score's sensor from frames of play and a box around the score."""

import hashlib
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.frame_log import Clip, Rectangle, cut, spread
from screenbot.calibrate.lettering import (
    LEAST_HEIGHT,
    Lettering,
    odd_letterings,
    print_letterings,
    typed_line,
)
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.spec.sensors.state import DecimalMark
from screenbot.vision.ink import INKED, MARGIN, ink_map
from screenbot.vision.learned_font import Shape, shapes_to_strip
from screenbot.vision.number_line import Wanted, numbers_of, recognise, recognise_ink
from screenbot.vision.number_reader import SURE, NumberReader
from screenbot.vision.numbers import parse_number

_MOST_FRAMES = 150
_MOST_RECOGNITIONS = 25
_GOOD_SHARE = 0.9
_GOOD_COST = 0.1
_MISREADING_COST = 5
_MOST_TRIED = 3
_WITNESSED = 12
# The area leaves room on both sides for this many times the text's height, within these limits in pixels.
_ROOM, _ROOM_LIMITS = 8, (60, 140)


@dataclass(frozen=True)
class Glyph:
    picture: Mask
    character: str
    """This is empty if the glyph is not part of a number."""

    @property
    def id(self) -> str:
        return hashlib.sha256(self.picture.tobytes() + bytes([len(self.picture) % 256])).hexdigest()[:12]


@dataclass(frozen=True)
class ScoreSensor:
    table: Table
    """This is the sensor's table in `game.toml`, without its glyphs."""
    shapes: Sequence[Shape]
    values: list[float | None]
    """This is what it reads on each of the frames from which it was made."""
    cost: float
    """This is the share of those frames that it cannot read, or reads only slowly."""

    @property
    def images(self) -> dict[str, Pixels]:
        """The images to store, by the field of the table that must name each."""
        return {"glyphs": shapes_to_strip(self.shapes)} if self.shapes else {}


def score_sensor(
    frames: Sequence[Pixels], box: Rectangle, label: str | None = None, typed: Mapping[int, str] | None = None
) -> ScoreSensor:
    """Return a sensor for the number in a box.

    Args:
        frames: RGB frames of play, in the game's pixels and in the order of time.
        box: Left, top, width and height of the score's line. Room for it to grow is added.
        label: The word before the score. Without it, the first number in the box is the score.
        typed: The score as some frames show it, by their index. This teaches a strange font.

    Raises:
        BadInputError: The box holds no number that can be read.
    """
    typed, crops = typed or {}, [cut(frame, box) for frame in frames]
    for text in typed.values():
        if parse_number(text) is None:
            raise BadInputError(f'"{text}" is not a number. Type the score as the frame shows it.')
    best = None
    if crops and min(crops[0].shape[:2]) >= LEAST_HEIGHT:
        best = _best(print_letterings(crops, label or ""), frames, box, typed)
        if not best or not _is_print(best, crops):
            odd = _best(odd_letterings(crops, typed), frames, box, typed)
            best = min(filter(None, (best, odd)), key=lambda sensor: sensor.cost, default=None)
    if not best or not _share_read(best):
        if typed:
            raise BadInputError(
                "The typed scores do not fit what the box shows. Type each as its frame shows it."
            )
        raise BadInputError(
            "There is no line of digits in that box. Box only the score, or type it on a few frames."
        )
    return best


def put_score(draft: Draft, sensor: ScoreSensor) -> None:
    draft.put("score", add_number(draft, "score", sensor))


def add_number(draft: Draft, name: str, sensor: ScoreSensor) -> str:
    """Add a sensor with its glyphs, and return the name of its value."""
    images = {field: draft.add_image("digits", pixels) for field, pixels in sensor.images.items()}
    characters = "".join(shape.character for shape in sensor.shapes)
    table = sensor.table | images | {"characters": characters or None}
    return draft.add_sensor(name, table) + ".value"


def add_score(
    draft: Draft,
    clip: Clip,
    box: Rectangle,
    frames: Sequence[int],
    corrections: Mapping[str, str],
    typed: Mapping[int, str] | None = None,
) -> list[Glyph]:
    """Add the score's sensor, and return the glyphs that were seen, for the user to confirm."""
    (left, top), (right, bottom) = clip.to_game(box[:2]), clip.to_game((box[0] + box[2], box[1] + box[3]))
    if not clip.holds(((left + right) // 2, (top + bottom) // 2)):
        raise BadInputError("The score lies outside the game's region. Drag the region out to take it in.")
    area = clip.within(left, top, right, bottom)
    sensor = clip.once(_from_clip, area, tuple(frames), tuple((typed or {}).items()))
    proposed = [Glyph(shape.levels >= INKED, shape.character) for shape in sensor.shapes]
    glyphs = [replace(each, character=corrections.get(each.id, each.character)) for each in proposed]
    shapes = [
        Shape(shape.levels, glyph.character or "x")
        for shape, glyph in zip(sensor.shapes, glyphs, strict=True)
    ]
    put_score(draft, replace(sensor, shapes=shapes))
    if (share := _share_read(sensor)) < _GOOD_SHARE:
        draft.notes["score"].append(
            f"It is read on {share:.0%} of the frames. Type the score on some of the others."
        )
    shown = [glyph for glyph, before in zip(glyphs, proposed, strict=True) if not before.character.isalpha()]
    return sorted(shown, key=lambda glyph: glyph.character)


def take_time_as_score(draft: Draft) -> None:
    if "score" in draft.start.inherited:
        raise BadInputError("The bundled calibration has a score, which cannot be taken away.")
    draft.own.pop("score", None)


def _from_clip(
    clip: Clip, box: Rectangle, frames: tuple[int, ...], typed: tuple[tuple[int, str], ...]
) -> ScoreSensor:
    texts = {index: text for index, text in typed if text.strip()}
    indices = sorted({*spread(frames, _MOST_FRAMES), *texts})
    return score_sensor([clip[i] for i in indices], box, typed={indices.index(i): texts[i] for i in texts})


def _best(
    letterings: Iterable[Lettering], frames: Sequence[Pixels], box: Rectangle, typed: Mapping[int, str]
) -> ScoreSensor | None:
    """Try the first few letterings on all frames. A later one must be clearly better."""
    best = None
    for lettering in itertools.islice(letterings, _MOST_TRIED):
        sensor = _sensor_for(lettering, frames, box, typed)
        if not lettering.odd_font:
            sensor = replace(
                sensor, cost=sensor.cost + _MISREADING_COST * _share_misread(sensor, frames, box)
            )
        best = sensor if not best or sensor.cost < best.cost - _GOOD_COST / 2 else best
        if best.cost <= _GOOD_COST:
            break
    return best


def _share_misread(sensor: ScoreSensor, frames: Sequence[Pixels], box: Rectangle) -> float:
    """Return the share of some readings that are none of the numbers which the recogniser is sure of.

    A wrong ink can erase digits, and what it leaves is then read quickly and on every frame.
    """
    read = [(frame, value) for frame, value in zip(frames, sensor.values, strict=True) if value is not None]
    misread = 0
    for frame, value in spread(read, _WITNESSED):
        numbers = numbers_of(recognise(cut(frame, box), (0, box[2])), sensor.table.get("decimal"))
        is_sure = bool(numbers) and all(each.confidence >= SURE for each in numbers)
        misread += is_sure and all(each.value != value for each in numbers)
    return max(0, misread - 1) / _WITNESSED  # The recogniser too can be wrong.


def _is_print(sensor: ScoreSensor, crops: Sequence[Pixels]) -> bool:
    """Return whether a sensor reads the frames that last, on which nothing is passing the score."""
    pairs = zip(sensor.values[1:], crops[1:], crops, strict=False)
    lasting = [value for value, crop, before in pairs if np.array_equal(crop, before)]
    return _share_read(sensor) >= 0.3 and lasting.count(None) <= 0.05 * len(lasting)


def _share_read(sensor: ScoreSensor) -> float:
    return sum(value is not None for value in sensor.values) / len(sensor.values)


def _sensor_for(
    lettering: Lettering, frames: Sequence[Pixels], box: Rectangle, typed: Mapping[int, str]
) -> ScoreSensor:
    ink, area = lettering.ink, _area(lettering, box, frames[0].shape[:2])
    crops = [np.ascontiguousarray(cut(frame, area)) for frame in frames]
    x = round(box[0] + lettering.column)
    flush = area[0] == 0, area[0] + area[2] == frames[0].shape[1]
    wanted = Wanted(x - area[0], lettering.label, decimal=_decimal(lettering.written), flush=flush)
    if not lettering.odd_font:
        wanted = wanted._replace(place=_place([ink_map(crop, ink) for crop in spread(crops, 5)], wanted))
    reader = NumberReader(wanted, ink, odd_font=lettering.odd_font)
    for index, text in typed.items():
        line = typed_line(ink_map(crops[index], ink), text, x - area[0])
        if line:
            reader.teach(ink_map(crops[index], ink), line)
    for crop in crops:
        # The frames may be far apart in time, so an odd font is not made to wait for a still picture.
        if reader.recognitions < _MOST_RECOGNITIONS:
            reader.read(crop, insist=lettering.odd_font)
    shapes = reader.shapes
    reader = NumberReader(wanted, ink, shapes, odd_font=lettering.odd_font)
    values = [
        reader.read(crop).value if reader.recognitions < 2 * _MOST_RECOGNITIONS else None for crop in crops
    ]
    for index, text in typed.items():
        reader.reset()
        if reader.read(crops[index]).value != parse_number(text, decimal=wanted.decimal):
            values = [None] * len(values)
    table = {
        "kind": "number",
        "area": area,
        "x": x,
        "label": wanted.label or None,
        "place": wanted.place if wanted.place != (1, 1) else None,
        "decimal": wanted.decimal,
        "colour": ink.colour,
        "contrast": ink.contrast,
        "style": ink.style if ink.style != "plain" else None,
        "slant": ink.slant or None,
        "odd_font": lettering.odd_font or None,
    }
    read = [value for value in values if value is not None]
    falls = sum(after < before for before, after in itertools.pairwise(read))
    cost = (values.count(None) + reader.recognitions + 3 * falls + max(0, len(shapes) - 20) / 2) / len(values)
    return ScoreSensor(
        {key: value for key, value in table.items() if value is not None}, shapes, values, cost
    )


def _area(lettering: Lettering, box: Rectangle, shape: tuple[int, ...]) -> Rectangle:
    """Return an area that is a little taller than the digits, and has room for more on both sides."""
    first, last = lettering.rows
    margin, room = max(MARGIN, round((last - first) / 4)), int(np.clip(_ROOM * (last - first), *_ROOM_LIMITS))
    column = round(box[0] + lettering.column)
    left, top = max(0, min(box[0], column - room)), max(0, box[1] + first - margin)
    right, bottom = min(shape[1], max(box[0] + box[2], column + room)), min(shape[0], box[1] + last + margin)
    return left, top, right - left, bottom - top


def _place(maps: Sequence[Pixels], wanted: Wanted) -> tuple[int, int]:
    """Return which of how many numbers in the area the score usually is."""
    places: Counter[tuple[int, int]] = Counter()
    for levels in maps:
        if numbers := numbers_of(recognise_ink(levels, (0, levels.shape[1]))):
            places[1 + numbers.index(min(numbers, key=wanted.distance)), len(numbers)] += 1
    return places.most_common(1)[0][0] if places else (1, 1)


def _decimal(written: Sequence[str]) -> DecimalMark | None:
    """Return the decimal mark that the score's texts show, or "none" if they show that it is whole."""
    for mark in (".", ","):
        if any(re.search(rf"(^0[{mark}]\d|[{mark}](\d\d?|\d{{4,}}))$", text) for text in written):
            return mark
    return "none" if any(text.isdigit() for text in written) else None
