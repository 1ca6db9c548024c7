"""Plays scripted input on a stepped page. One seed with and without an input shows what that input does."""

import contextlib
import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from screenbot.calibrate import boxes
from screenbot.calibrate.explore.layout import Layout, read_layout
from screenbot.calibrate.explore.uncover import uncover_game
from screenbot.calibrate.footage import Control
from screenbot.calibrate.frame_log import Rectangle
from screenbot.calibrate.patches import changed
from screenbot.spec.geometry import Area, holds
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import NO_INPUT, InputState, Pixel
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Mask, PageProblems, Stage
from screenbot.stages.browser.elements import page_elements
from screenbot.stages.factory import open_stage
from screenbot.stages.stepped.stage import SteppedStage
from screenbot.vision.masks import grown

SEED = 1
"""The seed on which most inputs are compared."""
TICKS_A_SECOND = 10
Script = tuple[InputState, ...]
"""What is held during each tick, from the page's load on."""
Reach = Callable[[], None]
"""Brings the stage to one moment of one game, each time the same."""

# With a varying delay, one more key press would shift all later ones, and so seem to have an effect.
STEADY_DELAY_MS = (20, 20)
_GLANCE_SIDE = 400
# Equal runs are exactly equal, so even a faint background that scrolls can count.
_FAINTEST_EFFECT = 4
_LEAST_EFFECT_PIXELS = 3
_NOISE_LOOKS = (2, 15, 25, 40)
_BASELINES_KEPT = 32


def ticks(seconds: float) -> int:
    return round(seconds * TICKS_A_SECOND)


def idle(seconds: float) -> Script:
    return (NO_INPUT,) * ticks(seconds)


def tap(control: Control) -> Script:
    return InputState.holding(control), NO_INPUT


def in_turn(controls: Iterable[Control], length: int) -> Script:
    """Return `length` ticks of each control in turn, for unequal times, so that none undoes another."""
    holds = (
        (InputState.holding(each),) * (1 + place % 2) + (NO_INPUT,) for place, each in enumerate(controls)
    )
    return tuple(itertools.islice(itertools.cycle([*itertools.chain(*holds)] or [NO_INPUT]), length))


class OutOfTimeError(Exception):
    """The time for exploring is spent."""


@contextlib.contextmanager
def exploring(name: str, viewport: tuple[int, int], launch: Launch) -> Iterator["Explorer"]:
    """Open a page for exploring, and uncover its game. A game in a frame is given the focus."""
    page = replace(PageSpec.whole_window(name, viewport), delay_ms=STEADY_DELAY_MS)
    while True:
        with open_stage(page, launch) as stage:
            assert isinstance(stage, SteppedStage)
            explorer = Explorer(stage, page.source.uncover if page.focus else uncover_game(stage))
            frame = None if page.focus else _game_frame(explorer)
            if not frame or holds(frame, page.focus_point):
                explorer.focus = page.focus
                yield explorer
                return
        source = page.source.model_copy(update={"uncover": explorer.uncover})
        page = replace(page, source=source, focus=boxes.centre(frame))


def _game_frame(explorer: "Explorer") -> Rectangle | None:
    """Return where the game seems to be, if that is in a frame."""
    explorer.after(0, idle(1))()
    layout = explorer.layout()
    holding = [
        frame for frame in layout.frames if layout.surface and holds(frame, boxes.centre(layout.surface))
    ]
    return layout.surface if holding else None


@dataclass(frozen=True)
class _Load:
    explorer: "Explorer"
    seed: int

    def __call__(self) -> None:
        if time.monotonic() > self.explorer.deadline:
            raise OutOfTimeError
        self.explorer.loads += 1
        self.explorer.stage.reset(self.seed)


@dataclass(frozen=True)
class _Replay:
    """A `Reach` that can be compared with others, so that what follows it can be remembered."""

    explorer: "Explorer"
    reach: Reach
    script: Script

    def __call__(self) -> None:
        self.reach()
        self.explorer.hold(*self.script)


class Explorer:
    """Runs scripts on a stage that repeats itself, and compares what they show."""

    def __init__(self, stage: Stage, uncover: tuple[str, ...] = (), corner: Pixel = (0, 0)) -> None:
        """`corner` is where the stage's pictures begin in the browser's window."""
        self.stage, self._corner = stage, corner
        self.uncover = uncover
        """The words on the buttons that the stage presses after each load."""
        self.focus: Pixel | None = None
        """Where a click gives the game the focus, if not in the middle of the window."""
        self.window: Rectangle = (0, 0, *stage.view.size)
        self.thinning = max(1, round(max(stage.view.size) / _GLANCE_SIDE))
        self._glance = Area(*self.window, self.thinning, self.thinning)
        self.noise: Mask = np.zeros(self._glance.shape, np.bool_)
        """The pixels of a glance that differ between equal runs, such as those of a video."""
        self.page_ended = False
        """Whether the page showed an alert or reloaded itself, between the last two looks."""
        self.deadline = math.inf
        """After this time, by the monotonic clock, a load raises `OutOfTimeError`."""
        self.loads = self.looks = 0
        self._baselines: dict[tuple[Reach, Script, tuple[int, ...]], list[Pixels]] = {}
        self._first_effects: dict[tuple[Reach, Script, tuple[int, ...], Script], int | None] = {}

    def after(self, seed: int, script: Script) -> Reach:
        return _Replay(self, _Load(self, seed), script)

    def following(self, reach: Reach, script: Script) -> Reach:
        return _Replay(self, reach, script)

    def hold(self, *states: InputState) -> None:
        for state in states:
            self.stage.step(state, 1 / TICKS_A_SECOND, ())

    def look(self, state: InputState = NO_INPUT) -> Pixels:
        """Hold an input for one tick, and return the window in colour."""
        return self._capture(state, Area(*self.window, colour=True))

    def watch(self, reach: Reach, script: Script, looks: Sequence[int]) -> list[Pixels]:
        """Return the window in colour after some ticks of a script, which is followed by no input."""
        return list(self._run(reach, script, looks, Area(*self.window, colour=True)))

    def glances(self, reach: Reach, script: Script, looks: Sequence[int]) -> list[Pixels]:
        """Return small grey pictures in place of those of `watch`. The latest are remembered."""
        key = reach, script, tuple(looks)
        kept = self._baselines.pop(key, None) or list(self._run(reach, script, looks, self._glance))
        self._baselines[key] = kept
        if len(self._baselines) > _BASELINES_KEPT:
            del self._baselines[next(iter(self._baselines))]
        return kept

    def first_effect(
        self, reach: Reach, script: Script, looks: Sequence[int], baseline: Script = ()
    ) -> int | None:
        """Return the first tick among `looks` at which a script shows something else than the baseline."""
        key = reach, script, tuple(looks), baseline
        if key not in self._first_effects:
            expected, seen = (
                self.glances(reach, baseline, looks),
                self._run(reach, script, looks, self._glance),
            )
            differing = itertools.compress(looks, map(self.differ, expected, seen))
            self._first_effects[key] = next(differing, None)
        return self._first_effects[key]

    def ignore_noise(self, reach: Reach, script: Script = (), looks: Sequence[int] = _NOISE_LOOKS) -> None:
        """Run a script twice, and from now on ignore whatever differed."""
        first = self.glances(reach, script, looks)
        for one, other in zip(first, self._run(reach, script, looks, self._glance), strict=True):
            if (noise := changed(one, other, _FAINTEST_EFFECT)).any():
                self.noise |= grown(noise, 3)
                self._first_effects.clear()

    def ends_page(self, reach: Reach, script: Script) -> bool:
        """Return whether the page shows an alert or reloads itself during a script."""
        self.watch(reach, script, (0, len(script)))
        return self.page_ended

    def effect(self, one: Pixels, other: Pixels) -> Mask:
        return changed(one, other, _FAINTEST_EFFECT) & ~self.noise

    def differ(self, one: Pixels, other: Pixels) -> bool:
        return int(np.count_nonzero(self.effect(one, other))) >= _LEAST_EFFECT_PIXELS

    def thinned(self, picture: Pixels) -> Pixels:
        """Return a grey picture of the window at the size of a glance."""
        return np.ascontiguousarray(picture[:: self.thinning, :: self.thinning])

    def problems(self) -> PageProblems:
        assert isinstance(self.stage, SteppedStage)
        return self.stage.problems()

    def layout(self) -> Layout:
        """Return the layout of the page as it is now."""
        assert isinstance(self.stage, SteppedStage)
        left, top = self._corner
        elements = [
            replace(each, box=(each.box[0] - left, each.box[1] - top, *each.box[2:]))
            for each in page_elements(self.stage.devtools)
        ]
        return read_layout(elements, self.window)

    def _run(self, reach: Reach, script: Script, looks: Sequence[int], area: Area) -> Iterator[Pixels]:
        reach()
        for tick in range(looks[-1] + 1):
            state = script[tick] if tick < len(script) else NO_INPUT
            if tick in looks:
                yield self._capture(state, area)
            else:
                self.hold(state)

    def _capture(self, state: InputState, area: Area) -> Pixels:
        self.looks += 1
        frame = self.stage.step(state, 1 / TICKS_A_SECOND, (area,))
        self.page_ended = frame.ended is not None
        return frame.pixels[area]
