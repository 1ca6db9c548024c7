"""The test game Breeze, drawn with numpy, as a stage that needs no browser."""

import contextlib
import random
from dataclasses import replace

import cv2
import numpy as np

from screenbot.spec.geometry import View
from screenbot.spec.inputs import NO_INPUT, input_events, with_pointer
from screenbot.spec.protocols import Frame
from screenbot.vision.images import sample

_FRAME_SECONDS = 1 / 60
_LAMPS = {"ready": (255, 255, 0), "playing": (0, 255, 0), "over": (255, 0, 0)}


class MemoryStage:
    """Follows the rules and the layout of `games/breeze/game.html`."""

    realtime = False

    def __init__(self, page):
        self.view = View(0, 0, 1, page.size)
        self._page = page
        self.reset(0)

    def reset(self, seed):
        self._seed = seed
        return self.reload()

    def reload(self):
        self._random = random.Random(self._seed)
        self._phase, self._x, self._breeze, self._frames = "ready", 120, 0, 0
        self._time = self._next_frame = 0
        self._inputs = NO_INPUT
        self.events = []
        """The input events since the last load."""
        return True

    def find(self):
        return True

    def step(self, inputs, seconds, areas):
        inputs = with_pointer(inputs, self._inputs.pointer or self._page.focus_point, self.view.size)
        for event in input_events(self._inputs, inputs, self._time):
            self.events.append(event)
            if (event.kind, event.target) == ("down", "space") and self._phase != "playing":
                self._phase, self._x, self._breeze = "playing", 120, self._random.uniform(0.8, 1.2)
        self._inputs = replace(inputs, pointer=inputs.pointer or self._inputs.pointer)
        self._time += seconds
        while self._next_frame < self._time:
            self._next_frame += _FRAME_SECONDS
            self._move()
        picture = self._draw() if areas else None
        return Frame(self._time, {area: sample(picture, self.view, area) for area in areas})

    def _move(self):
        if self._phase == "playing":
            self._frames += 1
            self._x += self._breeze + 2 * (("right" in self._inputs.keys) - ("left" in self._inputs.keys))
            if not 15 <= self._x <= 225:
                self._phase = "over"

    def _draw(self):
        picture = np.zeros((120, 240, 3), np.uint8)
        for colour, left, top, width, height in (
            ((128, 64, 192), 0, 0, 240, 120),
            ((0, 0, 0), 4, 4, 232, 112),
            (_LAMPS[self._phase], 10, 10, 20, 20),
            ((255, 255, 255), round(self._x) - 5, 60, 10, 10),
            ((64, 64, 64), 10 + self._frames % 200, 76, 6, 6),
        ):
            cv2.rectangle(picture, (left, top, width, height), colour, cv2.FILLED)
        return picture


def memory_stage(page, launch):
    return contextlib.nullcontext(MemoryStage(page))
