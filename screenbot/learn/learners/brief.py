"""What a learner or a fitter is given to start from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from screenbot.spec.calibration import Game
from screenbot.spec.genome import ControllerSpec
from screenbot.spec.network import Input
from screenbot.spec.runs import RunSettings
from screenbot.spec.seeds import derive_seed
from screenbot.spec.training import Training


@dataclass(frozen=True)
class Brief:
    """The shape of the controllers to propose. It says nothing of the game."""

    inputs: tuple[Input, ...]
    actions: tuple[str, ...]
    training: Training
    seed: int
    parent: ControllerSpec | None = None
    """A controller to go on from."""

    def seed_for(self, generation: int) -> int:
        """Each generation has a seed of its own, so no generator's state needs saving."""
        return derive_seed(self.seed, "learner", generation)

    def generator_for(self, generation: int) -> np.random.Generator:
        return np.random.default_rng(self.seed_for(generation))


@dataclass(frozen=True)
class Study:
    """What a fitter works from."""

    game: Game
    settings: RunSettings
    recordings: Sequence[Path]
