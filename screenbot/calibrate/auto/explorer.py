"""Plays scripted input on a stepped page. One seed with and without an input shows what that input does."""

import contextlib
import functools
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from screenbot.calibrate.auto import boxes
from screenbot.calibrate.auto.layout import Layout, read_layout
from screenbot.calibrate.auto.uncover import uncover_game
from screenbot.calibrate.frame_log import Rectangle
from screenbot.calibrate.patches import CHANGE
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import NO_INPUT, InputState, Pixel
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Mask
from screenbot.stages.browser.elements import page_elements
from screenbot.stages.factory import open_stage
from screenbot.stages.stepped.stage import SteppedStage
from screenbot.vision.masks import grown

TICKS_A_SECOND = 10
Script = tuple[InputState, ...]
"""What is held during each tick, from the page's load on."""
Control = str | Pixel
"""A key, or a point to click."""

# With a varying delay, one more key press would shift all later ones, and so seem to have an effect.
_DELAY_MS = (20, 20)
_LEAST_EFFECT_PIXELS = 6
_TRIALS_KEPT = 24


def ticks(seconds: float) -> int:
    return round(seconds * TICKS_A_SECOND)


def idle(seconds: float) -> Script:
    return (NO_INPUT,) * ticks(seconds)


def tap(control: Control) -> Script:
    return InputState.holding(control), NO_INPUT


def random_play(controls: Sequence[Control], seed: int) -> Iterator[InputState]:
    """Yield each tick's input without end. One control is held at a time, for a varying while."""
    chance = random.Random(seed)
    while True:
        if controls:
            yield from [InputState.holding(chance.choice(controls))] * chance.choice((1, 1, 2, 4))
        yield NO_INPUT


def changed(one: Pixels, other: Pixels) -> Mask:
    difference = cv2.absdiff(one, other)
    if difference.ndim == 3:
        difference = functools.reduce(cv2.max, cv2.split(difference))
    return difference > CHANGE // 2


@contextlib.contextmanager
def exploring(name: str, viewport: tuple[int, int], launch: Launch) -> Iterator["Explorer"]:
    """Open a page for exploring, and uncover its game. A game in a frame is given the focus."""
    page = replace(PageSpec.whole_window(name, viewport), delay_ms=_DELAY_MS)
    while True:
        with open_stage(page, launch) as stage:
            assert isinstance(stage, SteppedStage)
            explorer = Explorer(stage, page.source.uncover if page.focus else uncover_game(stage))
            frame = None if page.focus else _game_frame(explorer)
            if not frame or boxes.holds(frame, page.focus_point):
                yield explorer
                return
        source = page.source.model_copy(update={"uncover": explorer.uncover})
        page = replace(page, source=source, focus=boxes.centre(frame))


def _game_frame(explorer: "Explorer") -> Rectangle | None:
    """Return where the game seems to be, if that is in a frame."""
    explorer.begin(0, idle(1))
    layout = explorer.layout()
    holding = [
        frame
        for frame in layout.frames
        if layout.surface and boxes.holds(frame, boxes.centre(layout.surface))
    ]
    return layout.surface if holding else None


class Explorer:
    """Runs scripts from a fresh load, and counts the work that they take."""

    def __init__(self, stage: SteppedStage, uncover: tuple[str, ...] = ()) -> None:
        self.stage = stage
        self.uncover = uncover
        """The words on the buttons that the stage presses after each load."""
        self.window: Rectangle = (0, 0, *stage.view.size)
        self.ignored: Mask = np.zeros(stage.view.size[::-1], np.bool_)
        """The pixels that differ between equal runs, such as those of a video."""
        self.page_ended = False
        """Whether the page showed an alert or reloaded itself, between the last two looks."""
        self.loads = self.looks = self.ticks = 0
        self._trials: dict[tuple[int, int, Script, tuple[int, ...]], list[Pixels]] = {}

    def begin(self, seed: int, script: Script = ()) -> None:
        self.loads += 1
        self.stage.reset(seed)
        for state in script:
            self.hold(state)

    def hold(self, state: InputState) -> None:
        self.ticks += 1
        self.stage.step(state, 1 / TICKS_A_SECOND, ())

    def look(self, state: InputState = NO_INPUT, *, colour: bool = False) -> Pixels:
        """Hold an input for one tick, and return the window's picture at its end."""
        self.ticks, self.looks = self.ticks + 1, self.looks + 1
        area = Area(*self.window, colour=colour)
        frame = self.stage.step(state, 1 / TICKS_A_SECOND, (area,))
        self.page_ended = frame.ended is not None
        return frame.pixels[area]

    def trial(
        self, seed: int, before: Script, script: Script, looks: Collection[int], take: int = 1
    ) -> list[Pixels]:
        """Run `before` and then `script`, and return a grey picture after each of its ticks in `looks`.

        Recent trials are remembered, so another `take` is needed to run one again.
        """
        key = (take, seed, before + script, tuple(len(before) + tick for tick in looks))
        pictures = self._trials[key] = self._trials.pop(key, []) or self._run(seed, before, script, looks)
        if len(self._trials) > _TRIALS_KEPT:
            del self._trials[next(iter(self._trials))]
        return pictures

    def _run(self, seed: int, before: Script, script: Script, looks: Collection[int]) -> list[Pixels]:
        pictures = []
        self.begin(seed, before)
        for tick in range(max(looks) + 1):
            state = script[tick] if tick < len(script) else NO_INPUT
            if tick in looks:
                pictures.append(self.look(state))
            else:
                self.hold(state)
        return pictures

    def first_effect(
        self, seed: int, before: Script, script: Script, looks: Sequence[int], baseline: Script = ()
    ) -> int | None:
        """Return the first of `looks` at which a script and the baseline differ, each time that they run."""
        runs = [self.trial(seed, before, each, looks) for each in (script, baseline)]
        if (first := self.first_difference(*runs)) is None:
            return None
        # A page may now and then differ by itself, as when a picture is late.
        again = [self.trial(seed, before, each, [looks[first]], take=2)[0] for each in (script, baseline)]
        return first if self.differ(*again) else None

    def any_has_effect(self, seed: int, before: Script, keys: Sequence[str]) -> bool:
        """Return whether any of many keys has an effect, from one run in which each is tapped."""
        script = tuple(state for key in keys for state in tap(key))
        return self.first_effect(seed, before, script, range(3, len(script) + 8, 8)) is not None

    def ignore_noise(self, seed: int, looks: Collection[int]) -> None:
        """Run the idle page twice, and from now on ignore whatever differed."""
        for one, other in zip(*(self.trial(seed, (), (), looks, take) for take in (1, 2)), strict=True):
            self.ignored |= grown(changed(one, other), 6)

    def effect(self, one: Pixels, other: Pixels) -> Mask:
        return changed(one, other) & ~self.ignored

    def differ(self, one: Pixels, other: Pixels) -> bool:
        return int(np.count_nonzero(self.effect(one, other))) >= _LEAST_EFFECT_PIXELS

    def first_difference(self, ones: Sequence[Pixels], others: Sequence[Pixels]) -> int | None:
        pairs = enumerate(zip(ones, others, strict=True))
        return next((index for index, (one, other) in pairs if self.differ(one, other)), None)

    def layout(self) -> Layout:
        """Return the layout of the page as it is now."""
        return read_layout(page_elements(self.stage.devtools), self.window)
