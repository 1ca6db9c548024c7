"""The flight of a flapper: each flap starts the same course, whatever came before it.

That course is measured step by step, so it may be a tween, a pause and a leap, or a parabola. It is measured
and played with taps of one step, as a longer press may hover or flap again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.objects import LONGEST_DELAY, LONGEST_FLIGHT, AxisSpec
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats
from screenbot.world.objects.watching import Path

_LEAST_FLIGHTS, _LEAST_STEPS = 8, 10
_OUTLIER_CELLS = 1.5
_LARGEST_ERROR = 6
_LATEST = 0.99


class _Course(NamedTuple):
    """Each array has a row for each step."""

    moves: Floats
    """It is NaN unless the move was seen, and the last press was a tap."""
    flaps: Mask


def with_flight(spec: AxisSpec, paths: Sequence[Path], actions: Sequence[str]) -> AxisSpec:
    """Return the vertical motion with its flight, if it flaps and enough taps were seen."""
    if not spec.flaps:
        return spec
    [button] = map(actions.index, spec.kicks)
    errors: list[tuple[float, AxisSpec]] = []
    for delay in range(LONGEST_DELAY):
        courses = [_course(each, button, delay) for each in paths if len(each.places)]
        moves, flaps = (np.concatenate(each) for each in zip(*courses, strict=True))
        if measured := _measured(spec, moves, flaps, delay):
            misses = abs(moves_of(measured, flaps[:, None], 0)[:, 0] - moves).clip(max=_LARGEST_ERROR)
            errors.append((float(np.nanmean(np.square(misses))), measured))
    return min(errors, key=lambda each: each[0], default=(0, spec))[1]


def ages_of(flaps: Mask, age_before: int) -> NDArray[np.intp]:
    """Take the flaps by step and course, and return the steps since the last flap at each."""
    steps = np.arange(len(flaps))[:, None]
    return np.asarray(steps - np.maximum.accumulate(np.where(flaps, steps, -1 - age_before)))


def moves_of(spec: AxisSpec, flaps: Mask, age_before: int) -> Floats:
    """Return the move at each step of each course."""
    flight, ages = np.array(spec.flight, np.float32), ages_of(flaps, age_before)
    earlier = np.vstack([np.full_like(ages[:1], age_before), ages[:-1]])
    # A flap comes part of the way through its step, until when the last flight goes on.
    going_on = np.float32(spec.delay % 1) * flight.take(earlier + 1, mode="clip")
    return np.asarray(flight.take(ages, mode="clip") + flaps * going_on)


def _course(path: Path, button: int, delay: int) -> _Course:
    held = path.held[:, button]
    flaps = np.diff(held.view(np.int8), prepend=1) > 0
    is_tap = flaps & ~np.append(held[1:], True)
    flaps, is_tap = (np.pad(each, (delay, 0))[: len(held)] for each in (flaps, is_tap))
    follows_tap = is_tap[np.maximum.accumulate(np.arange(len(held)) * flaps)]
    moves = np.diff(path.places[:, 1], append=np.nan)
    return _Course(np.where(follows_tap, moves, np.nan).astype(np.float32), flaps)


def _measured(spec: AxisSpec, moves: Floats, flaps: Mask, delay: int) -> AxisSpec | None:
    ages, is_seen = ages_of(flaps[:, None], 0)[:, 0], ~np.isnan(moves)
    flight: list[float] = []
    for age in range(LONGEST_FLIGHT):
        if len(seen := moves[is_seen & (ages == age)]) < _LEAST_FLIGHTS:
            break
        flight.append(_robust_mean(seen))
    steps = np.flatnonzero(flaps[1:] & is_seen[1:] & is_seen[:-1])
    if len(flight) < _LEAST_STEPS or len(steps) < _LEAST_FLIGHTS:
        return None
    # Few flights last long, so the fitted forces take over from the last steps that were measured.
    speed = float(np.mean(flight[-3:]))
    while len(flight) < LONGEST_FLIGHT:
        speed = min(spec.inertia * speed + spec.gravity, spec.top_speed)
        flight.append(speed)
    going_on, firsts = np.take(flight, ages[steps] + 1, mode="clip"), moves[steps + 1]
    slope = np.linalg.lstsq(np.column_stack([going_on, np.ones(len(steps))]), firsts)[0][0]
    lateness = float(np.clip(slope, 0, _LATEST))
    flight[0] = _robust_mean(firsts - lateness * going_on)
    rounded = tuple(round(each, 3) for each in flight)
    return spec.model_copy(update={"flight": rounded, "delay": delay + lateness})


def _robust_mean(moves: Floats) -> float:
    """A median would keep the rounding to cells, and a mean the misreadings."""
    middle = np.median(moves)
    return float(moves.clip(middle - _OUTLIER_CELLS, middle + _OUTLIER_CELLS).mean())
