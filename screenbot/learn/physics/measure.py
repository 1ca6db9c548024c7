"""From flights to physics."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screenbot.env.replay import Decision
from screenbot.learn.physics.arcs import Trace, fit_arcs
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
_WORST_ERROR_SHARE = 0.15
"""Of the body's height."""
_LOOKS_TO_AN_ARC = 3
_NEIGHBOURHOOD = 5


class Measurement(NamedTuple):
    physics: Physics
    presses: int
    error: float
    """The median distance from a look to the fitted flight, in pixels."""


def measure(flights: Sequence[Flight], model: PlannerModel) -> Measurement:
    flights = [_while_alive(flight, model) for flight in flights]
    if not any(model.height in look.values for flight in flights for look in flight):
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
    if not fit.error <= _WORST_ERROR_SHARE * model.body[1] or fit.impulse <= fit.gravity:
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
    """How far the obstacles moved from each look to the next, where one is seen in both."""
    seen = [read_gaps(look.values, model.gaps) for look in flight]
    return [
        next((old.left - new.left for old in before for new in after if old.overlaps(new)), None)
        for before, after in itertools.pairwise(seen)
    ]


def _while_alive(flight: Flight, model: PlannerModel) -> Flight:
    """The obstacles stop at a crash, some time before a game says that it is over."""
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
    """On the planner's own clock. The floor and the ceiling stop a body, so looks near them are left out."""
    scenery, reach = Scenery(model, scroll), model.body[1]
    times = np.cumsum([scenery.see(look.values, look.time) for look in flight])
    heights = np.array([look.values.get(model.height, np.nan) for look in flight])
    held = np.array([model.button in look.action.buttons for look in flight], bool)
    presses = times[held & np.diff(held, prepend=False)]
    end = presses[most_presses] if len(presses) > most_presses else np.inf
    clear = (heights > model.ceiling + reach) & (heights < model.floor - reach) & (times <= end)
    clear[clear] = _in_line(heights[clear], reach)
    last_chance = times[clear][-_LOOKS_TO_AN_ARC:].min(initial=np.inf) if clear.any() else -np.inf
    return Trace(times[clear], heights[clear], presses[presses < last_chance])


def _in_line(heights: Floats, reach: float) -> Mask:
    """Which heights lie near those around them. A sensor now and then takes something else for the body."""
    from scipy.ndimage import median_filter  # Late, as it is slow to import.

    usual: Floats = median_filter(heights, _NEIGHBOURHOOD, mode="mirror")
    return np.abs(heights - usual) <= 2 * reach
