"""Reading a number in any font, frame after frame.

The text recogniser labels a picture, and is believed when it reads the same number from the picture
and from its ink alone. The shapes in that ink then read later frames without it.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.images import Pixels
from screenbot.vision.images import best_match, grey
from screenbot.vision.ink import INKED, Ink, ink_map, likely_inks, without_scenery
from screenbot.vision.learned_font import LearnedFont, Placed, Shape, digit_run, run_at
from screenbot.vision.number_line import (
    Found,
    Wanted,
    leaves_out_ink,
    recognise,
    recognise_hairlines,
    recognise_ink,
)
from screenbot.vision.spelling import Speller
from screenbot.vision.text import Line

DIGITS = "0123456789"
SURE = 0.9
_LIKELY = 0.5
_LEAST_VOTES, _LEAST_LEAD = 1.4, 0.5
_LEAST_COUNTED = 2
_FLAT = 16
_FADED_LIKENESS = 0.97
_EDGE_NOISE = 70
_MOST_INKS_TRIED = 4
_TRUSTED_AFTER_FALLS = 2
# After this many recognitions that taught nothing, a changing picture is left to pass for some looks.
# One of them is forgotten in as many looks, so a number that changes after a calm is read at once.
_MOST_WASTED, _PASSING_LOOKS = 2, 8


class Result(NamedTuple):
    value: float | None
    unclear: bool = False
    """A number is in sight, but it is not known for sure."""


class _Known(NamedTuple):
    """The last number that was read, and its ink."""

    found: Found
    levels: Pixels


class NumberReader:
    """Reads one area. `reset` forgets all that was learned, so no episode depends on an earlier one."""

    def __init__(
        self, wanted: Wanted, ink: Ink | None = None, shapes: Sequence[Shape] = (), *, odd_font: bool = False
    ) -> None:
        self._wanted, self._odd_font = wanted, odd_font
        self._given = ink, Speller(LearnedFont(shapes), wanted)
        self.reset()

    def reset(self) -> None:
        self.ink, self._speller = self._given
        self.recognitions = 0
        """On how many looks the recogniser was needed."""
        self._pixels, self._result, self._is_final = b"", Result(None), False
        self._levels: Pixels | None = None
        self._is_cleared = False
        self._known: _Known | None = None
        self._last_picture: Pixels | None = None
        self._unread_looks = self._falls = self._ones_counted = 0
        self._step, self._wasted = 1.0, 0.0

    @property
    def shapes(self) -> list[Shape]:
        return self._speller.font.shapes

    def read(self, picture: Pixels, *, insist: bool = False) -> Result:
        """Read the next look. Unless asked to `insist`, it may wait for a changing picture to settle."""
        pixels = picture.tobytes()
        self._wasted = max(0, min(self._wasted, _MOST_WASTED + 1) - 1 / _PASSING_LOOKS)
        if pixels != self._pixels or not self._is_final:
            rgb = picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
            levels = self._cleared(ink_map(rgb, self.ink) if self.ink else np.zeros(rgb.shape[:2], np.uint8))
            self._result = self._read(rgb, levels, is_frozen=insist or pixels == self._pixels)
            self._pixels, self._levels = pixels, levels
            if self._result.value is not None:
                self._last_picture = rgb
            elif self._result.unclear and self._is_fading(rgb):
                self._result = Result(None)
        return self._result

    def _cleared(self, levels: Pixels) -> Pixels:
        """Remove scenery of the ink's colour, unless it has strokes near the number that may be a digit."""
        self._is_cleared = False
        if not self._known or (cleared := without_scenery(levels)) is None:
            return levels
        (columns, character), width = self._own(self._known), self._speller.font.digit_width
        strokes = cv2.morphologyEx(levels - cleared, cv2.MORPH_TOPHAT, np.ones((len(levels) // 5 | 1,) * 2))
        near = strokes[:, max(0, columns.start - width) : columns.stop + width]
        self._is_cleared = int(near[near >= INKED].sum()) < character / 3
        return cleared if self._is_cleared else levels

    def _is_fading(self, picture: Pixels) -> bool:
        """Return whether each character of the last number is still there, only with another contrast."""
        if not self._known or self._last_picture is None:
            return False
        found, half = self._known.found, max(2, round(self._speller.font.digit_width / 2))
        then, now = grey(self._last_picture), grey(picture)
        parts = (
            np.s_[:, max(0, x - half) : x + half] for x in range(int(found.left), int(found.right) + 1, half)
        )
        return all(
            now[part].std() > 0 and best_match(now[part], then[part], False).likeness >= _FADED_LIKENESS
            for part in parts
        )

    def teach(self, levels: Pixels, line: Line) -> None:
        """Learn the shapes of an ink map whose text is known."""
        self._speller = Speller(self._speller.font.with_line(levels, line), self._wanted)

    def _read(self, picture: Pixels, levels: Pixels, *, is_frozen: bool) -> Result:
        self._is_final = True
        placed = self._speller.font.read(levels)
        found = self._speller.number(placed, len(levels))
        if found and not self._is_suspect(found):
            return self._accept(found, levels)
        marks = [each for each in placed if each.character]
        near = self._near(levels)
        is_still = (
            self._levels is not None and bool(marks) and np.array_equal(levels[near], self._levels[near])
        )
        if found and self._odd_font and (is_frozen or is_still):
            return self._accept(found, levels)
        self._is_final = False
        if not (is_frozen or is_still) and self._known and self._is_covered(levels, marks, self._known):
            return Result(self._known.found.value)
        self._unread_looks += 1
        if not (is_frozen or self._is_due(levels, is_still, has_ink=bool(marks))):
            return Result(
                None,
                unclear=bool(levels[near].max(initial=0) >= INKED and self._is_like_digits(levels, marks)),
            )
        self._is_final = is_frozen or not self._odd_font
        return self._recognise(picture, levels, marks)

    def _is_suspect(self, found: Found) -> bool:
        """Return whether a number fell in a way that a hidden digit would explain."""
        if not self._known or abs(found.value) >= abs(last := self._known.found.value):
            return False
        return self._falls < _TRUSTED_AFTER_FALLS or abs(found.value) < abs(last) / 2

    def _is_due(self, levels: Pixels, is_still: bool, *, has_ink: bool) -> bool:
        """Return whether to spend time on the recogniser, though the picture is changing."""
        looks = self._unread_looks
        if not has_ink:
            return looks == 1 or looks % _PASSING_LOOKS == 0
        if is_still and looks <= _PASSING_LOOKS:
            return True
        # Whatever passes an odd font would be taken for its digits.
        is_cheap = not self._odd_font and self._wasted < _MOST_WASTED
        has_changed = not (self._known and self._keeps_ink(levels, self._known))
        return (is_cheap and has_changed) or (looks >= _PASSING_LOOKS and looks % 4 == 0)

    def _near(self, levels: Pixels) -> tuple[slice, slice]:
        """Return the columns of the last number, with room for another digit on each side."""
        if not self._known:
            return np.s_[:, :]
        found = self._known.found
        return np.s_[:, max(0, int(found.left) - len(levels)) : int(found.right) + len(levels)]

    def _is_covered(self, levels: Pixels, marks: Sequence[Placed], known: _Known) -> bool:
        """Return whether all of the last number's ink is still there, and any other ink near it is moving."""
        assert self._levels is not None
        near, character = self._near(levels), self._own(known)[1]
        if _excess(levels[near], known.levels[near]) > character / 4 and self._is_like_digits(levels, marks):
            return False
        lasting = np.minimum(levels[near], self._levels[near])
        return self._keeps_ink(levels, known) and _excess(lasting, known.levels[near]) <= 0.1 * character

    def _keeps_ink(self, levels: Pixels, known: _Known) -> bool:
        columns, character = self._own(known)
        return _excess(known.levels[:, columns], levels[:, columns]) <= 0.03 * character

    def _own(self, known: _Known) -> tuple[slice, float]:
        """Return the columns of the last number, and the mean ink of its characters."""
        found, half = known.found, self._speller.font.digit_width / 2
        columns = slice(max(0, int(found.left - half)), int(found.right + half) + 1)
        return columns, float(known.levels[:, columns].sum()) / (found.number.end - found.number.start)

    def _is_like_digits(self, levels: Pixels, marks: Sequence[Placed]) -> bool:
        return bool(digit_run(levels, marks, self._wanted.column, self._speller.font))

    def _accept(self, found: Found, levels: Pixels) -> Result:
        self._unread_looks = 0
        (height, width), last = levels.shape, self._known.found.value if self._known else found.value
        # A number that reaches the area's edge may go on beyond it.
        for edge, distance in ((0, found.left), (-1, width - found.right)):
            if distance < height and not self._wanted.flush[edge] and levels[:, edge].max() >= INKED:
                return Result(None, unclear=True)
        if self._is_cleared and found.value < last:  # A new digit may have gone with the scenery.
            return Result(None, unclear=True)
        if found.value > last:
            self._step = found.value - last
            self._ones_counted = max(0, self._ones_counted + (1 if self._step == 1 else -1))
        self._falls += abs(found.value) < abs(last)
        if self._known and found.value == last:
            # Only the ink that stays is the number's own.
            stayed = np.minimum(levels, self._known.levels)
            levels = stayed if stayed.sum() > 0.9 * levels.sum() else levels
        self._known = _Known(found, levels)
        return Result(found.value)

    def _recognise(self, picture: Pixels, levels: Pixels, marks: Sequence[Placed]) -> Result:
        is_flat = abs(picture.astype(np.int16) - picture[0, 0]).max() < _FLAT
        if is_flat or (self._odd_font and not self._is_like_digits(levels, marks)):
            return Result(None)
        self.recognitions += 1
        self._wasted += 1
        if self._odd_font:
            found, is_sure = self._by_vote(levels, marks), True
        else:
            found, is_sure, levels = self._by_agreement(picture, levels, marks)
        speller = self._speller.with_line(levels, found) if found and is_sure else None
        if speller:
            self._wasted -= len(speller.font.shapes) > len(self.shapes)
            self._speller = speller
        if found and (speller or not self._odd_font):
            return self._accept(found, levels)
        return Result(None, unclear=self._is_like_digits(levels, marks) or (is_sure and not self._odd_font))

    def _by_agreement(
        self, picture: Pixels, levels: Pixels, marks: Sequence[Placed]
    ) -> tuple[Found | None, bool, Pixels]:
        """Return the number that the picture and its ink both show, whether it is sure, and the ink map.

        Without a number, "sure" says that one of the two clearly shows one.
        """
        height, width = levels.shape
        span = (max(0, marks[0].left - height // 3), marks[-1].right + height // 3) if marks else (0, width)
        inked = self._around_column(levels, marks) or self._wanted.find(recognise_ink(levels, span), height)
        if inked:  # The rest of the line need not be read twice.
            span = max(0, int(inked.left) - height), int(inked.right) + height
        plain = (self._wanted.at(inked) if inked else self._wanted).find(recognise(picture, span), height)
        confidences = [each.confidence for each in (inked, plain) if each]
        if inked and plain and inked.value == plain.value and min(confidences) >= _LIKELY:
            if leaves_out_ink(inked, levels):
                return None, True, levels
            return inked, min(confidences) >= SURE - 0.1, levels
        is_lost = not (inked and inked.confidence >= _LIKELY) or not self.shapes
        if (
            plain
            and plain.confidence >= SURE
            and is_lost
            and (other := self._with_another_ink(picture, plain))
        ):
            return other[0], True, other[1]
        return None, max(confidences, default=0) >= SURE, levels

    def _around_column(self, levels: Pixels, marks: Sequence[Placed]) -> Found | None:
        """Recognise only the marks at the number's usual place, as the time taken grows with the width."""
        column = self._wanted.column
        if column is None or not (span := run_at(levels, marks, column)):
            return None
        within = [each for each in marks if span[0] <= each.left < span[1]]
        # Known words, and the colon after them, need no recognition.
        words = [each for each in within if each.character.isalpha() or each.character == ":"]
        others = [each for each in within if each not in words]
        if not others:
            return None
        label_end = max((each.right for each in words if each.right <= others[0].left), default=span[0])
        pairs = itertools.pairwise(within)
        word_start = next(
            (a.left for a, b in pairs if a.left > others[0].left and (a.character + b.character).isalpha()),
            span[1],
        )
        span = label_end, word_start
        found = self._wanted.find(
            self._speller.completed(marks, span, recognise_ink(levels, span)), len(levels)
        )
        return found if found and span[0] - 2 <= found.left and found.right <= span[1] + 2 else None

    def _by_vote(self, levels: Pixels, marks: Sequence[Placed]) -> Found | None:
        """Return the number on which several views of odd digits agree.

        Time has a vote too: a score starts at 0, seldom falls, and often repeats its last step.
        """
        if not (span := digit_run(levels, marks, self._wanted.column, self._speller.font)):
            return None
        lines = (
            recognise_ink(levels, span),
            recognise_ink(levels, span, DIGITS),
            recognise_ink(levels, span, DIGITS, thin=True),
            *recognise_hairlines(levels, span, DIGITS),
        )
        readings = [found for line in lines if line.text.isdigit() and (found := Wanted().find(line, 0))]
        last = self._known.found.value if self._known else 0
        votes: defaultdict[float, float] = defaultdict(float)
        font, expected = self._speller.font, last + self._step if self._known else 0
        is_counting = self._ones_counted >= _LEAST_COUNTED
        possible = [each for each in readings if not (is_counting and font.contradicts(levels, each.line))]
        for each in possible:
            votes[each.value] += each.confidence * (0.5 if each.value < last else 1)
        if expected in votes:
            votes[expected] += SURE
        if last in votes and self._known:
            votes[last] += SURE / 3
        if readings and not possible and self._step == 1:
            # Every view mistakes a new shape for a known digit, so counting alone names it.
            line = readings[0].line._replace(text=f"{expected:.0f}".zfill(len(readings[0].line.text)))
            is_possible = len(line.text) == len(line.centres) and not font.contradicts(levels, line)
            return Wanted().find(line, 0) if is_possible else None
        runner_up, most = [0, 0, *sorted(votes.values())][-2:]
        if most < _LEAST_VOTES or most - runner_up < _LEAST_LEAD:
            return None
        return next(each for each in possible if votes[each.value] == most)

    def _with_another_ink(self, picture: Pixels, plain: Found) -> tuple[Found, Pixels] | None:
        """Find the colour of a number that is not drawn in the known ink."""
        height = len(picture)
        span = max(0, int(plain.left) - height), int(plain.right) + height
        tight = picture[:, max(0, int(plain.left) - height // 2) : int(plain.right) + height // 2]
        for ink in likely_inks(np.ascontiguousarray(tight))[:_MOST_INKS_TRIED]:
            levels = ink_map(picture, ink)
            found = self._wanted.at(plain).find(recognise_ink(levels, span), height)
            if found and found.value == plain.value and found.confidence >= _LIKELY:
                # A calibration's ink is kept, as a fade or a flash would leave a worse one in its place.
                self.ink = self._given[0] or ink
                return found, levels
        return None


def _excess(more: Pixels, less: Pixels) -> int:
    """Return the sum of the levels that `more` clearly has and `less` lacks."""
    return int(np.maximum(more.astype(np.int16) - less - _EDGE_NOISE, 0).sum())
