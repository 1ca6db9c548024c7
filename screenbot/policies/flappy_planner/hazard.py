"""The probability of an unavoidable crash, given that any press may land a frame early or late.

A plan has coarse steps and allows for no later corrections, so it cannot tell a state with several safe
frames for a press from a state with only one. This table can. It is computed frame by frame, each time that a
new gap appears.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from screenbot.policies.flappy_planner.motion import Floats, Motion
from screenbot.policies.flappy_planner.problem import Gap, State, corridor
from screenbot.spec.planner import MAX_HORIZON, Physics, PlannerModel

_Chances = NDArray[np.float32]

# Heights are a little uncertain. These are the chances of a crash at a clearance of -1, 0, 1 and 2 pixels.
_CRASH_CHANCES = (1, 0.2, 0.02, 0.002)
_LONGEST_FLIGHT_RISES = 4.5
_SAME_GAP_PIXELS = 2


class Hazard:
    def __init__(self, model: PlannerModel, physics: Physics, press_frames: int) -> None:
        self._model, self._scroll, self._motion = model, physics.scroll, Motion(physics)
        self._press_frames, self._room = press_frames, model.floor - model.ceiling
        self._flight_frames = min(math.ceil(_LONGEST_FLIGHT_RISES * self._motion.rising_frames), MAX_HORIZON)
        self._arc = self._motion.path(self._motion.kicked, self._flight_frames)
        clearances = np.arange(-2 * self._room, 2 * self._room)
        crash_chances = np.interp(clearances, np.arange(-1, 4), (*_CRASH_CHANCES, 0)).astype(np.float32)
        self._above = sliding_window_view(crash_chances, self._room)
        self._below = sliding_window_view(crash_chances[::-1].copy(), self._room)
        self.reset()

    def reset(self) -> None:
        self._newest: Gap | None = None

    def chances(self, state: State) -> tuple[float, float]:
        """Return the probability of a crash if the body glides now, and if it kicks."""
        if not (gaps := [gap for gap in state.gaps if self._frames_to_pass(gap) <= MAX_HORIZON]):
            return 0, 0
        newest = max(gaps)
        if not (self._newest and self._is_same(newest, self._newest)):
            self._build_table(gaps)
        self._newest = newest
        frame = round((self._table_left - newest.left) / self._scroll) + 1
        frame = min(max(frame, 1), self._frames)
        path = np.append(-state.speed, self._motion.path(state.speed, self._flight_frames - 1))
        height = min(max(round(state.height - self._model.ceiling), 0), self._room - 1)
        by_wait = self._by_wait(frame - 1, path)[:, height]
        return float(by_wait[1:].min()), float(by_wait[0])

    def _frames_to_pass(self, gap: Gap) -> int:
        return max(math.ceil((gap.right - self._model.x + self._model.body[0] / 2) / self._scroll), 0)

    def _is_same(self, gap: Gap, before: Gap) -> bool:
        return gap.overlaps(before) and abs(gap.top - self._table_top) <= _SAME_GAP_PIXELS

    def _build_table(self, gaps: Sequence[Gap]) -> None:
        """Compute the probability after a kick at each frame and height, backwards from the last gap."""
        model, room, newest = self._model, self._room, max(gaps)
        self._table_left, self._table_top = newest.left, newest.top
        self._frames = self._frames_to_pass(newest) + 1
        length = self._frames + self._flight_frames + 1
        # The table begins a frame before the state, for a kick that comes early.
        earlier = [Gap(g.left + self._scroll, g.top, g.right + self._scroll, g.bottom) for g in gaps]
        self._top, self._bottom = corridor(model, self._scroll, earlier, length)
        table = np.zeros((length, 3 * room), np.float32)
        self._after_kick = sliding_window_view(table, room, axis=1)
        for frame in reversed(range(self._frames)):
            by_wait = self._by_wait(frame, self._arc)[max(self._press_frames - 1, 0) :]
            table[frame, room : 2 * room] = by_wait.min(axis=0, initial=1)

    def _by_wait(self, frame: int, path: Floats) -> _Chances:
        """Return the probability from each height, if the next kick is planned 1, 2, ... frames ahead."""
        room, frames = self._room, np.arange(frame, frame + len(path))
        least = np.maximum.accumulate(self._top[frames] - path)
        most = np.minimum.accumulate(self._bottom[frames] - path)
        least, most, drop = np.rint([least, most, path]).clip(1 - room, room).astype(np.int64)
        landed = self._after_kick[frames, room + drop]
        landed += self._above[2 * room - least]
        landed += self._below[2 * room - 1 - most]
        np.minimum(landed, 1, out=landed)
        slips = self._model.slips
        return np.asarray((1 - 2 * slips) * landed[1:-1] + slips * (landed[:-2] + landed[2:]))
