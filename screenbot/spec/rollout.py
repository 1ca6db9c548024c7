"""The pictures, inputs and rewards of one episode, from which a model of the game is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np
import zstandard
from numpy.typing import NDArray

from screenbot.spec.images import Pixels


@dataclass
class Pictures(Sequence[Pixels]):
    """Pictures of one shape, each compressed. As they are, a study's would take up to 2 GB."""

    shape: tuple[int, ...] = ()
    """That of one picture."""
    compressed: list[bytes] = field(default_factory=list)

    def append(self, picture: Pixels) -> None:
        self.shape = picture.shape
        self.compressed.append(zstandard.compress(picture.tobytes(), 1))

    def are_same(self, one: int, other: int) -> bool:
        return self.compressed[one] == self.compressed[other]

    def __len__(self) -> int:
        return len(self.compressed)

    @overload
    def __getitem__(self, index: int) -> Pixels: ...

    @overload
    def __getitem__(self, index: slice) -> list[Pixels]: ...

    def __getitem__(self, index: int | slice) -> Pixels | list[Pixels]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return np.ndarray(self.shape, np.uint8, zstandard.decompress(self.compressed[index]))


@dataclass(frozen=True)
class Rollout:
    """Each array has a row for each step: what was seen, what was then done, and what that earned."""

    pictures: Pictures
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
