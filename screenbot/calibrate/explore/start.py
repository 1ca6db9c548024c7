"""Proposes the keys and clicks that take a newly loaded page into play."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from screenbot.calibrate import boxes, patches, words
from screenbot.calibrate.controls import Controls
from screenbot.calibrate.explore.controls import find_controls
from screenbot.calibrate.explore.exits import LOOKS, Exits, shows_text
from screenbot.calibrate.explore.explorer import SEED, Explorer, Script, idle, tap, ticks
from screenbot.calibrate.explore.layout import Layout
from screenbot.calibrate.footage import Control
from screenbot.calibrate.start import Start, StartScreen, Step
from screenbot.calibrate.words import TextReader
from screenbot.spec.inputs import InputState
from screenbot.vision.images import grey
from screenbot.vision.masks import grown

_LEAST_WAIT_SECONDS = 1
_LONGEST_WAIT_SECONDS = 12
_PROMPT_TICKS = 15
_SETTLED_SHARE = 0.97
_MOST_STEPS = 3


def script_of(steps: Sequence[Step]) -> Script:
    return tuple(itertools.chain(*(idle(step.wait) + tap(step.control) for step in steps)))


class StartSearch:
    """Searches depth first, and goes back when a way leads to nothing that can be played."""

    def __init__(
        self, explorer: Explorer, reader: TextReader, hint: Sequence[str] = (), shown: Sequence[Control] = ()
    ) -> None:
        """`hint` names the controls. `shown` are the first inputs of a person, which are tried first."""
        self._shown = shown
        self._explorer, self._reader, self._hint = explorer, reader, hint

    def ways_in(self, start: Start = Start()) -> Iterator[tuple[Start, Controls]]:  # noqa: B008
        """Yield each start after which some input acts, with those inputs. The likeliest comes first."""
        script = script_of(start.steps)
        for wait in self._waits(script):
            step_wait = max(wait, _LEAST_WAIT_SECONDS)
            screen, layout = self.look_at(script + idle(step_wait))
            may_step = len(start.steps) < _MOST_STEPS and not self._is_lost_already(script, screen)
            exits = Exits(self._explorer, script + idle(step_wait), screen, layout, self._shown)
            # Where the usual inputs act, play may have begun, so a long search for a button comes last.
            for stage in (
                ("usual", "controls", "unusual") if exits.responds else ("usual", "unusual", "controls")
            ):
                if stage == "controls":
                    # The controls may have begun to act a little before they were seen to.
                    early = max(0, round(wait - _PROMPT_TICKS / ticks(1), 1))
                    texts = [*start.texts, *screen.texts]
                    controls = find_controls(
                        self._explorer, SEED, script, early, start.controls, texts, self._hint
                    )
                    if controls.exist:
                        yield start, controls
                elif may_step:
                    for control in exits.usual() if stage == "usual" else exits.unusual():
                        yield from self.ways_in(Start((*start.steps, Step(step_wait, control, screen))))

    def look_at(self, script: Script, seed: int = SEED) -> tuple[StartScreen, Layout]:
        explorer = self._explorer
        shown = explorer.watch(explorer.after(seed, script), (), LOOKS)
        layout, pictures = explorer.layout(), [grey(each) for each in shown]
        detail = [np.count_nonzero(patches.edges(each)) for each in pictures[:3]]
        best = next(index for index, count in enumerate(detail) if count >= 0.97 * max(detail))
        return StartScreen(
            [*pictures, pictures[best]], shown[best], self._reader.find(pictures[best])
        ), layout

    def _waits(self, script: Script) -> Iterator[float]:
        """Yield when the usual inputs begin to act, and then when the picture settles, if later."""
        explorer, reach = self._explorer, self._explorer.after(SEED, script)
        explorer.following(reach, idle(0.5))()
        layout = explorer.layout()
        middle = boxes.centre(layout.surface or explorer.window)
        click = tap(middle) if layout.may_click(middle) else idle(0.2)
        # Each second has a click, Space and Enter, and half of the directions.
        halves = ("left", "up", "a", "w"), ("right", "down", "d")
        keys = (InputState.holding(*each) for half in halves for each in (("space", "enter"), half))
        first_space, first_half, second_space, second_half = ((state,) * 2 + idle(0.2) for state in keys)
        two_seconds = click + first_space + first_half + click + second_space + second_half
        usual = two_seconds * (_LONGEST_WAIT_SECONDS // 2)
        first = None
        for looks in (range(4, 15, 5), range(14, 45, 5), range(44, len(usual), 5)):
            if first is None and (tick := explorer.first_effect(reach, usual, looks)) is not None:
                first = 0 if tick < _PROMPT_TICKS else tick / ticks(1)
                yield first
        looks = range(9, ticks(_LONGEST_WAIT_SECONDS), 10)
        outlines = [patches.edges(each) for each in explorer.glances(reach, (), looks)]
        lasting = np.logical_and.reduce(outlines[-3:])
        has_all = (
            np.count_nonzero(lasting & grown(each, 1)) >= _SETTLED_SHARE * lasting.sum() for each in outlines
        )
        settled = math.ceil(next(itertools.compress(looks, has_all)) / ticks(1))
        if first is None or settled > first + _LEAST_WAIT_SECONDS:
            yield settled if settled > _LEAST_WAIT_SECONDS else 0
        if first is None and settled > _LEAST_WAIT_SECONDS:
            yield 0  # What settled may be the ending of a game whose clicks must be aimed.

    def _is_lost_already(self, script: Script, screen: StartScreen) -> bool:
        """Return whether the screen is the ending of a game that began by itself."""
        endings = [text for text in screen.texts if text.says(words.ENDING)]
        first = self._explorer.watch(self._explorer.after(SEED, script), (), (2,))[0] if endings else None
        return first is not None and any(not shows_text(text, screen, [grey(first)]) for text in endings)
