"""Estimating the body's state from observations that are noisy, unevenly spaced and sometimes missing.

Differences of heights give a poor speed: an observation may repeat a frame or skip one, and a press takes
effect after a delay that varies. The model therefore advances a few hypotheses, which are ranked by how well
they explain the observations.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from screenbot.policies.flappy_planner.motion import Motion
from screenbot.spec.planner import Physics

_HYPOTHESES = 6
_HEIGHT_NOISE = 1.5
_CLOCK_NOISE = 0.4
_HEIGHT_GAIN = 0.5
_DELAY_GAIN = 0.3
_LOST_PRESS_COST = 12
_LOST_TRACK_COST = 25
_LONGEST_GAP_FRAMES = 30


class Hypothesis(NamedTuple):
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
        self._hypotheses: list[Hypothesis] = []

    @property
    def best(self) -> Hypothesis | None:
        """None until the body has been seen."""
        return self._hypotheses[0] if self._hypotheses else None

    def press(self) -> None:
        self._hypotheses = [
            hypothesis._replace(waits=(*hypothesis.waits, 0)) for hypothesis in self._hypotheses
        ]

    def add_delay(self, frames: float) -> None:
        """Add `frames` to the delay of presses, because the observations have become that much older."""
        whole = round(frames)
        self._hypotheses = [
            hypothesis._replace(
                waits=tuple(wait + whole for wait in hypothesis.waits), delay=hypothesis.delay + frames
            )
            for hypothesis in self._hypotheses
        ]

    def update(self, frames: float, height: float | None) -> None:
        """Add an observation that came about `frames` after the last."""
        if frames > _LONGEST_GAP_FRAMES:
            self._hypotheses = []
        hypotheses = sorted(
            _corrected(new, height) for old in self._hypotheses for new in self._after(old, frames)
        )
        if height is not None and (not hypotheses or hypotheses[0].cost > _LOST_TRACK_COST):
            self._hypotheses = self._initial(height, hypotheses[0] if hypotheses else None)
            return
        distinct: dict[object, Hypothesis] = {}
        for hypothesis in hypotheses:
            distinct.setdefault((round(hypothesis.speed, 2), hypothesis.waits), hypothesis)
            if len(distinct) == _HYPOTHESES:
                break
        self._hypotheses = [
            hypothesis._replace(cost=hypothesis.cost - hypotheses[0].cost) for hypothesis in distinct.values()
        ]

    def _initial(self, height: float, last: Hypothesis | None) -> list[Hypothesis]:
        """Return a hypothesis for every speed, with the expected one first."""
        motion = self._motion
        like = last or Hypothesis(0, height, 0, (), self._delay)
        ages = range(1, 3 * motion.rising_frames, math.ceil(motion.rising_frames / 10))
        speeds = {min(motion.kicked + age * motion.gravity, motion.fastest_fall) for age in ages}
        return sorted(
            Hypothesis(abs((speed - like.speed) / motion.kicked), height, speed, like.waits, like.delay)
            for speed in speeds
        )

    def _after(self, hypothesis: Hypothesis, frames: float) -> Iterator[Hypothesis]:
        """Yield the successors of a hypothesis, for each number of frames that may have passed."""
        due = frames + hypothesis.slip / 2
        branches = [hypothesis]
        for count in range(round(due) + 2):
            if count:
                branches = sorted(new for old in branches for new in self._next_frame(old))[:_HYPOTHESES]
            if count >= round(due) - 1:
                penalty = ((due - count) / _CLOCK_NOISE) ** 2 / 2
                yield from (Hypothesis(each.cost + penalty, *each[1:5], due - count) for each in branches)

    def _next_frame(self, hypothesis: Hypothesis) -> Iterator[Hypothesis]:
        cost, height, speed, waits, delay, _ = hypothesis
        speed, longer = self._motion.next_speed(speed), tuple(wait + 1 for wait in waits)
        if not waits:
            yield Hypothesis(cost, height + speed, speed, (), delay)
            return
        penalty = ((waits[0] - delay) / self._delay_noise) ** 2 / 2
        if waits[0] > delay and penalty > _LOST_PRESS_COST:
            yield Hypothesis(cost, height + speed, speed, longer[1:], delay)
            return
        yield Hypothesis(cost + (waits[0] >= delay), height + speed, speed, longer, delay)
        speed, usual = self._motion.next_speed(self._motion.kicked), delay + _DELAY_GAIN * (waits[0] - delay)
        yield Hypothesis(
            cost + (penalty if waits[0] < delay else 0), height + speed, speed, longer[1:], usual
        )


def _corrected(hypothesis: Hypothesis, height: float | None) -> Hypothesis:
    if height is None:
        return hypothesis
    error = height - hypothesis.height
    return Hypothesis(
        hypothesis.cost + (error / _HEIGHT_NOISE) ** 2 / 2,
        hypothesis.height + _HEIGHT_GAIN * error,
        *hypothesis[2:],
    )
