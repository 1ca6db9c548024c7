"""The problem that both solvers solve.

Time is cut into steps, and each step begins with one choice: glide, or kick. As a kick sets the speed, the
speed depends only on the step of the last kick, which names the body's *arc*: arc 0 is the present one, and
arc `s + 1` begins with a kick at step `s`. A *move* is a choice, at a step, on an arc. It has a fixed drop
and a fixed effort, and *limits* on the height from which it starts. A plan costs the efforts of its moves,
and a penalty for each start that is near a limit or beyond it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.policies.flappy_planner.motion import Floats, Motion
from screenbot.spec.planner import Physics, PlannerModel

Ints = NDArray[np.int64]
Kicks = tuple[bool, ...]
"""A plan: whether each step begins with a kick."""

GLIDE, KICK = 0, 1
ABOVE, BELOW = 1, -1

Hinges = tuple[tuple[int, float], ...]
"""A penalty: below each clearance, in pixels, its slope grows by so much."""
# A certain crash must cost more than a possible one, or a plan would hit a wall to avoid a late kick.
_CRASH: Hinges = ((1, 100.0),)
_RISK: Hinges = ((24, 0.05), (10, 0.3), (4, 1.5), (0, 2.0))
_SAG: Hinges = ((0, 0.1),)
_KICK_EFFORT = 1.0
_SPEED_EFFORT = 0.05
_HAZARD_EFFORT = 20_000.0
# The gap after the next is not visible yet and may need a dive, which must begin with a kick early in the
# next gap. Without that kick there may be only one safe frame, so omitting it costs extra.
_GLIDE_EFFORT = 15.0
# A kick while rising cannot correct an early kick before it, so it keeps this many frames' rise clear.
_DOUBLE_KICK_FRAMES = 3
# Far steps count for less, as they are coarse and will be planned again. This is the weight of the last.
_FARTHEST_WEIGHT = 0.1
# Far steps are too coarse to time a kick, and the false crashes that result would distort the near steps.
# Past this share of the horizon, the lower limits are relaxed by this share of the impulse per frame.
_FIRM_SHARE, _RELAXATION = 0.44, 1 / 3
# For how much of an impulse's rise a mistimed kick is checked against what is below, and what is above.
_SAFE_RISE, _CHECKED_RISES = 0.5, 4


class Gap(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "Gap") -> bool:
        return self.left < other.right and other.left < self.right


class State(NamedTuple):
    """The game at the frame on which a press made now would take effect."""

    height: float
    speed: float
    gaps: Sequence[Gap]
    lateness: float = 0
    """By what part of a frame a press usually comes after that one; negative if before."""
    may_kick: bool = True


class Limit(NamedTuple):
    side: int
    """`ABOVE` or `BELOW` the body."""
    heights: Ints
    hinges: Hinges


@dataclass(frozen=True)
class Problem:
    """The arrays of moves are indexed by choice, step and arc. Heights are whole pixels below the ceiling."""

    start: int
    room: int
    """Every step must end at a height from 0 to this, exclusive."""
    drop: Ints
    effort: Floats
    """Infinite for a move that does not exist."""
    limits: Sequence[Limit]
    weights: Floats
    """The weight of each step's penalties."""

    def cost(self, kicks: Kicks) -> float:
        total, height, arc = 0.0, self.start, 0
        for step, kick in enumerate(kicks):
            move = int(kick), step, arc
            total += self.effort[move]
            for side, heights, hinges in self.limits:
                total += self.weights[step] * penalty(side * (height - heights[move]), hinges).item()
            height, arc = height + self.drop[move], step + 1 if kick else arc
            if not 0 <= height < self.room:
                return np.inf
        return total


def penalty(clearances: Ints, hinges: Hinges) -> Floats:
    return sum((slope * np.maximum(knee - clearances, 0) for knee, slope in hinges), np.zeros(1))


def corridor(model: PlannerModel, scroll: float, gaps: Sequence[Gap], frames: int) -> tuple[Floats, Floats]:
    """Return the least and the greatest allowed height of the body's centre at each frame."""
    reach_x, reach_y = (side / 2 for side in model.body)
    top, bottom = np.zeros(frames), np.full(frames, float(model.floor - model.ceiling))
    for gap in gaps:
        first = int(np.ceil((gap.left - model.x - reach_x) / scroll))
        last = int(np.floor((gap.right - model.x + reach_x) / scroll))
        beside = slice(max(first, 0), max(last + 1, 0))
        top[beside] = np.maximum(top[beside], gap.top - model.ceiling)
        bottom[beside] = np.minimum(bottom[beside], gap.bottom - model.ceiling)
    return top + reach_y, bottom - reach_y


class ProblemBuilder:
    """Turns states into problems. The parts that all problems share are computed once."""

    def __init__(self, model: PlannerModel, physics: Physics, press_frames: int) -> None:
        """`press_frames` is the least time from one press to the next."""
        self._model, self._scroll, self._motion = model, physics.scroll, Motion(physics)
        self._room = model.floor - model.ceiling
        edges = np.array(model.step_starts)
        self._starts = starts = edges[:-1]
        self._ends = edges[1:]
        checked = _CHECKED_RISES * self._motion.rising_frames
        self._arc = self._motion.path(self._motion.kicked, model.horizon + checked)
        ages = np.arange(model.horizon + 1) - np.append(0, starts)[:, None]
        self._paths = self._arc[np.maximum(ages, 0)]
        """The drop by arc and frame. The present arc is filled in for each state."""
        self._weights = _FARTHEST_WEIGHT ** (starts / model.horizon)
        self._relaxation = (
            _RELAXATION * physics.impulse * np.maximum(starts - _FIRM_SHARE * model.horizon, 0)[:, None]
        )
        begun = np.arange(len(edges)) <= np.arange(len(starts))[:, None]
        can_press = (press_frames <= ages[:, starts].T) | (np.arange(len(edges)) == 0)
        self._fixed_effort = np.stack(
            [np.where(begun, 0, np.inf), np.where(begun & can_press, _KICK_EFFORT, np.inf)]
        )
        self._after_kick = starts[:, None] + np.arange(1, checked + 1)
        self._frames = int(self._after_kick.max()) + model.horizon

    def build(self, state: State, hazards: tuple[float, float] = (0, 0)) -> Problem:
        """Build the problem for a state. `hazards` are the crash probabilities after a glide and a kick."""
        model, starts = self._model, self._starts
        paths = self._paths.copy()
        paths[0] = self._motion.path(state.speed, model.horizon)
        top, bottom = corridor(model, self._scroll, state.gaps, self._frames)
        speeds, within = np.diff(paths), slice(1, model.horizon + 1)
        # A kick that comes early leaves its whole arc further along, and so lower once it falls.
        lead = model.jitter * np.maximum(speeds, 0)
        lead[0] = 0
        # Each array has a row for each step and a column for each arc.
        at_start = paths[:, starts].T
        moves = np.empty((6, 2, *at_start.shape))
        drop, travel, least, most, safe_least, safe_most = moves
        drop[GLIDE] = np.rint(paths[:, self._ends].T) - np.rint(at_start)
        travel[GLIDE] = np.add.reduceat(np.abs(speeds), starts, axis=1).T
        least[GLIDE] = np.maximum.reduceat(top[within] - paths[:, 1:], starts, axis=1).T + at_start
        room_below = bottom[within] - paths[:, 1:]
        most[GLIDE] = np.minimum.reduceat(room_below, starts, axis=1).T + at_start
        safe_least[GLIDE] = least[GLIDE]
        safe_most[GLIDE] = np.minimum.reduceat(room_below - lead, starts, axis=1).T + at_start
        moves[:, KICK] = moves[:, GLIDE].diagonal(1, 1, 2)[:, :, None]  # The first step of the new arc.
        for shift in (state.lateness - model.jitter, state.lateness + model.jitter):
            highest, lowest = self._mistimed(shift, top, bottom)
            glided = shift * speeds[:, starts].T
            np.maximum(safe_least[KICK], highest[:, None] - glided, out=safe_least[KICK])
            np.minimum(safe_most[KICK], lowest[:, None] - glided, out=safe_most[KICK])
        rising = np.maximum(-speeds[1:, starts].T, 0)
        safe_least[KICK, :, 1:] += _DOUBLE_KICK_FRAMES * model.jitter * rising
        effort = (self._fixed_effort + _SPEED_EFFORT * travel) * self._weights[:, None]
        effort[GLIDE] += _GLIDE_EFFORT * self._glides(state) * self._weights[:, None]
        effort[:, 0, 0] += _HAZARD_EFFORT * (np.array(hazards) - min(hazards))
        if not state.may_kick:
            effort[KICK, 0] = np.inf
        limits = [
            self._limit(ABOVE, least, _CRASH),
            self._limit(BELOW, most + self._relaxation, _CRASH),
            self._limit(ABOVE, safe_least + model.margin, _RISK),
            self._limit(BELOW, safe_most - model.margin + self._relaxation, _RISK),
            self._limit(BELOW, most - model.margin, _SAG),
        ]
        start = min(max(round(state.height - model.ceiling), 0), self._room - 1)
        return Problem(start, self._room, drop.astype(np.int64), effort, limits, self._weights)

    def kick_frames(self, kicks: Kicks) -> list[int]:
        return [int(start) for start, kick in zip(self._starts, kicks, strict=True) if kick]

    def _limit(self, side: int, heights: Floats, hinges: Hinges) -> Limit:
        return Limit(side, np.rint(heights).clip(-self._room, 2 * self._room).astype(np.int64), hinges)

    def _glides(self, state: State) -> Ints:
        """Count, by step and arc, the gaps at which gliding misses the last chance of an early kick."""
        model, motion = self._model, self._motion
        front = model.x + model.body[0] / 2
        entries = np.array([(gap.left - front) / self._scroll for gap in state.gaps])
        last_chances = entries + motion.rising_frames + 1
        is_last = (self._starts[:, None] <= last_chances) & (last_chances < self._ends[:, None])
        arc_starts = np.append((motion.kicked - state.speed) / motion.gravity, self._starts)
        return np.asarray(is_last.astype(np.int64) @ (arc_starts < entries[:, None]))

    def _mistimed(self, shift: float, top: Floats, bottom: Floats) -> tuple[Floats, Floats]:
        """Return each step's range of heights from which a kick is safe if it is `shift` frames late."""
        frames = self._after_kick
        arc = np.interp(frames[0] - shift, np.arange(len(self._arc)), self._arc)
        # Nothing can bring the body down sooner, but a second kick can lift it.
        unaided = max(round(shift + _SAFE_RISE * self._motion.rising_frames), 1)
        return (top[frames] - arc).max(axis=1), (bottom[frames] - arc)[:, :unaided].min(axis=1)
