"""The protocol between a training run and a learning algorithm, and its adapter for one-shot fitters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from pydantic import JsonValue

from screenbot.learning.champion import Champion
from screenbot.learning.evaluator import Evaluator
from screenbot.spec.calibration import Game
from screenbot.spec.errors import UnreadableScoreError
from screenbot.spec.genome import Genome
from screenbot.spec.runs import RunSettings


@dataclass(frozen=True)
class FitInputs:
    """The game, settings and recordings from which a fitter makes a genome."""

    game: Game
    settings: RunSettings
    recordings: Sequence[Path]


@dataclass(frozen=True)
class AlgorithmContext(FitInputs):
    """Everything that a run provides to its algorithm."""

    evaluator: Evaluator
    champion: Champion


class Iteration(NamedTuple):
    """The fitnesses of one generation's candidates."""

    best: float
    median: float


class Algorithm(Protocol):
    """A learning algorithm. The training run owns the budget, the checkpoint and the champion."""

    @property
    def is_finished(self) -> bool:
        """Whether further iterations could add nothing."""

    def iterate(self) -> Iteration:
        """Learn for one generation, and challenge the champion with the result."""

    def save(self, folder: Path) -> JsonValue:
        """Return the state that the checkpoint is to hold. Bulky state goes into files in `folder`."""

    def load(self, folder: Path, state: JsonValue) -> None:
        """Restore what `save` stored. Raise KeyError, TypeError or ValueError if that does not fit."""


class Fitter:
    """An algorithm that makes one genome in a single iteration."""

    def __init__(self, fit: Callable[[FitInputs], Genome], context: AlgorithmContext) -> None:
        self._context = context
        # Fit at once, so that unusable recordings are refused before the run is saved.
        self._genome = None if context.champion.generation else fit(context)

    @property
    def is_finished(self) -> bool:
        return self._genome is None

    def iterate(self) -> Iteration:
        assert self._genome
        genome, champion, self._genome = self._genome, self._context.champion, None
        champion.genome = None
        self._context.evaluator.planned += champion.trial_episodes
        champion.challenge(genome, candidate=1)
        if champion.fitness is None:
            raise UnreadableScoreError
        return Iteration(champion.fitness, champion.fitness)

    def save(self, folder: Path) -> JsonValue:
        return None

    def load(self, folder: Path, state: JsonValue) -> None:
        """Do nothing, as a fitter has no state."""
