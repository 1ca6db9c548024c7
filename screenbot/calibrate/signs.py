"""Chooses a sign for a screen: a small part of the picture that tells it from play, such as a banner's words.

A banner differs from play, but so do a dead player's place and the gaps in a wall. So a sign must be on in
every showing of its screen, and one without words must also resemble nothing anywhere in play.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from screenbot.calibrate import boxes, patches, words
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.footage import new_edges
from screenbot.calibrate.frame_log import Rectangle, cut, spread
from screenbot.calibrate.words import Text
from screenbot.spec.images import Pixels
from screenbot.vision.images import best_match, grey, median_picture

Showing = Sequence[Pixels]
"""Some grey pictures of one screen in one game, in the order of time."""

_PATCH_SIZES = ((160, 48), (64, 64))
_WIDEST = 320
_THINNED_FROM = 48
_SLACK = 2
_LEAST_LIKENESS = 0.6
_THRESHOLDS = (0.55, 0.85)
_LEAST_MARGIN = 0.15
_MOST_LIKENESS_ELSEWHERE = 0.8


@dataclass(frozen=True, eq=False)
class Sign:
    template: Pixels
    area: Rectangle
    """Where in the frames to look for the template."""
    text: str = ""
    matches_keyword: bool = False
    """Its words are those that such a screen usually has."""
    threshold: float = 0.7

    @property
    def step(self) -> int:
        return 2 if len(self.template) >= _THINNED_FROM else 1

    @property
    def is_invertible(self) -> bool:
        """Words may be lighter than their ground in one game, and darker in the next."""
        return self.matches_keyword

    def level(self, picture: Pixels) -> float:
        """Return the likeness that a probe would read in a picture."""
        part, template = (
            each[:: self.step, :: self.step] for each in (grey(cut(picture, self.area)), self.template)
        )
        return best_match(part, template, self.is_invertible).likeness if part.min() < part.max() else 0

    def is_on(self, picture: Pixels) -> bool:
        return self.level(picture) >= self.threshold

    def says(self, pattern: words.Pattern) -> bool:
        return bool(pattern.search("".join(self.text.lower().split())))

    def kept_within(self, field: Rectangle) -> "Sign":
        """Trim a sign that lies just over the field's edge, as a canvas alone is the quickest to capture."""
        area = boxes.common(self.area, field)
        left, top, width, height = boxes.relative(area, self.area)
        right, bottom = self.area[2] - left - width, self.area[3] - top - height
        if max(left, top, right, bottom) > len(self.template) // 3:
            return self
        rows, columns = self.template.shape
        return replace(self, area=area, template=self.template[top : rows - bottom, left : columns - right])

    def add_to(self, draft: Draft, name: str, region: Rectangle) -> str:
        """Add this sign as a probe of a game in `region`, and return the probe's name."""
        taken = draft.get("sensors", {})
        name = next(
            each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if each not in taken
        )
        probe: Table = {
            "kind": "probe",
            "area": boxes.relative(self.area, region),
            "step": (self.step, self.step) if self.step > 1 else None,
            "image": draft.add_image(name.replace("_", "-"), self.template),
            "invertible": self.is_invertible or None,
            "between": (self.threshold, 1),
        }
        return draft.add_sensor(name, probe)


def separating(sign: Sign, showings: Sequence[Showing], play: Sequence[Pixels]) -> Sign | None:
    """Return the sign with a threshold that has it on in every showing and off in `play`, if any does."""
    levels = [[sign.level(each) for each in showing] for showing in showings]
    on = min(min(level for level in each if level >= min(max(each), _LEAST_LIKENESS)) for each in levels)
    off = max((sign.level(each) for each in play), default=0)
    if on < max(_LEAST_LIKENESS, off + _LEAST_MARGIN):
        return None
    threshold = min(max(float(np.clip((on + off) / 2, *_THRESHOLDS)), off + 0.05), on - 0.05)
    return replace(sign, threshold=round(threshold, 2))


def ranked_signs(
    showings: Sequence[Showing], play: Sequence[Pixels], texts: Sequence[Text], telling: words.Pattern
) -> list[Sign]:
    """Return the signs that tell a screen from play, the best first. `texts` are on its first showing."""
    proposed = (separating(each, showings, play) for each in propose_signs(showings, play, texts, telling))
    possible = [sign for sign in proposed if sign and (sign.text or not is_seen_elsewhere(sign, play))]

    def rank(sign: Sign) -> tuple[float, ...]:
        is_steady = all(sign.is_on(each) for showing in showings for each in showing)
        return is_steady, sign.matches_keyword, bool(sign.text), -sign.threshold

    return sorted(possible, key=rank, reverse=True)


def best_sign(
    showings: Sequence[Showing], play: Sequence[Pixels], texts: Sequence[Text], telling: words.Pattern
) -> Sign | None:
    return next(iter(ranked_signs(showings, play, texts, telling)), None)


def sign_of(text: Text, picture: Pixels, telling: re.Pattern[str]) -> Sign:
    left, top, width, height = text.words_box()
    box = left, top, min(width, _WIDEST), height
    # A centred line moves when a number in it grows.
    slack = 2 * height if re.search(r"\d", text.line.text) else _SLACK
    area = boxes.padded(box, slack, _SLACK, boxes.whole(picture))
    return Sign(cut(picture, box).copy(), area, text.line.text.strip(), text.says(telling))


def new_texts(texts: Sequence[Text], picture: Pixels, play: Sequence[Pixels]) -> list[Text]:
    """Return the wordy texts of a picture that no picture of play has in the same line.

    A label may be pushed along its line by a number that grows.
    """
    found = []
    for text in (each for each in texts if each.is_wordy):
        sign = sign_of(text, picture, words.ENDING)
        anywhere = replace(sign, area=(0, sign.area[1], picture.shape[1], sign.area[3]))
        if sign.template.std() > 2 and not any(map(anywhere.is_on, play)):
            found.append(text)
    return found


def propose_signs(
    showings: Sequence[Showing], play: Sequence[Pixels], texts: Sequence[Text], telling: words.Pattern
) -> Iterator[Sign]:
    """Yield the texts of the first showing, and the patches that are richest in edges which play lacks."""
    # The typical picture leaves out what passes behind a text, but also a text that blinks.
    shown = [each for showing in showings for each in spread(showing, 3)]
    typical = median_picture(shown)
    signs = [
        sign_of(text, picture, telling)
        for text in texts
        if text.is_wordy and not text.says(words.LEAVING)
        for picture in (typical, showings[0][-1])
    ]
    lasting = new_edges([each for showing in showings for each in (showing[0], showing[-1])], play)
    for size in _PATCH_SIZES:
        for box in patches.richest_boxes(lasting, size, 3):
            signs.append(
                Sign(cut(typical, box).copy(), boxes.padded(box, _SLACK, _SLACK, boxes.whole(typical)))
            )
    return (sign for sign in signs if sign.template[:: sign.step, :: sign.step].std() > 2)


def is_seen_elsewhere(sign: Sign, play: Sequence[Pixels]) -> bool:
    half = cv2.pyrDown(sign.template)
    return any(
        best_match(cv2.pyrDown(each), half, False).likeness >= _MOST_LIKENESS_ELSEWHERE
        for each in spread(play, 6)
    )
