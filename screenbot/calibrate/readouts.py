"""Finds the numbers on the screen, follows them through play, and ranks them as candidates for the score."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.calibrate import boxes, patches, words
from screenbot.calibrate.footage import Footage
from screenbot.calibrate.frame_log import Rectangle, cut, spread
from screenbot.calibrate.score import ScoreSensor, score_sensor
from screenbot.calibrate.words import Text, TextReader
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import holds
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision.number_line import numbers_of
from screenbot.vision.numbers import letters, numbers_in
from screenbot.vision.recogniser import recognise

_DIGIT_HEIGHTS = range(7, 160)
_MOST_MARKS = 60
_MOST_NEW_READOUTS = 14
_LONGEST_LABEL = 16
_LIKELY = 0.5
_LEAST_READ_SHARE = 0.5
# A snake's length begins a little above 0.
_HIGHEST_FIRST_VALUE = 5
# After a reset, a score is back within this share of the way from its first value.
_RESET_SHARE = 1 / 3
_MOST_COPY_ERRORS = 0.2
_CLOCK_TOLERANCE = 0.15
_CLOCK_SLACK_SECONDS = 0.55


class Change(NamedTuple):
    earlier: int
    later: int
    """The frames of two readings that follow each other."""
    before: float
    after: float


@dataclass(eq=False)
class Readout:
    """A number that stays in one place."""

    footage: Footage
    box: Rectangle
    name: str
    """The letters of its label or heading, in lower case."""
    read: Callable[[Pixels], float | None]
    """Reads it in a picture in colour, as its sensor will."""
    sensor: ScoreSensor | None = None
    """None for the score of a saved calibration."""
    values: dict[int, float] = field(default_factory=dict)
    """What it reads on each frame, without the single readings that their neighbours contradict."""
    readings: list[float | None] = field(default_factory=list)

    def smooth(self) -> None:
        """Bring `values` up to date with `readings`."""
        footage = self.footage
        self.values = {}
        for take in footage.takes:
            read = [(frame, value) for frame in take.frames if (value := self.readings[frame]) is not None]
            for index, (frame, value) in enumerate(read):
                before, after = read[max(0, index - 1)][1], read[min(len(read) - 1, index + 1)][1]
                if before > after or before <= value <= after:
                    self.values[frame] = value

    @property
    def starts_hidden(self) -> bool:
        """Whether it shows only from the first point on."""
        firsts = [take.frames[0] for take in self.footage.takes if take.is_from_start and take.frames]
        early = (frame for first in firsts for frame in self.footage.near(first, 0, 1.5))
        return not any(frame in self.values for frame in early) and 0 not in self.values.values()

    @property
    def first(self) -> float:
        """The value with which a game begins."""
        if self.starts_hidden:
            return 0
        takes = (take.frames for take in self.footage.takes if take.is_from_start)
        firsts = [
            next((self.values[each] for each in take if each in self.values), math.inf) for take in takes
        ]
        return min(firsts, default=0)

    def changes(self, frames: Sequence[int] | None = None) -> list[Change]:
        """Return its changes within each take. One that appears rises from its first value."""
        found, wanted = [], None if frames is None else set(frames)
        starts_hidden = self.starts_hidden
        for take in self.footage.takes:
            read = [
                (frame, self.values[frame])
                for frame in take.frames
                if frame in self.values and (wanted is None or frame in wanted)
            ]
            if read and starts_hidden and take.is_from_start:
                read.insert(0, (read[0][0] - 1, 0))
            found += [Change(a, b, old, new) for (a, old), (b, new) in itertools.pairwise(read) if old != new]
        return found

    @property
    def rises(self) -> list[Change]:
        """Its rises in play. One to its first value is a new game's, as when the lives are full again."""
        first, changes = self.first, self.changes(self.footage.unstopped)
        return [each for each in changes if each.before < each.after != first]

    @property
    def resets(self) -> list[Change]:
        """Its falls to about its first value, and any as a stop is left, since it may rise at once."""
        first, footage = self.first, self.footage
        left = {
            frame for stop in footage.stops if stop.is_left for frame in footage.near(stop.frames[-1], 0, 2)
        }
        return [
            each
            for each in self.changes()
            if each.after < each.before
            and each.before > first
            and (
                each.later in left
                or min(first, 0) <= each.after <= first + _RESET_SHARE * (each.before - first)
            )
        ]

    def value_before(self, frame: int) -> float | None:
        """Return the last value that its take shows before a frame."""
        earlier = reversed(range(self.footage.take_of(frame).start, frame))
        return next((self.values[each] for each in earlier if each in self.values), None)

    @property
    def is_clock(self) -> bool:
        """Whether it counts seconds."""
        return self._keeps_time(self.rises)

    @property
    def keeps_rising(self) -> bool:
        return 2 * len(self.rises) > len(self.footage.unstopped)

    @property
    def times_out(self) -> list[int]:
        """The frames on which it has counted the seconds down to 0."""
        falls = self.falls
        return [each.later for each in falls if each.after == 0] if self._keeps_time(falls) else []

    def _keeps_time(self, changes: Sequence[Change]) -> bool:
        steps = [(one, other) for one, other in itertools.pairwise(changes) if one.after == other.before]
        if len(steps) < 2:
            return False
        seconds = np.array([self.footage.seconds(one.later, other.later) for one, other in steps])
        counted = np.array([abs(other.after - one.after) for one, other in steps])
        # A score may gain a point a second on average, but not at every step.
        is_even = np.percentile(abs(counted - seconds), 75) <= _CLOCK_SLACK_SECONDS
        return bool(is_even and abs(counted.sum() - seconds.sum()) < _CLOCK_TOLERANCE * seconds.sum())

    @property
    def shows_throughout(self) -> bool:
        unstopped = self.footage.unstopped
        shown = [frame for frame in unstopped if frame in self.values]
        if shown and self.starts_hidden:
            # It need only show from its first point to the end of that take's play.
            unstopped = [each for each in unstopped if shown[0] <= each < self.footage.take_of(shown[0]).stop]
        return len(shown) >= _LEAST_READ_SHARE * len(unstopped)

    @property
    def may_be_a_score(self) -> bool:
        """Whether it shows in much of play, and rises or else rests at a low value."""
        shown = [frame for frame in self.footage.unstopped if frame in self.values]
        # Short games are mostly a countdown and a fall, in which a score may well be hidden.
        takes = [take.frames for take in self.footage.takes if take.is_from_start]
        is_in_each_game = len(takes) > 1 and all(any(frame in take for frame in shown) for take in takes)
        if len(shown) < 3 or not (self.shows_throughout or is_in_each_game):
            return False
        if not self.changes(shown):
            return 0 <= self.first <= _HIGHEST_FIRST_VALUE and not self.is_named(words.SELDOM_A_SCORE)
        return len(self.rises) > len(self.falls)

    @property
    def falls(self) -> list[Change]:
        """Its falls in play that are no resets."""
        resets = self.resets
        return [
            each
            for each in self.changes(self.footage.unstopped)
            if each.after < each.before
            and not any(each.earlier < reset.later <= each.later for reset in resets)
        ]

    def is_named(self, pattern: words.Pattern) -> bool:
        return bool(pattern.search(self.name))

    def differs_from(self, other: "Readout") -> bool:
        """Return whether the two often show different values, unlike a score and its copy."""
        both = self.values.keys() & other.values.keys()
        return sum(self.values[each] != other.values[each] for each in both) > _MOST_COPY_ERRORS * len(both)

    def is_record_of(self, other: "Readout") -> bool:
        """Return whether it keeps the value from which another number is reset, as a high score does."""
        return any(
            self.values.get(reset.later, -math.inf) >= reset.before
            and self.values.get(reset.later) in other.values.values()
            and not any(own.later == reset.later for own in self.resets)
            for reset in other.resets
        )


def catch_up(footage: Footage, readouts: Sequence[Readout]) -> None:
    """Have each readout read the frames that it has not yet. A frame is unpacked once for all of them."""
    for frame in range(
        min((len(each.readings) for each in readouts), default=len(footage.log)), len(footage.log)
    ):
        picture = footage.log.picture(frame)
        for readout in readouts:
            if len(readout.readings) == frame:
                readout.readings.append(readout.read(picture))
    for readout in readouts:
        readout.smooth()


class Readouts:
    def __init__(self, footage: Footage, reader: TextReader) -> None:
        self._footage, self._reader = footage, reader
        self.all: list[Readout] = []

    def search(self, frame: int, page: Rectangle, canvas: Rectangle | None = None) -> None:
        """Add the numbers that a frame of play shows within `page`. Those on a `canvas` end at its edge."""
        footage, picture = self._footage, self._footage.log.picture(frame)
        texts = self._reader.find_joined(footage[frame], page)
        nearby = spread(
            [each for each in footage.near(frame, 2, 0) if each in footage.unstopped] or [frame], 3
        )
        # The search for text misses single digits and odd ones, so marks that stay in place are read too.
        usual = np.mean(
            [patches.edges(each) for each in footage.pictures(footage.unstopped or [frame], 12)], axis=0
        )
        masks = (usual > 0.45, footage.new_edges(nearby, footage.openings))
        lines = [text.box for text in texts] + [box for mask in masks for box in _marks(mask, page)]
        # A canvas's edge may cut a scroll bar in half, so each line is also read whole.
        on_canvas = [(line, canvas) for line in lines if canvas and holds(canvas, boxes.centre(line))]
        found = [
            (box, _name(box, label, texts), surface)
            for line, surface in (*on_canvas, *((line, None) for line in lines))
            for box, label in _numbers_in_line(picture, line, surface or boxes.whole(picture))
        ]
        has_changed = patches.changed(footage[footage.take_of(frame).start], footage[frame])
        # Rings and squares may look like any number of zeros, so the likeliest scores are taken first.
        found.sort(key=lambda each: (not words.SCORE.search(each[1]), not cut(has_changed, each[0]).any()))
        pictures, most = [footage.log.picture(each) for each in nearby], len(self.all) + _MOST_NEW_READOUTS
        for box, name, surface in found:
            if len(self.all) < most and not any(_is_same(box, each.box) for each in self.all):
                with contextlib.suppress(BadInputError):
                    sensor = score_sensor(pictures, box, surface=surface)
                    self.all.append(Readout(footage, box, name, sensor.read, sensor))

    def ranked(self) -> list[Readout]:
        """Return the numbers that may be the score. Each test decides only where the earlier ones tie."""
        ranks = self._ranks()
        return sorted(
            ranks,
            key=lambda each: (*ranks[each], len(each.rises), bool(each.name), each.box[3]),
            reverse=True,
        )

    def rival_of(self, score: Readout) -> Readout | None:
        """Return a number that counts something else, and is behind the score only as it rose less often."""
        ranks = self._ranks()
        level = (each for each in ranks if each is not score and ranks[each] == ranks.get(score))
        return next(
            (each for each in level if each.rises and each.name == score.name and each.differs_from(score)),
            None,
        )

    def final_only(self, endings: Sequence[int]) -> Readout | None:
        """Return a number that shows on these endings and not in play, and is called a score or varies."""
        catch_up(self._footage, self.all)
        shown = [
            each
            for each in self.all
            if all(frame in each.values for frame in endings)
            and not each.shows_throughout
            and not (each.is_named(words.NEVER_A_SCORE) or each.is_named(words.SELDOM_A_SCORE))
        ]
        named = [each for each in shown if each.is_named(words.SCORE)]
        varying = [each for each in shown if len({each.values[frame] for frame in endings}) > 1]
        return next(iter(named or varying), None)

    def _ranks(self) -> dict[Readout, tuple[bool, ...]]:
        catch_up(self._footage, self.all)
        possible = [
            each for each in self.all if each.may_be_a_score and not each.is_named(words.NEVER_A_SCORE)
        ]
        has_usual_label = any(each.is_named(words.OFTEN_A_SCORE) for each in possible)

        def rank(readout: Readout) -> tuple[bool, ...]:
            is_odometer = readout.name and not readout.is_named(words.OFTEN_A_SCORE) and readout.keeps_rising
            return (
                not any(readout.is_record_of(other) for other in possible if other is not readout),
                not readout.is_named(words.SELDOM_A_SCORE),
                readout.is_named(words.SCORE),
                # A number that goes both ways is more likely a speed or a height.
                3 * len(readout.falls) <= len(readout.rises),
                readout.shows_throughout,
                # Random play may never win a point, while a count of its steps rises whatever it does.
                not (is_odometer and has_usual_label),
                bool(readout.rises),
                not readout.starts_hidden,
                readout.is_named(words.OFTEN_A_SCORE),
                not readout.is_clock,
            )

        return {each: rank(each) for each in possible}


def _marks(mask: Mask, page: Rectangle) -> list[Rectangle]:
    """Return a box with a margin round each group of edges that has the shape of a short line of text."""
    inside = cut(mask, page).copy()
    # A border would join a digit that stands next to it.
    for shape in ((1, _DIGIT_HEIGHTS.stop), (_DIGIT_HEIGHTS.stop, 1)):
        inside &= cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_OPEN, np.ones(shape, np.uint8)) == 0
    found = []
    for left, top, width, height in boxes.clusters(inside, (9, 1)):
        if height in _DIGIT_HEIGHTS and 0.25 * height <= width <= 12 * height:
            found.append(
                boxes.padded((page[0] + left, page[1] + top, width, height), height, height // 6, page)
            )
    return found[:_MOST_MARKS]


def _numbers_in_line(picture: Pixels, line: Rectangle, within: Rectangle) -> Iterator[tuple[Rectangle, str]]:
    """Yield the box and the label of each likely number. Its own sensor may then be sure of it."""
    line = boxes.padded(line, line[3] // 2, 0, within)
    for found in numbers_of(recognise(cut(picture, line))):
        height = round(found.rows[1] - found.rows[0])
        is_likely = max(found.candidates.values(), default=0) >= _LIKELY
        if is_likely and height in _DIGIT_HEIGHTS and len(found.label) <= _LONGEST_LABEL:
            middles = (
                line[0] + round(found.left),
                line[1] + round(found.rows[0]),
                round(found.right - found.left),
            )
            yield (
                boxes.padded((*middles, height), round(0.7 * height), height // 4, within),
                found.label,
            )


def _is_same(one: Rectangle, other: Rectangle) -> bool:
    _, _, width, height = boxes.common(one, other)
    return width > min(one[3], other[3]) / 3 and height > 0.6 * max(one[3], other[3])


def _name(box: Rectangle, label: str, texts: Sequence[Text]) -> str:
    """Return the word before a number, or else the nearest to its left or above it, or else its unit."""
    (left, top, width, height), (x, y) = box, boxes.centre(box)
    unit = ""
    for text in (each for each in texts if holds(each.box, (x, y))):
        numbers = numbers_in(words.with_zeros(text.line.text))
        if numbers:
            own = min(numbers, key=lambda each: abs(boxes.centre(text.part(each.start, each.end))[0] - x))
            label, unit = own.label or label, letters(text.line.text[own.end :])
    if len(label) > 1:
        return label
    gaps = {}
    for text in (each for each in texts if not holds(each.box, (x, y))):
        other_left, other_top, other_width, other_height = text.box
        if other_top <= y < other_top + other_height and other_left < left:
            gaps[text.squeezed] = (left - other_left - other_width) / 4
        elif other_top < top and other_left < left + width and left < other_left + other_width:
            gaps[text.squeezed] = top - other_top - other_height
    # Words that end in a number are that number's.
    near = [said for said, gap in gaps.items() if gap < 2 * height and len(letters(said)) > 1]
    heading = min((said for said in near if not said[-1].isdigit()), key=gaps.__getitem__, default="")
    return letters(heading) if heading and len(heading) <= _LONGEST_LABEL else unit
