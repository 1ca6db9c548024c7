"""Checking an episode's readings of the score against each other."""

import math
from collections import deque
from typing import NamedTuple

from screenbot.spec.steps import Phase

# A score may be hidden for this long, by a blink or by an ending that is not yet recognised.
_HIDDEN_SECONDS = 0.75
_UNWATCHED_SECONDS = 0.35
_STEP_MARGIN = 3
_MOST_CHANGING_SHARE = 0.5
_COUNTING_SECONDS = 0.12


class _Sample(NamedTuple):
    time: float
    value: float


class ScoreTracker:
    """Turns the readings of one episode into a running score and a final one.

    The running score is the median of the last three readings. So it follows a rise or a fall one reading
    late, and never takes the value of a single misread frame.
    """

    def __init__(self) -> None:
        self.running = 0.0
        self.running_since = 0.0
        """The time at which the running score was first read."""
        self._recent = deque([_Sample(0, 0)], maxlen=3)
        self._count = self._changes = 0
        self._rose_at = -math.inf
        self._last_nonzero = 0.0
        self._largest_step = 0.0
        self._may_fall = False
        self._ending: list[float] = []
        self._missing: tuple[float, float] | None = None
        """When the score was first found missing since its last reading in play, and when last in play."""
        self._unclear = False

    def add(self, time: float, value: float | None, phase: Phase | None, *, unclear: bool = False) -> None:
        """Take one reading. `phase` is None if it was not read.

        `unclear` says that a number was in sight but could not be read, as opposed to absent or covered.
        """
        if phase == "ready":  # A start screen shows the next game's score.
            return
        if phase == "playing":
            self._ending.clear()
        has_ended = phase in ("over", "won") or bool(self._ending)
        if value is None:
            self._unclear |= unclear
            first, last = self._missing or (time, time)
            self._missing = first, last if has_ended else time
        elif has_ended:
            self._ending.append(value)
            self._unclear = False
        else:
            self._missing, self._unclear = None, False
            self._count += 1
            self._changes += value != self._recent[-1].value
            self._rose_at = time if value > self._recent[-1].value else self._rose_at
            self._last_nonzero = value or self._last_nonzero
            self._recent.append(_Sample(time, value))
            self._confirm()

    @property
    def settled(self) -> bool:
        """Whether `final` has a value. If not, a few more readings may give it one."""
        return self.final() is not None

    @property
    def is_counting_up(self) -> bool:
        """Whether a score that usually rests has just risen. Some games show points bit by bit."""
        now = self._recent[-1].time
        usually_rests = self._changes < _MOST_CHANGING_SHARE * min(self._count, now / _COUNTING_SECONDS)
        return usually_rests and not self._ending and now - self._rose_at < _COUNTING_SECONDS

    def final(self) -> float | None:
        """Return the score on which the episode ends, or None if it is in doubt."""
        if self._unclear:
            return None
        if not self._ending:
            return self._last_in_play()
        shown, before = self._ending[-1], self._before_reset()
        if shown == 0 and self._is_reset(before):
            return self._last_in_play()
        previous = self._ending[-2] if len(self._ending) > 1 else before
        if not self._follows(previous, shown):
            return None
        # A number far below a score that never fell is some other number, such as the level reached.
        is_other = not self._may_fall and shown < self.running / 2 and shown == round(shown)
        return None if is_other and self._is_reset(self.running) else shown

    def _confirm(self) -> None:
        values = sorted(sample.value for sample in self._recent)
        # The score before the first reading is unknown, and counts as 0.
        median = values[1] if len(values) == 3 else 0
        self._may_fall |= median != round(median)
        # A fall to 0 is usually the game being reset, just before its ending is recognised.
        if median != self.running and not (median == 0 and self._is_reset(self.running)):
            self._largest_step = max(self._largest_step, abs(median - self.running))
            self._may_fall |= median < self.running
            self.running = median
            self.running_since = next(sample.time for sample in self._recent if sample.value == median)

    def _last_in_play(self) -> float | None:
        if not self._count or self._is_stale():
            return None
        last = self._before_reset()
        if self._count == 1 or self._follows(self.running, last) or last == self._recent[-2].value:
            return last
        return None

    def _is_stale(self) -> bool:
        """Return whether the score may have moved on since its last reading in play."""
        if not self._missing:
            return False
        first, last = self._missing
        was_moving = len({sample.value for sample in self._recent}) == 3
        unwatched = first - self._recent[-1].time
        return last - first > _HIDDEN_SECONDS or (was_moving and unwatched > _UNWATCHED_SECONDS)

    def _before_reset(self) -> float:
        """Return the last reading in play, passing over any from after the game reset its score."""
        last = self._recent[-1].value
        return self._last_nonzero if last == 0 and self._is_reset(self.running) else last

    def _is_reset(self, before: float) -> bool:
        """Return whether a change from `before` to 0 is too large, or of the wrong kind, to be play."""
        if before != round(before):
            return abs(before) > _STEP_MARGIN * max(self._largest_step, 1)
        return before != 0 and not (self._may_fall and self._follows(before, 0))

    def _follows(self, before: float, after: float) -> bool:
        """Return whether a change is like those that were confirmed earlier."""
        return abs(after - before) <= _STEP_MARGIN * self._largest_step and (
            after >= before or self._may_fall
        )
