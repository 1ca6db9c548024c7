"""Fit gravity, the impulse and the input delay to the heights of a body that gets occasional impulses.

Each press begins an arc, at a time and a height of its own. All arcs have one shape, which gives gravity and
the fastest fall. Each must begin where the last one ends, which gives the impulse and when it came.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screenbot.policies.flappy_planner.motion import Floats
from screenbot.policies.flappy_planner.problem import Ints
from screenbot.spec.protocols import Mask

_LONGEST_DELAY = 15
_HEIGHT_NOISE = 1.0
_STARTS = 3
# The falling speed counts as capped if the cap moves this many samples by this many pixels.
_CAPPED_SAMPLES, _CAPPED_PIXELS = 5, 4


class Trace(NamedTuple):
    """One flight, with times in frames."""

    times: Floats
    heights: Floats
    presses: Floats


class Fit(NamedTuple):
    gravity: float
    impulse: float
    fastest_fall: float | None
    delay: float
    error: float
    """The median distance from a sample to the fitted flight, in pixels."""


def fit_arcs(traces: Sequence[Trace]) -> Fit:
    """Fit the physics to traces, each of which must have a sample after each of its presses."""
    flights = _Flights(traces)
    rough = [flights.initial_guess(delay) for delay in range(_LONGEST_DELAY + 1)]
    rough.sort(key=lambda unknowns: np.abs(flights.errors(unknowns)).sum())
    # Without a cap, neighbouring delays fit almost equally well, and a wrong one does not converge.
    best = min(map(flights.refined, rough[:_STARTS]), key=flights.cost)
    gravity, impulse, cap = best[:3].tolist()
    kicks = best[3 : 3 + len(flights.presses)]
    capping = flights.errors(np.concatenate([[gravity, impulse, 1e6], best[3:]])) - flights.errors(best)
    is_capped = np.count_nonzero(capping > _CAPPED_PIXELS) >= _CAPPED_SAMPLES
    # Use the interquartile mean, as a press that the game ignored may be fitted at any time.
    delays = np.sort(kicks - flights.presses)
    delay = delays[len(delays) // 4 : len(delays) - len(delays) // 4].mean()
    error = np.median(np.abs(flights.errors(best)[: len(flights.times)]))
    return Fit(gravity, impulse, cap if is_capped else None, float(delay), float(error))


def _drop(age: Floats, gravity: float, impulse: float, cap: float) -> Floats:
    """Return `Motion.path` after an impulse, interpolated between the frames."""
    rise = impulse + gravity / 2
    free = np.minimum(age, (cap + rise) / gravity)
    return (gravity / 2 * free - rise) * free + cap * (age - free)


class _Flights:
    """Puts all traces on one time line. The unknowns are gravity, impulse, cap, kick times and heights."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        spacing = max(trace.times[-1] for trace in traces) + 10 * _LONGEST_DELAY
        self.presses = np.concatenate([each.presses + n * spacing for n, each in enumerate(traces)])
        times = np.concatenate([each.times + n * spacing for n, each in enumerate(traces)])
        flight = np.repeat(np.arange(len(traces)), [len(each.presses) for each in traces])
        self.times, self._heights = times, np.concatenate([each.heights for each in traces])
        self._flight_of_press, self._joined = flight, np.diff(flight) == 0
        self._flight_of_sample = np.repeat(np.arange(len(traces)), [len(each.times) for each in traces])

    def errors(self, unknowns: Floats) -> Floats:
        """Return the residual of every sample, and then of every join between arcs."""
        shape, (kicks, starts) = unknowns[:3], unknowns[3:].reshape(2, -1)
        arc, counts = self._arcs(kicks)
        samples = starts[arc] + _drop(self.times - kicks[arc], *shape) - self._heights
        joins = starts[:-1] + _drop(np.diff(kicks), *shape) - starts[1:]
        return np.concatenate([samples * counts, joins * self._joined])

    def refined(self, unknowns: Floats) -> Floats:
        from scipy.optimize import least_squares  # It is slow to import.

        # The second loss nearly ignores outliers, so it needs the good start that the first gives.
        for loss in ("soft_l1", "cauchy"):
            unknowns = least_squares(
                self.errors, unknowns, loss=loss, f_scale=_HEIGHT_NOISE, ftol=1e-4, max_nfev=30
            ).x
        return unknowns

    def cost(self, unknowns: Floats) -> float:
        """Return the robust loss, plus 1 for each sample that late kicks leave outside every arc."""
        _, counts = self._arcs(unknowns[3 : 3 + len(self.presses)])
        return float(np.log1p((self.errors(unknowns) / _HEIGHT_NOISE) ** 2).sum() + np.count_nonzero(~counts))

    def initial_guess(self, delay: int) -> Floats:
        """Estimate the unknowns as if every press had this delay. With no cap, that fit is linear."""
        kicks = self.presses + delay
        arc, counts = self._arcs(kicks)
        arc, age, heights = arc[counts], (self.times - kicks[arc])[counts], self._heights[counts]
        terms = np.column_stack([age * (age - 1) / 2, -age, np.eye(len(kicks))[arc]])
        solution = np.linalg.lstsq(terms, heights)[0]
        gravity, impulse = np.maximum(solution[:2], 1e-3)
        # A cap that no sample reaches could not be moved by the fit, so it starts low.
        cap = max(gravity * np.percentile(age, 80) - impulse, impulse / 2) if len(age) else impulse
        return np.concatenate([[gravity, impulse, cap], kicks, solution[2:]])

    def _arcs(self, kicks: Floats) -> tuple[Ints, Mask]:
        """Return each sample's arc, and whether it has one. Samples before a flight's first kick do not."""
        arc = np.searchsorted(np.maximum.accumulate(kicks), self.times) - 1
        return arc, (arc >= 0) & (self._flight_of_press[arc] == self._flight_of_sample)
