"""The filter over time, which turns one episode's readings into its running and its final score."""

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

from screenbot.spec.steps import Phase
from screenbot.vision.number_line import sure_value

# A change is usual if it is at most this many times the largest before it.
_STEP_MARGIN = 3
_LEAST_RIVAL_WEIGHT = 0.01
_EARLY_SHARE = 1 / 3
# A counter is taken to have wrapped only by a step that is small beside its range.
_WRAPPING_SHARE = 1 / 8
# Something that passes a number hides a digit, or looks like one, for less than this long.
_PASSING_SECONDS = 0.5
# A game may clear its score this long before its ending shows.
_RESET_SECONDS = 1
# A score may be hidden for this long, by a blink or by an ending that is not yet recognised.
_HIDDEN_SECONDS = 0.8
# A score that counts up stands still for less than this between two steps.
_COUNTING_SECONDS = 0.25
# An ending may show the score for this long before it begins to add a bonus.
_SETTLE_SECONDS = 1
# Shots that were in flight at an ending score this often, and up to this many times the largest rise in play.
_MOST_LATE_POINTS, _LATE_POINT_MARGIN = 3, 10
# A score that keeps moving, as a distance does, may blink and stand for this long at a round number.
_HELD_SECONDS = 2.5
_MOVING_SHARE = 0.6
_MOMENT_SECONDS = 0.1
_PATIENCE_SECONDS = 3
_LONGEST_TALLY_SECONDS = 15


class _Sample(NamedTuple):
    time: float
    value: float
    shown: float
    """This is less than the value once a counter has wrapped."""


class ScoreFilter:
    """A new value is confirmed by the next reading, so one misread frame is never a reward.

    A change that something passing could fake, such as a first fall, must last longer.
    """

    def __init__(self, hides_seconds: float = 0) -> None:
        """`hides_seconds` is for how long before its ending the game is known to hide its score."""
        self._hides_seconds = hides_seconds
        self.running = 0.0
        self.running_since = 0.0
        """The time at which the running score was first read."""
        self._pending: list[_Sample] = []
        """The readings that lead away from the running score, and are not yet confirmed."""
        self._steps = _Steps()
        self._pace = _Pace()
        self._first: float | None = None
        self._last: _Sample | None = None
        self._settled: tuple[Mapping[float, float], float | None] = {}, None
        """The last doubtful look that was given a value, which the same look keeps."""
        self._looks_since: list[float] = []
        """The times of the looks since `_last`, up to the first at an ending."""
        self._ending: list[_Sample] = []
        """The values that the ending has shown, each when it was first read."""
        self._ended_at: float | None = None
        self._read_at = self._contradicted_at = -math.inf

    def add(self, time: float, candidates: Mapping[float, float], phase: Phase | None) -> None:
        """Take the probability of each value in one look. `phase` is None if it was not read."""
        if phase == "ready":  # A start screen shows the next game's score.
            return
        if phase == "playing":
            self._ending, self._ended_at = [], None
        elif phase in ("over", "won") and self._ended_at is None:
            self._ended_at = time
            self._looks_since = self._looks_since or [time]
        if (shown := self._likeliest(candidates)) is None:
            self._add_miss(time, candidates)
            return
        sample, self._read_at = _Sample(time, self._steps.unwrapped(shown, self._last), shown), time
        if self._ended_at is None:
            self._follow(sample)
        else:
            self._add_to_ending(sample)

    def final(self) -> float | None:
        """Return the score on which the episode ends if nothing more is read, or None if it is in doubt."""
        if self._contradicted_at > self._read_at:
            return None
        in_play = self._last_in_play()
        if not self._ending:
            return in_play
        if self._has_only_late_points():
            return in_play
        since, value, _ = self._ending[-1]
        before = self.running if in_play is None else in_play
        if self._is_reset(before, value):
            return in_play
        previous = self._ending[-2].value if len(self._ending) > 1 else before
        if self._read_at - since < _COUNTING_SECONDS:  # It went out of sight before it had settled.
            return value if len(self._ending) == 1 and self._steps.is_usual(before, value) else None
        if value in (before, self.running) or self._steps.is_usual(previous, value):
            return value
        # It may be some other number, such as the level reached, or have a digit hidden or added.
        is_far_below = before > 0 and value < before / 2
        return None if is_far_below or _has_a_digit_more(value, previous) else value

    def has_begun_again(self, shown: float) -> bool:
        """Return whether a reading is that of a new game: 0, or one step on for a score that soon rises."""
        if shown == 0:
            return self.running > 0 and not self._may_be_passing()
        may_be_half_hidden = f"{self.running:.0f}".endswith(f"{shown:.0f}")
        is_early = 0 < shown < _EARLY_SHARE * self.running and self._steps.is_usual(0, shown)
        return is_early and not may_be_half_hidden

    def wants_more(self, now: float, stopped_at: float) -> bool:
        """Return whether to read on, after an ending or the time limit has stopped play."""
        if self._ended_at is None:
            is_current = self._read_at == now and self._pace.is_current(now, stopped_at)
            is_known = is_current and self.final() is not None and not self._is_waiting_on_reset()
            return not is_known and now - stopped_at < _PATIENCE_SECONDS
        since = self._ending[-1].time if self._ending else self._ended_at
        wait = _PATIENCE_SECONDS if self.final() is None else _SETTLE_SECONDS
        return now - since < wait and now - self._ended_at < _LONGEST_TALLY_SECONDS

    def _may_be_passing(self) -> bool:
        """Return whether the only rise so far was so brief that something over the 0 may have faked it."""
        if self._last is None or self._steps.largest_rise < self.running:
            return False
        return self._last.time - self.running_since < _PASSING_SECONDS

    def _likeliest(self, candidates: Mapping[float, float]) -> float | None:
        """Return the value that a look is sure of, by itself or in the light of the last."""
        if (sure := sure_value(candidates)) is not None or not (self._last and candidates):
            return sure
        if candidates == self._settled[0]:
            return self._settled[1]
        if (value := self._steps.likeliest(self._last.shown, candidates)) is not None:
            self._settled = candidates, value
        return value

    def _add_miss(self, time: float, candidates: Mapping[float, float]) -> None:
        if self._ended_at is None:
            self._looks_since.append(time)
            self._pace.hide(time)
        latest = self._ending[-1] if self._ending else self._last
        likely = (shown for shown, probability in candidates.items() if probability > 0.5)
        if latest and not all(_may_be_part_of(shown, latest.shown) for shown in likely):
            self._contradicted_at = time

    def _add_to_ending(self, sample: _Sample) -> None:
        ending = self._ending
        if (
            len(ending) > 1
            and sample.value == ending[-2].value
            and sample.time - ending[-1].time < _PASSING_SECONDS
        ):
            ending.pop()  # Something passed the number.
        elif not ending or sample.value != ending[-1].value:
            ending.append(sample)

    def _has_only_late_points(self) -> bool:
        """Return whether a score that was at rest on the ending has since risen as by shots in flight.

        A tally counts through many values, and a bonus is far larger than the points of play.
        """
        first, *later = self._ending
        if not (later and self._last and first.value == self._last.value == self._last_in_play()):
            return False
        was_at_rest = later[0].time - self._pace.changed_at >= 2 * _COUNTING_SECONDS
        rises = [after.value - before.value for before, after in itertools.pairwise(self._ending)]
        are_points = all(0 < rise <= _LATE_POINT_MARGIN * self._steps.largest_rise for rise in rises)
        is_late = later[0].time - first.time > _MOMENT_SECONDS
        return was_at_rest and is_late and are_points and len(later) <= _MOST_LATE_POINTS

    def _follow(self, sample: _Sample) -> None:
        self._first = sample.value if self._first is None else self._first
        if self._pending and not _lies_between(self._pending[-1].value, self.running, sample.value):
            self._pending.clear()
        elif self._pending and sample.time - self._pending[0].time >= self._wait_for(self._pending[0].value):
            self._confirm_pending()
        if sample.value == self.running:
            self._steps.add(self.running, sample.value)
        else:
            self._pending.append(sample)
        if self._last and self._is_waiting_on_reset():
            self._looks_since = self._looks_since or [sample.time]
        else:
            self._last, self._looks_since = sample, []
            self._pace.add(sample)

    def _confirm_pending(self) -> None:
        for sample in self._pending:
            if sample.value != self.running:
                self._steps.add(self.running, sample.value)
                self.running, self.running_since = sample.value, sample.time
        self._pending.clear()

    def _wait_for(self, value: float) -> float:
        """Return for how long a new value must last before it is believed."""
        if not self._steps.has_begun or self._steps.is_usual(self.running, value):
            return 0
        if self._is_reset(self.running, value):
            return _RESET_SECONDS
        is_longer = self.running > 0 and len(f"{value:.0f}") > len(f"{self.running:.0f}")
        return _PASSING_SECONDS if value < self.running or is_longer else 0

    def _is_reset(self, before: float, value: float) -> bool:
        """Return whether a score has leapt back to 0, or to the value with which its game began."""
        is_first = value == 0 or (value == self._first and value < before)
        return is_first and not self._steps.is_usual(before, value)

    def _is_waiting_on_reset(self) -> bool:
        """Return whether the score has just fallen to its start, as at a penalty or an ending."""
        return bool(self._pending) and self._is_reset(self.running, self._pending[-1].value)

    def _last_in_play(self) -> float | None:
        if not (last := self._last):
            return None
        lost_at, hidden_until = (
            self._looks_since[index] if self._looks_since else last.time for index in (0, -1)
        )
        if hidden_until - last.time > max(
            _HIDDEN_SECONDS, 0 if self._ended_at is None else self._hides_seconds
        ):
            return None
        if self._pace.is_moving:
            is_hidden_at_limit = self._looks_since and self._ended_at is None
            was_unwatched = lost_at - last.time > 1.5 * _COUNTING_SECONDS
            if is_hidden_at_limit or was_unwatched or self._pace.may_be_held(last.time):
                return None
        has_risen_and_stood = last.value > self.running and self._pace.changed_at < last.time
        return last.value if has_risen_and_stood or not self._wait_for(last.value) else None


class _Steps:
    """What the confirmed changes of a score say about the next."""

    def __init__(self) -> None:
        self.has_begun = False
        self.largest_rise = self._largest_fall = 0.0

    def add(self, before: float, after: float) -> None:
        step = after - before if self.has_begun else 0
        self.has_begun = True
        self.largest_rise, self._largest_fall = max(self.largest_rise, step), max(self._largest_fall, -step)

    def is_usual(self, before: float, after: float) -> bool:
        if before % 1 or after % 1:  # It is a measurement, which may go either way.
            return abs(after - before) <= _STEP_MARGIN * max(self.largest_rise, self._largest_fall, 1)
        return -_STEP_MARGIN * self._largest_fall <= after - before <= _STEP_MARGIN * self.largest_rise

    def likeliest(self, before: float, candidates: Mapping[float, float]) -> float | None:
        """Return the best of some candidates, if it is sure once surprising rivals are discounted."""
        best = max(candidates, key=candidates.__getitem__)
        total = 1 - sum(candidates.values())
        for value, probability in candidates.items():
            odds = self._weight(before, value) / self._weight(before, best)
            total += probability * max(_LEAST_RIVAL_WEIGHT, odds)
        return sure_value({best: candidates[best] / total})

    def _weight(self, before: float, after: float) -> float:
        """Return how likely a change is beside a usual one. Bonuses make the tail heavy."""
        if self.is_usual(before, after):
            return 1
        largest = self.largest_rise if after > before else self._largest_fall
        return (max(largest, 1) / max(abs(after - before), 1)) ** 2

    def unwrapped(self, shown: float, last: _Sample | None) -> float:
        """Return the score that a counter means, if a usual rise has taken it past its last digit."""
        if not last or shown <= 0:
            return shown
        dropped, modulus = last.value - last.shown, math.pow(10, len(f"{last.shown:.0f}"))
        rise = shown + modulus - last.shown
        if modulus >= 100 and 0 < rise <= min(_STEP_MARGIN * self.largest_rise, _WRAPPING_SHARE * modulus):
            return last.value + rise
        # If the counter is back near the score, its first digit was only hidden.
        return min(shown + dropped, shown, key=lambda value: abs(value - last.value))


class _Pace:
    """Whether a score rests between points or keeps moving, and so whether what it shows is current."""

    def __init__(self) -> None:
        self.changed_at = -math.inf
        self._moved_at = self._hidden_at = -math.inf
        """When it last changed from one look to the next, and when it was last hidden."""
        self._moved_within = math.inf
        self._last = self._checked = _Sample(-math.inf, math.nan, math.nan)
        self._checks = self._moves = 0

    @property
    def is_moving(self) -> bool:
        return self._moves > max(2, _MOVING_SHARE * self._checks)

    def add(self, sample: _Sample) -> None:
        if sample.value != self._last.value:
            self.changed_at = sample.time
            if self._hidden_at < self._last.time:
                self._moved_at, self._moved_within = sample.time, sample.time - self._last.time
        self._last = sample
        if sample.time - self._checked.time >= _COUNTING_SECONDS:
            self._checks += 1
            self._moves += sample.value != self._checked.value
            self._checked = sample

    def hide(self, time: float) -> None:
        self._hidden_at = time

    def may_be_held(self, time: float) -> bool:
        """Return whether it was hidden a moment ago, and has not been seen to move since."""
        return self._moved_at < self._hidden_at < time < self._hidden_at + _HELD_SECONDS

    def is_current(self, now: float, stopped_at: float) -> bool:
        if self.is_moving:
            has_just_moved = self._moved_at == now and (
                now > stopped_at or self._moved_within < _MOMENT_SECONDS
            )
            return has_just_moved or now - self.changed_at >= _HELD_SECONDS
        return now - self.changed_at >= _COUNTING_SECONDS


def _lies_between(value: float, one: float, other: float) -> bool:
    return min(one, other) <= value <= max(one, other)


def _may_be_part_of(value: float, other: float) -> bool:
    """Return whether a value is the other, or what is left of it while a wipe covers one end."""
    part, whole = f"{value:.10g}", f"{other:.10g}"
    return whole.startswith(part) or whole.endswith(part)


def _has_a_digit_more(value: float, other: float) -> bool:
    longer, shorter = f"{value:.0f}", f"{other:.0f}"
    return other != 0 and shorter in (longer[1:], longer[:-1])
