"""The input with which the explorer plays."""

import itertools
import random
from collections.abc import Iterator, Sequence

from screenbot.calibrate import boxes
from screenbot.calibrate.controls import Controls
from screenbot.calibrate.explore.camera import Camera
from screenbot.calibrate.explore.controls import grid, moving_places
from screenbot.calibrate.explore.explorer import Script, in_turn, ticks
from screenbot.calibrate.explore.layout import Layout
from screenbot.calibrate.footage import Control
from screenbot.spec.inputs import NO_INPUT, InputState, Pixel

BEAT_TICKS = 5
"""The time from one look to the next, in which there is at most one click."""
_AIMED_SHARE = 0.7


class RandomInput:
    def __init__(
        self, camera: Camera, controls: Controls, layout: Layout, starters: Sequence[Control]
    ) -> None:
        self._camera, self._controls, self._layout = camera, controls, layout
        self._surface = layout.surface or camera.explorer.window
        self.safe_keys = [key for key in controls.keys if key not in (*starters, "space", "enter")]
        """The keys that are unlikely to restart a lost game."""

    def everything(self, seed: int, pace: int = 1) -> Iterator[InputState]:
        """Yield each tick's input without end. A higher `pace` holds keys and rests for longer."""
        return self._with_pointer(
            _presses(self._controls.buttons, seed, pace), seed, clicks=self._controls.clicks
        )

    def careful(self, seed: int) -> Iterator[InputState]:
        """Yield input that leaves out what usually restarts a lost game."""
        return self._with_pointer(_presses(self.safe_keys, seed, 1), seed, clicks=False)

    def trying(self) -> Script:
        """Return two seconds in which each control is used."""
        presses = iter(in_turn(self._controls.buttons, ticks(2)))
        return tuple(self._with_pointer(presses, 0, clicks=self._controls.clicks))

    def each_control(self) -> list[Control]:
        clicks = (
            grid(self._surface, self._layout, 2)[:2]
            if self._controls.pointer and self._controls.clicks
            else []
        )
        return [*self._controls.buttons, *clicks]

    def _with_pointer(
        self, presses: Iterator[InputState], seed: int, *, clicks: bool
    ) -> Iterator[InputState]:
        if not self._controls.pointer:
            return presses
        aimed = self._aiming(seed, clicks=clicks)
        return (InputState(state.keys, *mouse) for state, mouse in zip(presses, aimed, strict=False))

    def _aiming(self, seed: int, *, clicks: bool) -> Iterator[tuple[Pixel, bool]]:
        """Yield the pointer's place and its button. It mostly goes to something that has just moved."""
        chance, camera = random.Random(seed), self._camera
        places = grid(self._surface, self._layout, 9) or [boxes.centre(self._surface)]
        while True:
            frames = max(0, camera.frame - 1), camera.frame
            before, now = (camera.explorer.thinned(camera.footage[each]) for each in frames)
            is_aimed = chance.random() < _AIMED_SHARE
            targets = moving_places(camera.explorer, before, now, self._layout) if is_aimed else []
            point, held = chance.choice(targets or places), chance.choice((1, 1, 1, 4))
            yield from ((point, clicks and tick < held) for tick in range(BEAT_TICKS))


def _presses(controls: Sequence[Control], seed: int, pace: int) -> Iterator[InputState]:
    chance = random.Random(seed)
    while controls:
        yield from [InputState.holding(chance.choice(controls))] * chance.choice((1, 1, 2, 4 * pace))
        yield from [NO_INPUT] * chance.randint(1, 2 * pace - 1)
    yield from itertools.repeat(NO_INPUT)
