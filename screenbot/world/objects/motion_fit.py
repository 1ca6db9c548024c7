"""Fits the player's motion along one axis, so that it predicts the next half second of real play.

A regression from one step to the next would mostly fit the rounding of places to cells.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.optimize import differential_evolution

from screenbot.spec.objects import LONGEST_DELAY, AxisSpec, Kick
from screenbot.spec.protocols import Mask
from screenbot.vision.masks import runs
from screenbot.vision.palette import Floats
from screenbot.world.objects.motion import LONGEST_TAP, Axis, corrected
from screenbot.world.objects.watching import Path

Bounds = tuple[float, float]
Parameters = NDArray[np.float64]

# In a window the state is first estimated from the places, and then predicted without them.
_WATCHED_STEPS, _PREDICTED_STEPS = 9, 16
_MOST_WINDOWS, _LEAST_WINDOWS = 200, 20
_TOLERATED_ERROR = 2
_LEAST_RANGE = 4
_LEAST_PRESSES, _LEAST_SIGNIFICANCE, _MOST_BUTTONS = 4, 3, 3
_FIRST_RESPONSE_SHARE = 0.35
_SLOW_STRIDE = 3
_POPULATION_FACTOR, _GENERATIONS = 6, 100
# A part of the model is dropped unless the error is this much larger without it.
_LEAST_USE, _LEAST_CONTROL = 1.05, 1.25
# A family with more parameters must have an error that is smaller by such a factor.
_FAMILY_COSTS = (1, 1.05, 1.2, 1.4)
_NO_TOP_SPEED = 4
_INERTIA, _GRAVITY, _TOP_SPEED, _LATENESS, _FIRST_BUTTON = range(5)
_NO_KICK, _FREE_KICK, _FLOOR_KICK = range(3)
_RESTING_SPEED, _LEAST_FLOOR_SHARE, _MOST_HOVERING_SHARE = 0.2, 0.08, 0.4
_LEAST_BLOCKED_STEPS = 4
# An end is deadly if this many of the lost games, and this share of them, were lost there.
_LEAST_LOSSES, _LEAST_LOSS_SHARE = 3, 0.4


class _Course(NamedTuple):
    """A path along one axis."""

    places: Floats
    held: Mask


class _Windows(NamedTuple):
    """The axes are the step and then the window."""

    places: Floats
    held: Mask


def fit_axis(
    paths: Sequence[Path], axis: int, actions: Sequence[str], bounds: Bounds, size: float, seed: int
) -> AxisSpec:
    """Return the motion along an axis on which the player, of this `size`, has room between `bounds`."""
    courses = [
        _Course(each.places[:, axis], each.held) for each in paths if len(each.places) > _WATCHED_STEPS
    ]
    places = np.concatenate([each.places for each in courses] or [np.zeros(1, np.float32)])
    low, high = np.nanpercentile(places, (0.3, 99.7)).tolist()
    uncontrolled = AxisSpec(low=min(low, bounds[0]), high=max(high, bounds[1]))
    if not high - low > max(_LEAST_RANGE, size):
        return uncontrolled
    unwrapped = [_without_wraps(each, bounds) for each in courses]
    buttons, delay = _responding_buttons(unwrapped, 1)
    if not buttons:  # A heavy ship gains speed too slowly to show it in single steps.
        buttons, delay = _responding_buttons(unwrapped, _SLOW_STRIDE)[0], 0
    if not buttons:
        return uncontrolled
    floor = _floor(courses, high, size) if axis else None
    # What a wall does to the speed differs from game to game, so places near one count as unseen.
    # The top of a jump is no wall.
    inner = (-np.inf, np.inf) if floor else (low + size / 2, high - size / 4)
    own = [
        _Course(np.where((course > inner[0]) & (course < inner[1]), course, np.nan), held[:, buttons])
        for course, held in unwrapped
    ]
    names, limits = [actions[each] for each in buttons], (low, high) if floor is None else (low - size, floor)
    spec = None
    # Taps show a kick best, as a held key repeats. Long presses show the speed that a push reaches.
    clearest = _full_jumps(own, floor, size) if floor else [_with_only_taps(each, delay) for each in own]
    for chosen in (clearest, own):
        if not (spec and spec.kicks) and (windows := _windows(chosen, delay)):
            fit = _Fit(windows, limits, is_upright=axis == 1, has_floor=floor is not None)
            spec = fit.spec(fit.simplified(fit.search(seed)), names, delay)
    if not (spec and spec.is_steered):
        return uncontrolled
    if floor is not None and spec.gravity > 0:
        return spec.model_copy(update={"low": low - (bounds[1] - bounds[0])})
    widest = {"low": uncontrolled.low, "high": uncontrolled.high}
    if axis and spec.gravity:
        return spec.model_copy(update=widest | {"ends": ("loss", "loss")})
    if _wraps(courses, bounds, size):
        # It may have to leave the picture wholly before it comes back.
        beyond = {"low": uncontrolled.low - size / 2, "high": uncontrolled.high + size / 2}
        return spec.model_copy(update=beyond | {"ends": ("wrap", "wrap")})
    walls = _walls(spec, courses, actions)
    losses = np.array([each.lost_at[axis] for each in paths if each.lost_at is not None])
    is_deadly = {
        name: name not in walls
        and (abs(losses - end) < size).sum() >= max(_LEAST_LOSSES, _LEAST_LOSS_SHARE * len(losses))
        for name, end in (("low", losses.min(initial=low)), ("high", losses.max(initial=high)))
    }
    ends = tuple("loss" if each else "wall" for each in is_deadly.values())
    return spec.model_copy(update=widest | walls | {"ends": ends})


def _without_wraps(course: _Course, bounds: Bounds) -> _Course:
    """A place right after a jump across most of the range, as round an edge or to a new life, is unseen."""
    is_jump = abs(np.diff(course.places, prepend=np.nan)) > (bounds[1] - bounds[0]) / 2
    return course._replace(places=np.where(is_jump, np.nan, course.places))


def _floor(courses: Sequence[_Course], high: float, size: float) -> float | None:
    """Return the level at which the player rests for much of the time, if it cannot rest above that."""
    rests, unaided_speeds = [], []
    for places, held in courses:
        rises_later = np.fmin.accumulate(places[::-1])[::-1] < places - size / 2
        speeds = abs(np.diff(places, append=np.nan))
        rests += places[(speeds < _RESTING_SPEED) & rises_later & (places > high - size / 2)].tolist()
        unaided_speeds += speeds[(places < high - size) & ~held.any(axis=1)].tolist()
    is_common = len(rests) >= _LEAST_FLOOR_SHARE * sum(len(each.places) for each in courses)
    can_hover = np.mean(np.array(unaided_speeds or [np.inf]) < _RESTING_SPEED) > _MOST_HOVERING_SHARE
    return float(np.median(rests)) if is_common and not can_hover else None


def _wraps(courses: Sequence[_Course], bounds: Bounds, size: float) -> bool:
    seen = (places[~np.isnan(places)] for places, _ in courses)
    return any((abs(np.diff(each)) > bounds[1] - bounds[0] - 2 * size).any() for each in seen)


def _walls(spec: AxisSpec, courses: Sequence[_Course], actions: Sequence[str]) -> dict[str, float]:
    """Return the ends of the range at which the player was pushed outwards and did not move."""
    pushes = np.array([spec.pushes.get(name, 0.0) for name in actions])
    pushes += [
        spec.kicks[name].speed + spec.kicks[name].leap if name in spec.kicks else 0 for name in actions
    ]
    walls = {}
    for name, end, side in (("low", spec.low, -1), ("high", spec.high, 1)):
        blocked_steps = 0
        for places, held in courses:
            is_stopped = (abs(places[1:] - end) < 1) & (abs(np.diff(places)) < _RESTING_SPEED)
            blocked_steps += int(np.count_nonzero(is_stopped & (side * (held[:-1] @ pushes) > 0)))
        if blocked_steps >= _LEAST_BLOCKED_STEPS:
            walls[name] = end
    return walls


def _responding_buttons(courses: Sequence[_Course], stride: int) -> tuple[list[int], int]:
    """Return the buttons whose presses change the speed, and the whole strides that pass before that."""
    responses: dict[int, list[Floats]] = {}
    for places, held in courses:
        for step, button in np.argwhere(held[1:] > held[:-1]).tolist():
            speeds = np.diff(places[step + 1 - stride :: stride][: LONGEST_DELAY + 2])
            if len(speeds) > LONGEST_DELAY and not np.isnan(speeds).any():
                responses.setdefault(button, []).append(speeds[1:] - speeds[0])
    common = {button: np.array(each) for button, each in responses.items() if len(each) >= _LEAST_PRESSES}
    significance = {
        button: float((abs(each.mean(axis=0)) / (each.std(axis=0) + 0.1)).max() * len(each) ** 0.5)
        for button, each in common.items()
    }
    ranked = sorted(significance, key=significance.__getitem__, reverse=True)[:_MOST_BUTTONS]
    if not ranked or significance[ranked[0]] < _LEAST_SIGNIFICANCE:
        return [], 0
    sizes = abs(np.diff(common[ranked[0]].mean(axis=0), prepend=0))
    # Once one button is sure, the fit can tell whether the others matter.
    return ranked, int((sizes >= _FIRST_RESPONSE_SHARE * sizes.max()).argmax())


def _with_only_taps(course: _Course, delay: int) -> _Course:
    """What follows a long press counts as unseen."""
    held = np.pad(course.held, ((LONGEST_TAP + 1 + delay, 0), (0, 0)))
    is_long = sliding_window_view(held, LONGEST_TAP + 2, axis=0).min(axis=2).max(axis=1)
    return course._replace(places=np.where(is_long[: len(course.places)], np.nan, course.places))


def _full_jumps(courses: Sequence[_Course], floor: float, size: float) -> list[_Course]:
    """Keep the jumps whose button was held while they rose, as the policy's are. A release may cut one short.

    Return nothing if those are too few.
    """
    kept, full_jumps = [], 0
    for places, held in courses:
        own, pressed = places.copy(), np.diff(held.view(np.int8), axis=0, prepend=0) > 0
        for start, end in runs(~(places > floor - size / 4)):
            flight = np.nan_to_num(places[start:end], nan=floor)
            nearly_top = start + int((flight < flight.min() + size / 4).argmax())
            was_pressed = pressed[max(0, start - LONGEST_DELAY - 1) : start].any(axis=0)
            if start and (was_pressed & held[start - 1 : nearly_top].all(axis=0)).any():
                full_jumps += 1
            else:
                own[max(0, start - 1) : end] = np.nan
        kept.append(_Course(own, held))
    return kept if full_jumps >= _LEAST_PRESSES else []


def _windows(courses: Sequence[_Course], delay: int) -> _Windows | None:
    length = _WATCHED_STEPS + _PREDICTED_STEPS
    places, buttons = [], []
    for course, held in courses:
        padded = np.pad(course, (0, _PREDICTED_STEPS // 2), constant_values=np.nan)
        delayed = np.pad(held, ((delay, _PREDICTED_STEPS), (0, 0)))[: len(padded)]
        if len(padded) >= length:
            places += list(sliding_window_view(padded, length))
            buttons += list(sliding_window_view(delayed, length, axis=0))
    # The first speed is read from the first move, so no key may act in that one. Rest tells nothing.
    usable = [
        number
        for number, (course, held) in enumerate(zip(places, buttons, strict=True))
        if not np.isnan(course[: _WATCHED_STEPS + 2]).any()
        and (held[:, 0] == held[:, 2]).all()
        and (held.any() or np.nanmax(course) - np.nanmin(course) > _TOLERATED_ERROR)
    ]
    if len(usable) < _LEAST_WINDOWS:
        return None
    chosen = usable[:: 1 + len(usable) // _MOST_WINDOWS]
    seen = np.array(places)[chosen].T
    seen[np.logical_or.accumulate(np.isnan(seen))] = np.nan
    return _Windows(seen, np.array(buttons)[chosen].transpose(2, 0, 1))


class _Fit:
    """Parameters are a column for each candidate: four for the axis, and four for each button."""

    def __init__(self, windows: _Windows, limits: Bounds, is_upright: bool, has_floor: bool) -> None:
        self._is_upright = is_upright
        self._windows, (self._low, self._high), self._has_floor = windows, limits, has_floor
        moves = abs(np.diff(windows.places, axis=0))
        self._speed, self._leap = np.nanpercentile(moves, (95, 99.5)).clip(_RESTING_SPEED).tolist()
        """The units of the parameters: a high speed, and the longest move."""
        self._tolerance = max(_TOLERATED_ERROR, self._speed)

    def search(self, seed: int) -> Parameters:
        """Search several families of motion, and return the simplest that is nearly the best."""
        push, speed, leap, none = (-1.3, 1.3), (-2, 2), (-1.3, 1.3), (0, 0)
        kick = (_NO_KICK, _FLOOR_KICK if self._has_floor else _FREE_KICK)
        gravity, lateness = (-0.8, 0.8), (0, 0.99)
        # Sideways, a steady force is a wind, against which there is drag.
        ballistic = [none, gravity if self._is_upright else none, (_NO_TOP_SPEED, _NO_TOP_SPEED), lateness]
        dragged = [(0, 1), gravity, (0.6, _NO_TOP_SPEED), lateness]
        buttons = self._windows.held.shape[2]
        families = (
            ballistic + [none, speed, none, kick] * buttons,
            dragged + [push, none, none, none] * buttons,
            ballistic + [none, speed, leap, kick] * buttons,
            dragged + [push, speed, leap, kick] * buttons,
        )
        found = np.column_stack([self._search(bounds, seed) for bounds in families])
        errors, free = self._errors(found), self._search(dragged + [none] * 4 * buttons, seed)
        if self._errors(free[:, None])[0] < _LEAST_CONTROL * errors.min():
            return free
        return found[:, (errors * _FAMILY_COSTS).argmin()]

    def _search(self, bounds: Sequence[Bounds], seed: int) -> Parameters:
        found = differential_evolution(
            self._errors,
            bounds,
            integrality=[each >= _FIRST_BUTTON and each % 4 == 3 for each in range(len(bounds))],
            strategy="randtobest1bin",
            popsize=_POPULATION_FACTOR,
            maxiter=_GENERATIONS,
            recombination=0.9,
            tol=0.005,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=seed,
        )
        return np.asarray(found.x)

    def simplified(self, parameters: Parameters) -> Parameters:
        """Drop gravity, pushes, kicks and kicks in the air where they explain nothing."""
        numbers, error = np.arange(len(parameters)), self._errors(parameters[:, None])[0]
        pushes = range(_FIRST_BUTTON, len(parameters), 4)
        modes = [each + 3 for each in pushes]
        changes = [(each, _FLOOR_KICK) for each in modes if self._has_floor and parameters[each]]
        for changed, value in (*changes, *((each, 0) for each in (_GRAVITY, *modes, *pushes))):
            simpler = np.where(numbers == changed, value, parameters)
            if self._errors(simpler[:, None])[0] <= _LEAST_USE * error:
                parameters = simpler
        return parameters

    def spec(self, parameters: Parameters, buttons: Sequence[str], delay: int) -> AxisSpec:
        axis = self._axis(parameters)
        is_kick = axis.free_kicks | axis.floor_kicks
        return AxisSpec(
            low=self._low,
            high=self._high,
            inertia=float(axis.inertia),
            gravity=float(axis.gravity),
            top_speed=float(axis.top_speed),
            pushes={name: push for name, push in zip(buttons, axis.pushes.tolist(), strict=True) if push},
            kicks={
                name: Kick(
                    speed=float(axis.kick_speeds[number]),
                    leap=float(axis.leaps[number]),
                    needs_floor=bool(axis.floor_kicks[number]),
                )
                for number, name in enumerate(buttons)
                if is_kick[number]
            },
            delay=delay + float(axis.lateness),
        )

    def _axis(self, parameters: Parameters) -> Axis:
        # Squares give small forces, and an inertia near 1, a fair share of the search.
        plain = parameters.astype(np.float32)
        squares, modes = plain * abs(plain), plain[_FIRST_BUTTON + 3 :: 4]
        return Axis(
            low=self._low,
            high=self._high,
            inertia=1 - squares[_INERTIA],
            gravity=self._speed * squares[_GRAVITY],
            top_speed=self._speed * plain[_TOP_SPEED],
            lateness=plain[_LATENESS],
            pushes=self._speed * squares[_FIRST_BUTTON::4],
            kick_speeds=self._speed * plain[_FIRST_BUTTON + 1 :: 4] * (modes != _NO_KICK),
            leaps=self._leap * plain[_FIRST_BUTTON + 2 :: 4] * (modes != _NO_KICK),
            free_kicks=modes == _FREE_KICK,
            floor_kicks=modes == _FLOOR_KICK,
        )

    def _errors(self, parameters: Parameters) -> NDArray[np.float64]:
        """Return each candidate's mean error. A large one, as at a bounce or a misreading, counts little."""
        axis, seen = self._axis(parameters), self._windows.places[..., None]
        forces = axis.forces(self._windows.held)
        places, speeds = seen[2], seen[2] - seen[1]
        total = np.zeros(parameters.shape[1])
        for step in range(3, len(seen)):
            places, speeds = axis.advance(places, speeds, forces, step - 2)
            if step < _WATCHED_STEPS:
                places, speeds = corrected(places, speeds, seen[step], step)
            else:
                squares = np.square(places - seen[step])
                errors = squares / (squares + self._tolerance**2)
                total += errors[~np.isnan(seen[step, :, 0])].sum(axis=0)
        return total / seen.size
