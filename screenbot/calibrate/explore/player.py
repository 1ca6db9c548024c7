"""Plays while the camera records, and notices when play seems to have stopped."""

import itertools
import math
import time
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from screenbot.calibrate.controls import Controls
from screenbot.calibrate.explore.camera import Camera
from screenbot.calibrate.explore.examiner import Examiner
from screenbot.calibrate.explore.explorer import Reach
from screenbot.calibrate.explore.inputs import BEAT_TICKS, RandomInput
from screenbot.calibrate.explore.layout import Layout
from screenbot.calibrate.footage import Stop
from screenbot.calibrate.patches import changed
from screenbot.calibrate.signs import Sign
from screenbot.calibrate.start import Step
from screenbot.calibrate.words import TextReader
from screenbot.spec.inputs import InputState

_STILL_SECONDS = 2.0
_FIRST_READING_SECONDS = 2.5
_LEAST_NEW_EDGES = 150
_LEAST_CUT_SHARE = 0.2


class Player:
    def __init__(
        self,
        camera: Camera,
        reader: TextReader,
        controls: Controls,
        layout: Layout,
        start_screens: Mapping[Sign, Sequence[Step]],
    ) -> None:
        self._camera, self._footage, self._controls = camera, camera.footage, controls
        starters = [step.control for steps in start_screens.values() for step in steps]
        self.inputs = RandomInput(camera, controls, layout, starters)
        self.examiner = Examiner(camera, reader, controls, self.inputs, start_screens)
        self.start_signs = list(start_screens)
        self.known: Sequence[Sign] = ()
        """The signs of the endings and pauses that have been found so far."""
        self.give_up_at = math.inf
        self._still_seconds = _STILL_SECONDS

    def begin(self, reach: Reach, *, is_from_start: bool = True) -> None:
        self._camera.begin(reach, is_from_start=is_from_start)
        self._next_reading, self._read_at = _FIRST_READING_SECONDS, self._camera.frame
        self._most_changed = 0.0

    def play(self, inputs: Iterator[InputState], until: float, *, is_idle: bool = False) -> Stop | None:
        """Play up to a time of the take, or to the next stop, which is then examined and returned."""
        camera = self._camera
        while camera.seconds < until and time.monotonic() < self.give_up_at:
            beat = 2 if camera.seconds < 0.5 else BEAT_TICKS
            # Where no click can clear an ending, a long game needs fewer looks.
            if camera.seconds > 20 and (is_idle or not self._controls.clicks):
                beat *= 2
            camera.look(tuple(itertools.islice(inputs, beat)))
            if camera.has_page_ended:
                self._footage.page_endings += 1
                return None
            if camera.seconds > 1 and (stop := self._notice(is_idle=is_idle)):
                self._next_reading = camera.seconds + 1
                # What went by itself may have made way for the ending, which the next click could clear.
                return (stop.is_left and not stop.left_by and self.examiner.examine_words()) or stop
        return None

    def _notice(self, *, is_idle: bool) -> Stop | None:
        """Examine the last frame if it has a known sign, has stood still or says something new."""
        footage, frame, examiner = self._footage, self._camera.frame, self.examiner
        if sign := next(
            (each for each in (*self.start_signs, *self.known) if each.is_on(footage[frame])), None
        ):
            return examiner.examine_sign(sign)
        still_seconds = footage.seconds(footage.still_since(frame), frame)
        if still_seconds >= self._still_seconds and (examiner.runs_by_itself or not is_idle):
            stop = examiner.examine_words() or examiner.examine_standstill()
            if stop and not stop.is_dead:
                self._still_seconds *= 1.5
            return stop
        if self._is_cut(frame):
            return examiner.examine_words()
        if self._camera.seconds >= self._next_reading:
            lasting = footage.new_edges([frame - 1, frame], [self._read_at])
            if np.count_nonzero(lasting) >= _LEAST_NEW_EDGES:
                self._next_reading, self._read_at = 1.5 * self._camera.seconds + 3, frame
                return examiner.examine_words()
        return None

    def _is_cut(self, frame: int) -> bool:
        """Return whether far more has changed than ever before in this take, as at a new screen."""
        before, now = (self._camera.explorer.thinned(self._footage[each]) for each in (frame - 1, frame))
        share, usual = float(changed(before, now).mean()), self._most_changed
        self._most_changed = max(share, usual)
        return share > max(_LEAST_CUT_SHARE, 1.5 * usual) and usual > 0
