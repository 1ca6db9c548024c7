"""The pictures, inputs and rewards of one episode, from which a model of the game is fitted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.images import Pixels


@dataclass(frozen=True)
class Rollout:
    """Each array has a row for each step: what was seen, what was then done, and what that earned."""

    pictures: Pixels
    """Thinned RGB pictures of the whole game."""
    times: NDArray[np.float32]
    held: NDArray[np.bool_]
    """It has a column for each of the calibration's actions."""
    pointers: NDArray[np.float32]
    """The pointer's place in game pixels, which is NaN until it has been moved."""
    rewards: NDArray[np.float32]
    terminated: bool
    """The game was over after the last step, and neither won nor cut off."""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def pressed(self) -> NDArray[np.bool_]:
        """Which actions went down at each step."""
        return np.asarray(np.diff(self.held.view(np.int8), axis=0, prepend=0) > 0)
