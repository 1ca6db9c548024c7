"""The obstacles, and the clock that their scrolling makes."""

import itertools
import math

from screenbot.policies.flappy_planner.problem import Gap
from screenbot.spec.planner import PlannerModel
from screenbot.spec.protocols import Values

# How far the scrolling may disagree with the stage's clock and still be believed.
_MOST_SLIP_SECONDS = 0.15
_STANDSTILL_SECONDS = 0.2
# A look that is off the clock by less than this many frames has neither skipped one nor shown one again.
_LEAST_SLIP = 0.75
_SLIPS_FADE_SECONDS = 1


class Scenery:
    def __init__(self, model: PlannerModel, scroll: float) -> None:
        self._model, self._scroll = model, scroll
        self._gaps: list[Gap] = []
        self._time: float | None = None
        self._recent_slips = 0.0
        self.slip = 0.0
        """How many frames older the last picture was than the one before: 1 if it showed a frame again."""

    def see(self, observation: Values, time: float) -> float:
        """Take a look, and give the frames that the game has run since the last.

        Obstacles count them better than a clock can, as a look may come just before a frame or just after.
        """
        rate, seen = self._model.frame_rate, read_gaps(observation, self._model.gaps)
        by_clock = 0.0 if self._time is None else (time - self._time) * rate
        counts = ((old.left - new.left) / self._scroll for old in self._gaps for new in seen)
        believed = (count for count in counts if abs(count - by_clock) <= _MOST_SLIP_SECONDS * rate)
        frames = max(next(believed, by_clock), 0)
        self._note_slip(by_clock, frames)
        # A gap that is hidden is still there.
        rear = self._model.x - self._model.body[0] / 2
        hidden = [
            old for old in self.gaps_after(frames) if old.right > rear and not any(map(old.overlaps, seen))
        ]
        self._gaps, self._time = seen + hidden, time
        return frames

    def _note_slip(self, by_clock: float, frames: float) -> None:
        before = self._recent_slips * math.exp(-by_clock / self._model.frame_rate / _SLIPS_FADE_SECONDS)
        after = before + (round(by_clock - frames) if abs(by_clock - frames) > _LEAST_SLIP else 0)
        # More than a frame is a stall of the game itself, which leaves its pictures no older.
        self._recent_slips, self.slip = after, min(max(after, -1), 1) - min(max(before, -1), 1)

    def gaps_after(self, frames: float) -> list[Gap]:
        shift = frames * self._scroll
        return [Gap(gap.left - shift, gap.top, gap.right - shift, gap.bottom) for gap in self._gaps]


class Standstill:
    """Obstacles stop at a crash, often well before the game says so. A press then would skip its ending."""

    def __init__(self, model: PlannerModel) -> None:
        self._left = f"{model.gaps}.left"
        self._place: float | None = None
        self._since = 0.0

    def see(self, observation: Values, time: float) -> bool:
        """Take a look, and say whether they have stopped."""
        place = observation.get(self._left)
        if place is None or place != self._place:
            self._place, self._since = place, time
        return time - self._since > _STANDSTILL_SECONDS


def read_gaps(observation: Values, sensor: str) -> list[Gap]:
    """All that a `gaps` sensor describes, from left to right."""
    suffixes = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    described = itertools.takewhile(lambda suffix: f"{sensor}.left{suffix}" in observation, suffixes)
    return [Gap(*(observation[f"{sensor}.{side}{suffix}"] for side in Gap._fields)) for suffix in described]
