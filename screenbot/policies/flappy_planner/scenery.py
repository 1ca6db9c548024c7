"""Tracking the obstacles, and counting the game's frames from how far they have scrolled."""

import itertools
import math

from screenbot.policies.flappy_planner.problem import Gap
from screenbot.spec.planner import PlannerModel
from screenbot.spec.protocols import Values

# A frame count from scrolling is used only if it is this close to the stage's clock.
_MAX_SLIP_SECONDS = 0.15
_STANDSTILL_SECONDS = 0.2
# An observation within this many frames of the clock has neither skipped nor repeated a frame.
_MIN_SLIP = 0.75
_SLIPS_FADE_SECONDS = 1


class Scenery:
    def __init__(self, model: PlannerModel, scroll: float) -> None:
        self._model, self._scroll = model, scroll
        self._gaps: list[Gap] = []
        self._time: float | None = None
        self._recent_slips = 0.0
        self.slip = 0.0
        """How many frames older the last picture was than the one before: 1 if it showed a frame again."""

    def see(self, values: Values, time: float) -> float:
        """Add an observation, and return the number of frames that the game has run since the last.

        Scrolling counts frames better than the clock, as an observation may come just before or after a
        frame.
        """
        rate, seen = self._model.frame_rate, read_gaps(values, self._model.gaps)
        by_clock = 0.0 if self._time is None else (time - self._time) * rate
        counts = ((old.left - new.left) / self._scroll for old in self._gaps for new in seen)
        plausible = (count for count in counts if abs(count - by_clock) <= _MAX_SLIP_SECONDS * rate)
        frames = max(next(plausible, by_clock), 0)
        self._note_slip(by_clock, frames)
        # Hidden gaps are kept until they have passed the body.
        rear = self._model.x - self._model.body[0] / 2
        hidden = [
            old for old in self.gaps_after(frames) if old.right > rear and not any(map(old.overlaps, seen))
        ]
        self._gaps, self._time = seen + hidden, time
        return frames

    def _note_slip(self, by_clock: float, frames: float) -> None:
        before = self._recent_slips * math.exp(-by_clock / self._model.frame_rate / _SLIPS_FADE_SECONDS)
        after = before + (round(by_clock - frames) if abs(by_clock - frames) > _MIN_SLIP else 0)
        # A slip of more than a frame is a stall of the game, which does not make its pictures older.
        self._recent_slips, self.slip = after, min(max(after, -1), 1) - min(max(before, -1), 1)

    def gaps_after(self, frames: float) -> list[Gap]:
        shift = frames * self._scroll
        return [Gap(gap.left - shift, gap.top, gap.right - shift, gap.bottom) for gap in self._gaps]


class Standstill:
    """Detects a crash from the obstacles stopping. A press after that would skip the game's end screen."""

    def __init__(self, model: PlannerModel) -> None:
        self._left = f"{model.gaps}.left"
        self._place: float | None = None
        self._since = 0.0

    def see(self, values: Values, time: float) -> bool:
        """Add an observation, and return whether the obstacles have stopped."""
        place = values.get(self._left)
        if place is None or place != self._place:
            self._place, self._since = place, time
        return time - self._since > _STANDSTILL_SECONDS


def read_gaps(values: Values, sensor: str) -> list[Gap]:
    """Return the gaps that a `gaps` sensor describes, from left to right."""
    suffixes = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    described = itertools.takewhile(lambda suffix: f"{sensor}.left{suffix}" in values, suffixes)
    return [Gap(*(values[f"{sensor}.{side}{suffix}"] for side in Gap._fields)) for suffix in described]
