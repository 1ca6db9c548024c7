"""Ballistic motion, frame by frame. Heights count downwards, and a speed is that of the last frame."""

import math

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.planner import Physics

Floats = NDArray[np.float64]


class Motion:
    def __init__(self, physics: Physics) -> None:
        self.gravity, self.fastest_fall = physics.gravity, physics.fastest_fall or math.inf
        self.kicked = -physics.impulse - physics.gravity
        """The speed that an impulse sets. The next frame adds gravity to it, as to any other."""
        self.rising_frames = math.ceil(physics.impulse / physics.gravity)

    def next_speed(self, speed: float) -> float:
        return min(speed + self.gravity, self.fastest_fall)

    def path(self, speed: float, frames: int) -> Floats:
        """Return how far the body has dropped after each of 0 to `frames` frames with no impulse."""
        speeds = np.minimum(speed + self.gravity * np.arange(frames + 1.0), self.fastest_fall)
        speeds[0] = 0
        return speeds.cumsum()
