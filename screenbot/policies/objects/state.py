"""Estimates the player's state from its sightings and the buttons that were held, and predicts its paths."""

from collections import deque
from typing import NamedTuple

import numpy as np

from screenbot.spec.objects import LONGEST_DELAY, BounceSpec, PlayerModel, ThrustSpec
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats
from screenbot.world.objects.flight import ages_of, moves_of
from screenbot.world.objects.gun import new_shots
from screenbot.world.objects.motion import LARGE_ERROR, LONGEST_TAP, Axis, corrected
from screenbot.world.objects.reader import Sight

_MOST_UNSEEN_STEPS = 20
_MOST_CATCH_UP_STEPS = 6
# A sighting this many sizes from the prediction is a new life, or the other side of the picture.
_LEAP_SIZES = 2.5
_HEADING_MEMORY, _HEIGHT_MEMORY = 30, 3
_LEAST_FALL = 1
_SMALL_HEADING_ERROR, _HEADING_GAIN = 0.5, 0.5


class Paths(NamedTuple):
    """Where some plans lead. Each array's axes are the step and the plan, or can be stretched to those."""

    places: tuple[Floats, Floats]
    speeds: tuple[Floats, Floats]
    headings: Floats


class PlayerState:
    def __init__(self, model: PlayerModel) -> None:
        self._model, buttons = model, model.steering
        self._axes = [Axis.of(each, buttons) for each in model.axes]
        self._turns = np.array(
            [model.gun.turns.get(name, 0) if model.gun else 0 for name in buttons], np.float32
        )
        self.held = np.zeros((LONGEST_DELAY + LONGEST_TAP, len(buttons)), np.bool_)
        """The steering buttons of the latest steps, the last step last."""
        self.place, self._velocity = np.array(model.start, np.float32), np.zeros(2, np.float32)
        self._unseen_steps, self._sightings = _MOST_UNSEEN_STEPS, 0
        self._headings = deque([model.gun.heading if model.gun else 0.0], maxlen=_HEADING_MEMORY)
        self._heights: deque[tuple[float, float]] = deque(maxlen=_HEIGHT_MEMORY)
        self._time = self._scrolled = self._risen_steps = 0.0
        self._highest = 0.0, np.inf
        """When a bouncing player last got clearly higher, and how high."""
        self._doubted_error: float | None = None
        self._flight_steps: int | None = None
        """The steps since the last flap acted."""

    @property
    def is_known(self) -> bool:
        """Once it has been seen, a player that follows the pointer need not be seen again."""
        return self._unseen_steps < _MOST_UNSEEN_STEPS or (self._model.is_pointed and self._sightings > 0)

    @property
    def stalled_steps(self) -> float:
        return self._time - self._highest[0]

    @property
    def is_rising(self) -> bool:
        """Whether it goes up, or a press may be yet to act."""
        return bool(self._velocity[1] < 0 or self._just_pressed.any())

    @property
    def _just_pressed(self) -> Mask:
        return np.asarray((self.held[-LONGEST_DELAY:] > self.held[-LONGEST_DELAY - 1 : -1]).any(axis=0))

    def update(self, held: Mask, sight: Sight) -> int:
        """Take in what was held since the last sight, and what shows now. Return the steps that passed."""
        steps = min(max(round(sight.steps), 1), _MOST_CATCH_UP_STEPS)
        paths = self.predict(np.tile(held, (steps, 1, 1)))
        if self._model.axes[1].flight:
            self._count_flight(self._flaps(self._with_past(np.tile(held, (steps, 1, 1)))))
        self.held = np.vstack([self.held, np.tile(held, (steps, 1))])[steps:]
        self._headings += paths.headings[:, 0].tolist()
        self._velocity = np.array([each[-1, 0] for each in paths.speeds])
        self.place = np.array([each[-1, 0] for each in paths.places]) + (sight.steps - steps) * self._velocity
        if self._model.bounce:
            self._follow_fall(sight, self._model.bounce.gravity)
        if sight.player is None:
            self._unseen_steps += steps
            return steps
        error = abs(sight.player - self.place).max()
        if not self.is_known or error > _LEAP_SIZES * max(self._model.look.size):
            self.place, self._velocity, self._sightings = sight.player, self._velocity * self.is_known, 1
        elif error > LARGE_ERROR and not self._unseen_steps and self._may_be_leaping():
            self._unseen_steps = 1
            return steps
        else:
            self._sightings += 1
            self.place, self._velocity = corrected(self.place, self._velocity, sight.player, self._sightings)
        self._unseen_steps = 0
        if self._turns.any():
            self._correct_heading(sight, sight.player)
        return steps

    def predict(self, held: Mask) -> Paths:
        """Return the paths that follow from these buttons, which are given by step, plan and button."""
        steps, plans, _ = held.shape
        with_past = self._with_past(held)
        turned = (
            np.cumsum(held @ self._turns, axis=0) if self._turns.any() else np.zeros((steps, 1), np.float32)
        )
        headings = np.float32(self._headings[-1]) + turned
        if thrust := self._model.thrust:
            is_pushed = with_past[len(self.held) - 1 : -1, :, self._model.steering.index(thrust.button)]
            return self._flown(thrust, is_pushed, headings)
        places, speeds = [], []
        for spec, axis, place, speed in zip(
            self._model.axes, self._axes, self.place, self._velocity, strict=True
        ):
            if bounce := spec is self._model.axes[1] and self._model.bounce:
                falling = self._flight(bounce, float(speed), steps)[:, None]
                places.append(place + falling.cumsum(axis=0))
                speeds.append(falling)
                continue
            if spec.flight and self._flight_steps is not None:
                speeds.append(moves_of(spec, self._flaps(with_past), self._flight_steps))
                places.append(place + speeds[-1].cumsum(axis=0))
                continue
            if not spec.is_steered:
                places.append(np.full((steps, 1), place, np.float32))
                speeds.append(np.zeros((steps, 1), np.float32))
                continue
            # Where the player is beyond the range that was seen, that is no wall.
            axis = axis._replace(
                low=min(axis.low, place), high=axis.high if spec.has_floor else max(axis.high, place)
            )
            forces = axis.forces(with_past[len(self.held) - 1 - int(spec.delay) :][: steps + 1])
            course = np.empty((2, steps, plans), np.float32)
            state = np.full(plans, place, np.float32), np.full(plans, speed, np.float32)
            for step in range(steps):
                course[0, step], course[1, step] = state = axis.advance(*state, forces, step)
            if "wrap" in spec.ends:
                course[0] = spec.low + (course[0] - spec.low) % max(spec.high - spec.low, 1)
            places.append(course[0])
            speeds.append(course[1])
        return Paths((places[0], places[1]), (speeds[0], speeds[1]), headings)

    def _with_past(self, held: Mask) -> Mask:
        return np.concatenate([np.repeat(self.held[:, None], held.shape[1], axis=1), held])

    def _flaps(self, with_past: Mask) -> Mask:
        """Return at which steps of each plan a flap acts."""
        steps, first = len(with_past) - len(self.held), len(self.held) - 1 - int(self._model.axes[1].delay)
        held = with_past[first:, :, self._axes[1].free_kicks.argmax()][: steps + 1]
        return np.asarray(held[1:] > held[:-1])

    def _count_flight(self, flaps: Mask) -> None:
        if flaps.any() or self._flight_steps is not None:
            self._flight_steps = int(ages_of(flaps, self._flight_steps or 0)[-1, 0])

    def _flown(self, thrust: ThrustSpec, is_pushed: Mask, headings: Floats) -> Paths:
        """Return the paths of a ship. Each speed is the sum of what is left of all pushes so far."""
        ages = np.arange(len(is_pushed), dtype=np.float32)[:, None]
        left = np.tril(thrust.inertia ** abs(ages - ages.T))
        across, down = (
            np.asarray(
                left @ (thrust.push * way * is_pushed) + speed * thrust.inertia ** (ages + 1), np.float32
            )
            for way, speed in zip((np.cos(headings), np.sin(headings)), self._velocity, strict=True)
        )
        x, y = self.place
        return Paths((x + across.cumsum(axis=0), y + down.cumsum(axis=0)), (across, down), headings)

    def _flight(self, bounce: BounceSpec, speed: float, steps: int) -> Floats:
        """Return the speed at each step. A jump rises as the usual one does, which need not be by gravity."""
        rising = np.diff(np.array(bounce.rises[round(self._risen_steps) :], np.float32))
        if speed >= 0 or not len(rising):
            return np.asarray(speed + bounce.gravity * np.arange(0.5, steps, dtype=np.float32))
        return np.concatenate([rising, bounce.gravity * np.arange(0.5, steps, dtype=np.float32)])[:steps]

    def _follow_fall(self, sight: Sight, gravity: float) -> None:
        """A bounce turns the speed round at once, so that is read from the latest sightings alone."""
        self._time, self._scrolled = self._time + sight.steps, self._scrolled + sight.scroll
        self.place[1] += sight.scroll
        self._risen_steps += sight.steps
        if sight.player is None:
            return
        height = float(sight.player[1]) - self._scrolled
        if self._heights and height > self._heights[-1][1] + _LEAST_FALL:
            self._risen_steps = 0
        self._heights.append((self._time, height))
        if height < self._highest[1] - self._model.look.size[1]:
            self._highest = self._time, height
        (first_time, first), (last_time, last) = self._heights[0], self._heights[-1]
        if last_time > first_time:
            self._velocity[1] = (last - first) / (last_time - first_time) + gravity * (
                last_time - first_time
            ) / 2
        self.place[1] = sight.player[1]

    def _may_be_leaping(self) -> bool:
        """A leap may show a step early or late. To believe that picture would be to leap twice."""
        return any((abs(axis.leaps[self._just_pressed]) > LARGE_ERROR).any() for axis in self._axes)

    def _correct_heading(self, sight: Sight, player: Floats) -> None:
        """The heading is reckoned from the buttons, and each shot shows what it really was."""
        for shot in new_shots(sight.objects, player, self._model.look.size):
            believed = self._headings[-min(1 + round(shot.flight_steps), len(self._headings))]
            error = (shot.heading - believed + np.pi) % (2 * np.pi) - np.pi
            if abs(error) <= _SMALL_HEADING_ERROR:
                change = _HEADING_GAIN * error
            elif self._doubted_error is not None and np.cos(error - self._doubted_error) > np.cos(
                _SMALL_HEADING_ERROR
            ):
                change = error
            else:  # One object that flies another way may be a splinter.
                self._doubted_error = error
                continue
            self._doubted_error = None
            self._headings = deque((each + change for each in self._headings), maxlen=_HEADING_MEMORY)
