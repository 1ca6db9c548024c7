"""The body's state, from looks that are noisy, unevenly spaced and sometimes blind.

Differences of heights make a poor speed: a look may show the same frame twice or skip one, and a press takes
effect after a delay that varies. So a few guesses at what happened are carried on by the model, and ranked
by how well they explain the looks.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from screenbot.policies.flappy_planner.motion import Motion
from screenbot.spec.planner import Physics

_GUESSES = 6
_HEIGHT_NOISE = 1.5
_CLOCK_NOISE = 0.4
_HEIGHT_GAIN = 0.5
_DELAY_GAIN = 0.3
_LOST_PRESS_COST = 12
_LOST_TRACK_COST = 25
_LONGEST_GAP_FRAMES = 30


class Guess(NamedTuple):
    cost: float
    """Its negative log likelihood, less that of the best."""
    height: float
    speed: float
    waits: tuple[int, ...]
    """For each press that has not yet taken effect, the frames since it was made."""
    delay: float
    """The running mean of the waits of those that have."""
    slip: float = 0
    """How many frames it lags behind the clock."""


class Estimator:
    def __init__(self, physics: Physics, jitter: float) -> None:
        self._motion, self._delay, self._delay_noise = Motion(physics), physics.delay, max(jitter, 0.5)
        self._guesses: list[Guess] = []

    @property
    def best(self) -> Guess | None:
        """None until the body has been seen."""
        return self._guesses[0] if self._guesses else None

    def press(self) -> None:
        self._guesses = [guess._replace(waits=(*guess.waits, 0)) for guess in self._guesses]

    def fall_behind(self, frames: float) -> None:
        """Presses keep to the clock, so from an older picture it is more frames until one takes effect."""
        whole = round(frames)
        self._guesses = [
            guess._replace(waits=tuple(wait + whole for wait in guess.waits), delay=guess.delay + frames)
            for guess in self._guesses
        ]

    def see(self, frames: float, height: float | None) -> None:
        """Take a look that came about `frames` after the last."""
        if frames > _LONGEST_GAP_FRAMES:
            self._guesses = []
        guesses = sorted(_corrected(new, height) for old in self._guesses for new in self._after(old, frames))
        if height is not None and (not guesses or guesses[0].cost > _LOST_TRACK_COST):
            self._guesses = self._afresh(height, guesses[0] if guesses else None)
            return
        distinct: dict[object, Guess] = {}
        for guess in guesses:
            distinct.setdefault((round(guess.speed, 2), guess.waits), guess)
            if len(distinct) == _GUESSES:
                break
        self._guesses = [guess._replace(cost=guess.cost - guesses[0].cost) for guess in distinct.values()]

    def _afresh(self, height: float, last: Guess | None) -> list[Guess]:
        """A guess for every speed, with the expected one first."""
        motion = self._motion
        like = last or Guess(0, height, 0, (), self._delay)
        ages = range(1, 3 * motion.rising_frames, math.ceil(motion.rising_frames / 10))
        speeds = {min(motion.kicked + age * motion.gravity, motion.fastest_fall) for age in ages}
        return sorted(
            Guess(abs((speed - like.speed) / motion.kicked), height, speed, like.waits, like.delay)
            for speed in speeds
        )

    def _after(self, guess: Guess, frames: float) -> Iterator[Guess]:
        """What may have become of a guess, for each number of frames that may have passed."""
        due = frames + guess.slip / 2
        branches = [guess]
        for count in range(round(due) + 2):
            if count:
                branches = sorted(new for old in branches for new in self._next_frame(old))[:_GUESSES]
            if count >= round(due) - 1:
                surprise = ((due - count) / _CLOCK_NOISE) ** 2 / 2
                yield from (Guess(each.cost + surprise, *each[1:5], due - count) for each in branches)

    def _next_frame(self, guess: Guess) -> Iterator[Guess]:
        cost, height, speed, waits, delay, _ = guess
        speed, longer = self._motion.next_speed(speed), tuple(wait + 1 for wait in waits)
        if not waits:
            yield Guess(cost, height + speed, speed, (), delay)
            return
        surprise = ((waits[0] - delay) / self._delay_noise) ** 2 / 2
        if waits[0] > delay and surprise > _LOST_PRESS_COST:
            yield Guess(cost, height + speed, speed, longer[1:], delay)
            return
        yield Guess(cost + (waits[0] >= delay), height + speed, speed, longer, delay)
        speed, usual = self._motion.next_speed(self._motion.kicked), delay + _DELAY_GAIN * (waits[0] - delay)
        yield Guess(cost + (surprise if waits[0] < delay else 0), height + speed, speed, longer[1:], usual)


def _corrected(guess: Guess, height: float | None) -> Guess:
    if height is None:
        return guess
    error = height - guess.height
    return Guess(
        guess.cost + (error / _HEIGHT_NOISE) ** 2 / 2, guess.height + _HEIGHT_GAIN * error, *guess[2:]
    )
