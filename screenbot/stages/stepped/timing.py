"""Schedules the stepped stage's frames and input, with a live desktop's jitter but fixed by a seed.

Times are milliseconds on the page's clock. docs/architecture.md gives the measurements behind the numbers.
"""

import random
from collections import deque
from dataclasses import replace
from typing import Literal

from screenbot.spec.inputs import NO_INPUT, InputEvent, InputState, input_events

PageEvent = tuple[float, Literal["frame"], float] | InputEvent
"""An animation frame, with the time at which it was due, or an input event."""

START_MS = 1000.0
_FRAME_MS = 1000 / 60
_FRAME_JITTER_MS = (0.1, 0.8)
_DROPPED_FRAMES = (0, 0.01)
_CAPTURE_JITTER_MS = 0.3
# A display's clock never quite agrees with the bot's, so captures drift against frames.
_DRIFT = 0.002
# X servers, Windows and macOS all start to repeat a held key somewhere in this range.
_REPEAT_AFTER_MS = (250, 660)
_REPEAT_EVERY_MS = 40
_LAG_PERIOD_MS = 1500
_LAGGING_SHARE = 0.25


class Timeline:
    """Generates the animation frames and input events of one episode."""

    def __init__(self, seed: int, delay_ms: tuple[float, float], lag_ms: float = 0) -> None:
        # Keys draw from their own generator, so that all candidates get the same frames.
        self._frames, self._keys = random.Random(f"frames {seed}"), random.Random(f"keys {seed}")
        self._jitter = self._frames.uniform(*_FRAME_JITTER_MS)
        self._dropped = self._frames.uniform(*_DROPPED_FRAMES)
        self._period = _FRAME_MS * (1 + self._frames.uniform(-_DRIFT, _DRIFT))
        self._due = START_MS + self._frames.uniform(0, _FRAME_MS)
        self._next_frame = self._due
        self._seed, self._delay_ms, self._lag_ms = seed, delay_ms, lag_ms
        self._usual_delay = self._keys.uniform(*delay_ms)
        self._repeat_after = self._keys.uniform(*_REPEAT_AFTER_MS)
        self._inputs = NO_INPUT
        self._in_flight: deque[InputEvent] = deque()
        self._last_arrival = self._nominal_time = self.now = START_MS
        self._repeating: tuple[float, str] | None = None

    def advance(self, inputs: InputState, seconds: float) -> list[PageEvent]:
        """Queue the changes in `inputs`, advance `now` by `seconds`, and return the events until then."""
        if inputs != self._inputs and (changes := input_events(self._inputs, inputs)):
            self._send(changes)
            self._inputs = replace(inputs, pointer=inputs.pointer or self._inputs.pointer)
        self._nominal_time += 1000 * seconds
        self.now = max(self.now, self._nominal_time + self._frames.random() * _CAPTURE_JITTER_MS)
        events: list[PageEvent] = []
        while self._next_frame <= self.now:
            self._add_input_events(events, self._next_frame)
            events.append((round(self._next_frame, 1), "frame", round(self._due, 1)))
            self._due += self._period * (2 if self._frames.random() < self._dropped else 1)
            self._next_frame = self._due + min(abs(self._frames.gauss(0, self._jitter)), _FRAME_MS / 2)
        self._add_input_events(events, self.now)
        return events

    def _send(self, changes: list[InputEvent]) -> None:
        low, high = self._delay_ms
        delay = min(max(self._keys.gauss(self._usual_delay, (high - low) / 6), low), high)
        self._last_arrival = arrival = round(max(self._last_arrival, self.now + delay + self._lag()), 1)
        self._in_flight += (event._replace(time=arrival) for event in changes)

    def _lag(self) -> float:
        """Return a busy desktop's extra delay. It depends only on seed and time, so candidates share it."""
        if not self._lag_ms:
            return 0
        period = random.Random(f"lag {self._seed} {self.now // _LAG_PERIOD_MS}")
        return period.uniform(0, self._lag_ms) if period.random() < _LAGGING_SHARE else 0

    def _add_input_events(self, events: list[PageEvent], until: float) -> None:
        while self._in_flight and self._in_flight[0].time <= until:
            event = self._in_flight.popleft()
            self._add_repeats(events, event.time)
            events.append(event)
            # As on a keyboard, only the key that went down last repeats.
            if event.kind == "down" and isinstance(event.target, str):
                self._repeating = event.time + self._repeat_after, event.target
            elif self._repeating and self._repeating[1] == event.target:
                self._repeating = None
        self._add_repeats(events, until)

    def _add_repeats(self, events: list[PageEvent], until: float) -> None:
        while self._repeating and self._repeating[0] <= until:
            time, key = self._repeating
            events.append(InputEvent(round(time, 1), "repeat", key))
            self._repeating = time + _REPEAT_EVERY_MS, key
