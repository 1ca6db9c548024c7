"""Measure the scrolling speed and the body's physics from flights."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screenbot.env.replay import Decision
from screenbot.learning.physics.arcs import Trace, fit_arcs
from screenbot.policies.flappy_planner.motion import Floats
from screenbot.policies.flappy_planner.scenery import Scenery, read_gaps
from screenbot.spec.errors import BadInputError
from screenbot.spec.planner import Physics, PlannerModel
from screenbot.spec.protocols import Mask
from screenbot.store.files import validated

Flight = Sequence[Decision]

_FEWEST_PRESSES = 6
_MOST_PRESSES = 80
_LEAST_SCROLLING_SECONDS = 1
_LEAST_GRAVITY = 0.01
_WORST_ERROR_SHARE = 0.15
"""The largest error to accept, as a share of the body's height."""
_SAMPLES_PER_ARC = 3
_NEIGHBOURHOOD = 5


class Measurement(NamedTuple):
    physics: Physics
    presses: int
    error: float
    """The median distance from a sample to the fitted flight, in pixels."""


def measure(flights: Sequence[Flight], model: PlannerModel) -> Measurement:
    flights = [_while_alive(flight, model) for flight in flights]
    if not any(model.height in step.values for flight in flights for step in flight):
        raise BadInputError(f"{model.height} was never read, so no physics can be fitted. Check its sensor.")
    scroll = _scroll(flights, model)
    traces, presses = [], 0
    for flight in flights:
        trace = _trace(flight, model, scroll, _MOST_PRESSES - presses)
        traces += [trace] if len(trace.presses) else []
        presses += len(trace.presses)
    if presses < _FEWEST_PRESSES:
        raise BadInputError(
            f"Fitting physics takes {_FEWEST_PRESSES} presses of {model.button} in flight, and there were "
            f"{presses}. Record more play, or check planner.floor and planner.ceiling."
        )
    fit = fit_arcs(traces)
    # A height that never changes gives a gravity of about zero, on either side of the impulse.
    is_falling = fit.impulse > fit.gravity >= _LEAST_GRAVITY
    if not (fit.error <= _WORST_ERROR_SHARE * model.body[1] and is_falling):
        raise BadInputError(
            f"{model.height} does not move as a falling body that {model.button} kicks upwards. "
            "Check its sensor, and that the key reaches the game."
        )
    figures = {
        "gravity": fit.gravity,
        "impulse": fit.impulse,
        "fastest_fall": fit.fastest_fall,
        "scroll": scroll,
        "delay": max(fit.delay, 0),
    }
    rounded = {name: figure and round(figure, 3) for name, figure in figures.items()}
    return Measurement(validated(Physics, rounded, "The fitted physics"), presses, fit.error)


def _shifts(flight: Flight, model: PlannerModel) -> list[float | None]:
    """Return how far the obstacles moved between consecutive frames, where one is seen in both."""
    seen = [read_gaps(step.values, model.gaps) for step in flight]
    return [
        next((old.left - new.left for old in before for new in after if old.overlaps(new)), None)
        for before, after in itertools.pairwise(seen)
    ]


def _while_alive(flight: Flight, model: PlannerModel) -> Flight:
    """Cut a flight where the obstacles stop, as a crash comes some time before the game shows it."""
    shifts = _shifts(flight, model)
    moved = [place for place, shift in enumerate(shifts, start=1) if shift]
    return flight[: moved[-1] + 1] if moved and 0 in shifts[moved[-1] :] else flight


def _scroll(flights: Sequence[Flight], model: PlannerModel) -> float:
    pixels = seconds = 0.0
    for flight in flights:
        for (before, after), shift in zip(itertools.pairwise(flight), _shifts(flight, model), strict=True):
            if shift is not None:
                pixels, seconds = pixels + shift, seconds + after.time - before.time
    if seconds < _LEAST_SCROLLING_SECONDS or pixels <= 0:
        raise BadInputError(
            f"No gap was seen to scroll left, so no physics can be fitted. Check sensors.{model.gaps}."
        )
    return pixels / seconds / model.frame_rate


def _trace(flight: Flight, model: PlannerModel, scroll: float, most_presses: int) -> Trace:
    """Return a trace on the planner's clock, without samples near the floor or the ceiling."""
    scenery, reach = Scenery(model, scroll), model.body[1]
    times = np.cumsum([scenery.see(step.values, step.time) for step in flight])
    heights = np.array([step.values.get(model.height, np.nan) for step in flight])
    held = np.array([model.button in step.action.buttons for step in flight], bool)
    presses = times[held & np.diff(held, prepend=False)]
    end = presses[most_presses] if len(presses) > most_presses else np.inf
    clear = (heights > model.ceiling + reach) & (heights < model.floor - reach) & (times <= end)
    clear[clear] = _inliers(heights[clear], reach)
    last_chance = times[clear][-_SAMPLES_PER_ARC:].min(initial=np.inf) if clear.any() else -np.inf
    return Trace(times[clear], heights[clear], presses[presses < last_chance])


def _inliers(heights: Floats, reach: float) -> Mask:
    """Return which heights are near their neighbours, since a sensor sometimes finds the wrong object."""
    from scipy.ndimage import median_filter  # It is slow to import.

    usual: Floats = median_filter(heights, _NEIGHBOURHOOD, mode="mirror")
    return np.abs(heights - usual) <= 2 * reach
