"""Chooses a small picture that tells one screen from play, such as the words of a banner."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from screenbot.calibrate.auto import boxes, words
from screenbot.calibrate.auto.words import Text
from screenbot.calibrate.frame_log import Rectangle, cut, spread
from screenbot.calibrate.patches import edges, richest_boxes
from screenbot.spec.images import Pixels
from screenbot.vision.images import best_match
from screenbot.vision.masks import grown

_PATCHES = ((160, 48), (64, 64))
_WIDEST = 320
_THINNED_FROM = 48
_SLACK = 2
_LEAST_LIKENESS = 0.6
_THRESHOLDS = (0.55, 0.8)
_CLEARLY_ON = 0.85


@dataclass(frozen=True)
class Sign:
    template: Pixels
    area: Rectangle
    """Where in the window to look for the template."""
    text: str = ""
    is_telling: bool = False
    """Its words are those that such a screen usually has."""
    threshold: float = 0.7

    @property
    def step(self) -> int:
        return 2 if len(self.template) >= _THINNED_FROM else 1

    def level(self, picture: Pixels) -> float:
        """Return the likeness that a probe would read in a grey picture of the window."""
        part, template = (
            each[:: self.step, :: self.step] for each in (cut(picture, self.area), self.template)
        )
        return best_match(part, template, False).likeness if part.min() < part.max() else 0

    def is_on(self, picture: Pixels) -> bool:
        return self.level(picture) >= self.threshold

    def kept_within(self, field: Rectangle) -> "Sign":
        """Trim a sign that lies just over the field's edge, as a canvas alone is the quickest to capture."""
        area = boxes.common(self.area, field)
        left, top, width, height = boxes.relative(area, self.area)
        right, bottom = self.area[2] - left - width, self.area[3] - top - height
        if max(left, top, right, bottom) > len(self.template) // 3:
            return self
        rows, columns = self.template.shape
        return replace(self, area=area, template=self.template[top : rows - bottom, left : columns - right])


def sign_of(text: Text, picture: Pixels, telling: re.Pattern[str]) -> Sign:
    left, top, width, height = text.words_box()
    box = left, top, min(width, _WIDEST), height
    # A centred line moves when a number in it grows.
    slack = 2 * height if re.search(r"\d", text.line.text) else _SLACK
    area = boxes.padded(box, slack, _SLACK, boxes.whole(picture))
    return Sign(cut(picture, box).copy(), area, text.line.text.strip(), text.says(telling))


def candidates(
    showings: Sequence[Sequence[Pixels]],
    picture: Pixels,
    texts: Sequence[Text],
    telling: re.Pattern[str],
    play: Sequence[Pixels],
) -> list[Sign]:
    """Return possible signs of a screen: its `texts` as `picture` shows them, and its lasting detail.

    Each of `showings` holds grey pictures of the screen in one game.
    """
    usual = np.sort([each for showing in showings for each in spread(showing, 3)], axis=0)
    typical = usual[len(usual) // 2]

    def found() -> Iterator[Sign]:
        for text in texts:
            if text.is_wordy and not text.says(words.LEAVING):
                # The typical picture leaves out what passes behind the text, but also a text that blinks.
                yield from (sign_of(text, each, telling) for each in (picture, typical))
        lasting = np.logical_and.reduce([edges(each) for each in (showing[-1] for showing in showings)])
        lasting &= np.logical_and.reduce([edges(showing[0]) for showing in showings])
        in_play = np.mean([edges(each) for each in spread(play, 12)], axis=0) > 0.25
        for size in _PATCHES:
            for box in richest_boxes(lasting & ~grown(in_play, 1), size, 2, lasting & in_play):
                yield Sign(cut(typical, box).copy(), boxes.padded(box, _SLACK, _SLACK, boxes.whole(typical)))

    return [sign for sign in found() if sign.template[:: sign.step, :: sign.step].std() > 2]


def ranked(
    signs: Sequence[Sign], showings: Sequence[Sequence[Pixels]], games: Sequence[Sequence[Pixels]]
) -> list[Sign]:
    """Return the signs that are on in every showing and off in play, with their thresholds, best first.

    Each of `games` holds a game's pictures in order. It may begin and end with the screen.
    """
    rated = []
    for sign in signs:
        levels = [[sign.level(each) for each in showing] for showing in showings]
        on, steady = min(map(max, levels)), min(map(min, levels))
        is_steady = steady >= _LEAST_LIKENESS
        on = steady if is_steady else on
        if on < _LEAST_LIKENESS:
            continue
        middles = [_without_ends([sign.level(each) for each in game], _CLEARLY_ON * on) for game in games]
        if sum(map(bool, middles)) < len(games) / 2:
            continue
        in_play = np.concatenate(middles)
        mistaken = in_play >= _CLEARLY_ON * on
        off = float(in_play[~mistaken].max())
        worth = (
            on - off - 2 * mistaken.mean() + 0.5 * sign.is_telling + 0.3 * bool(sign.text) + 0.3 * is_steady
        )
        if mistaken.mean() < (0.4 if sign.is_telling else 0.1):
            threshold = min(float(np.clip((on + off) / 2, *_THRESHOLDS)), on - 0.05)
            rated.append((worth, replace(sign, threshold=round(threshold, 2))))
    return [sign for _, sign in sorted(rated, key=lambda pair: -pair[0])]


def _without_ends(levels: list[float], on: float) -> list[float]:
    """Drop the levels at which the sign is on as a game begins and ends, and one more for a fade."""
    off = [index for index, level in enumerate(levels) if level < on]
    if not off:
        return []
    first, last = off[0], off[-1]
    inner = levels[first + (first > 0) : last + (last == len(levels) - 1)]
    return inner if inner and min(inner) < on else [min(levels)]
