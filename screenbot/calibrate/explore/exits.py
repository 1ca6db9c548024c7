"""Finds the keys and clicks that leave a start screen."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from screenbot.calibrate import boxes, patches, words
from screenbot.calibrate.controls import ARROWS
from screenbot.calibrate.explore.controls import LETTERS, keys_that_act
from screenbot.calibrate.explore.explorer import SEED, Explorer, Script, idle, in_turn, tap, ticks
from screenbot.calibrate.explore.layout import Layout
from screenbot.calibrate.footage import Control
from screenbot.calibrate.signs import sign_of
from screenbot.calibrate.start import StartScreen
from screenbot.calibrate.words import Text
from screenbot.spec.geometry import holds
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import InputState, Pixel
from screenbot.vision.images import grey
from screenbot.vision.masks import grown

LOOKS = (0, 4, 10, 18, 26)
"""The ticks at which a screen is looked at, with and without an input."""
_MOST_CLICKS = 5
_MOST_SWEPT = 40
_SHOWN, _GONE = 0.7, 0.5
_LEAST_CLEARED_SHARE = 0.15
_BUTTON_SIDES = range(14, 400)


class Exits:
    """Finds the inputs that clear a screen's words or its picture away, or let the player steer."""

    def __init__(
        self,
        explorer: Explorer,
        script: Script,
        screen: StartScreen,
        layout: Layout,
        shown: Sequence[Control],
    ) -> None:
        self._explorer, self._screen, self._layout, self._shown = explorer, screen, layout, shown
        self._reach = explorer.after(SEED, script)
        self._outcomes: list[Pixels] = []
        self._tried: set[Control] = set()
        self._points = click_points(screen.pictures[-1], screen.texts, layout, words.STARTING)
        # During a countdown, waiting lets the player steer as well as any input does.
        self._is_steered = self._steers(idle(0.2))

    @functools.cached_property
    def responds(self) -> bool:
        """Whether the usual keys or the pointer act here, or a click does wherever it lands."""
        return self._is_steered or self._acts(["space", "a", "w"]) or self._is_clicked_anywhere()

    def usual(self) -> Iterator[Control]:
        """Try what a person pressed, what the words name, Space, Enter and a click in the middle."""
        texts = self._screen.texts
        named = [text for text in texts if text.says(words.STARTING)]
        candidates: list[Control] = [
            each for each in self._shown if isinstance(each, str) or self._layout.may_click(each)
        ]
        candidates += [*words.keys_named_for(words.STARTING, texts), "space", "enter"]
        candidates += [point for point in self._points if any(_is_on(point, text) for text in named)]
        candidates += [point for point in self._points if point not in candidates][:1]
        return self._leaving(candidates)

    def unusual(self) -> Iterator[Control]:
        """Try clicks all over the screen, and every letter."""
        yield from self._leaving(
            self._swept([each for each in self._points if each not in self._tried][:_MOST_SWEPT])
        )
        yield from self._leaving(
            keys_that_act(self._acts, [each for each in LETTERS if each not in self._tried])
        )

    def _leaving(self, candidates: Iterable[Control]) -> Iterator[Control]:
        explorer, screen, wordless = self._explorer, self._screen, []
        for control in (each for each in candidates if each not in self._tried):
            self._tried.add(control)
            if explorer.first_effect(self._reach, tap(control), LOOKS) is None:
                continue
            after = [grey(each) for each in explorer.watch(self._reach, tap(control), LOOKS[1:])]
            if any(np.array_equal(after[-1], each) for each in self._outcomes):
                continue
            self._outcomes.append(after[-1])
            gone = _gone_texts(screen, after)
            # Where the player is steered already, a click that changes one word is more likely a switch.
            is_click = not isinstance(control, str)
            is_switch = self._is_steered and is_click and len(gone) == 1 and not gone[0].says(words.STARTING)
            if (
                (gone and not is_switch)
                or (not self._is_steered and self._steers(tap(control)))
                or self._sets_going(control, after)
            ):
                yield control
            elif is_click and not self._is_steered and _clears_picture(screen, after[2:]):
                wordless.append(control)
        if wordless and not self._is_clicked_anywhere():
            yield from wordless

    def _sets_going(self, control: Control, after: Sequence[Pixels]) -> bool:
        """Return whether a page's start button makes a still game run. Its keys may have acted before."""
        is_starter = not isinstance(control, str) and any(
            holds(box, control) for box in self._layout.starters
        )
        first, *later = self._screen.pictures
        was_still = not any(patches.changed(first, each).any() for each in later)
        return is_starter and was_still and bool(patches.changed(after[1], after[-1]).any())

    def _steers(self, first: Script) -> bool:
        """Return whether the arrows act within a few seconds, or else the pointer at once."""
        explorer, reach = self._explorer, self._explorer.following(self._reach, first)
        # These places are seldom a button, which would light up. A locked pointer acts only as it moves.
        left = tuple(InputState(pointer=self._at(x, 0.35)) for x in (0.3, 0.2, 0.1))
        right = tuple(InputState(pointer=self._at(x, 0.65)) for x in (0.7, 0.8, 0.9))
        arrows = in_turn(ARROWS, ticks(6))
        trials = (arrows, (9, 14), ()), (left, (6, 14), right), (arrows, (29, 44, 59), ())
        return any(explorer.first_effect(reach, *each) is not None for each in trials)

    def _at(self, x: float, y: float) -> Pixel:
        left, top, width, height = self._layout.surface or self._explorer.window
        return left + int(x * width), top + int(y * height)

    def _acts(self, keys: Sequence[str]) -> bool:
        return self._explorer.first_effect(self._reach, (InputState.holding(*keys),), LOOKS) is not None

    def _swept(self, points: Sequence[Pixel]) -> Iterator[Pixel]:
        """Yield the points at which a click does more than the pointer alone, from runs that click many."""
        for _ in range(_MOST_CLICKS):
            if not points:
                return
            clicks = tuple(state for point in points for state in (*tap(point), *idle(0.1)))
            moves = tuple(InputState(pointer=state.pointer) for state in clicks)
            tick = self._explorer.first_effect(self._reach, clicks, range(2, len(clicks) + 6, 3), moves)
            if tick is None:
                return
            last = min(tick // 3, len(points) - 1)
            # A click may take a moment to show.
            yield from (points[index] for index in range(last, max(-1, last - 3), -1))
            points = points[last + 1 :]

    def _is_clicked_anywhere(self) -> bool:
        return all(
            self._layout.may_click(point)
            and self._explorer.first_effect(self._reach, tap(point), LOOKS, (InputState(pointer=point),))
            is not None
            for point in (self._at(0.2, 0.4), self._at(0.8, 0.2))
        )


def click_points(
    picture: Pixels, texts: Sequence[Text], layout: Layout, wanted: words.Pattern
) -> list[Pixel]:
    """Return the places on a screen that may be buttons, the likeliest first."""
    surface = layout.surface or boxes.whole(picture)
    middle = boxes.centre(surface)
    # Of several lines that speak of playing, the shortest is the likeliest to be a button.
    named = sorted((text.box for text in texts if text.says(wanted)), key=lambda box: box[2] / box[3])
    shapes = boxes.clusters(patches.edges(picture), (3, 3))
    others = [
        *layout.buttons,
        *(text.box for text in texts),
        *(box for box in shapes if min(box[2:]) in _BUTTON_SIDES),
    ]
    others.sort(key=lambda box: math.dist(boxes.centre(box), middle))
    left, top, width, height = surface
    grid = [
        (left + width * x // 8, top + height * y // 12, 1, 1) for x in (4, 3, 5, 2, 6) for y in range(4, 12)
    ]
    unwanted = [text for text in texts if text.says(words.LEAVING) or text.says(words.SWITCHING)]
    points: list[Pixel] = []
    for point in map(boxes.centre, (*named, *layout.starters, surface, *others[: _MOST_SWEPT // 2], *grid)):
        is_new = all(math.dist(point, other) > 12 for other in points)
        if is_new and layout.may_click(point) and not any(_is_on(point, text) for text in unwanted):
            points.append(point)
    return points


def _is_on(point: Pixel, text: Text) -> bool:
    return holds(text.box, point)


def shows_text(text: Text, screen: StartScreen, pictures: Sequence[Pixels]) -> bool:
    sign = sign_of(text, screen.pictures[-1], words.STARTING)
    return bool(sign.template.std()) and any(sign.level(each) > _SHOWN for each in pictures)


def _gone_texts(screen: StartScreen, after: Sequence[Pixels]) -> list[Text]:
    """Return the texts that an input has cleared away, at a time at which they would still have shown."""
    without = screen.pictures[1:]
    # A game with one button may be lost, and back at its start, by the later looks.
    spans = slice(0, 2), slice(2, 4)
    return [
        text
        for text in screen.texts
        if text.is_wordy
        and shows_text(text, screen, screen.pictures[:2])
        and any(
            shows_text(text, screen, without[each]) and _is_gone(text, screen, after[each]) for each in spans
        )
    ]


def _is_gone(text: Text, screen: StartScreen, pictures: Sequence[Pixels]) -> bool:
    sign = sign_of(text, screen.pictures[-1], words.STARTING)
    return all(sign.level(each) < _GONE for each in pictures)


def _clears_picture(screen: StartScreen, later: Sequence[Pixels]) -> bool:
    lasting = np.logical_and.reduce([patches.edges(each) for each in screen.pictures])
    remaining = grown(np.logical_or.reduce([patches.edges(each) for each in later]), 1)
    return int(np.count_nonzero(lasting & ~remaining)) >= max(100, _LEAST_CLEARED_SHARE * lasting.sum())
