"""The learning algorithms, by the names that `--learner` takes."""

from collections.abc import Callable
from functools import partial

from screenbot.learning.algorithm import Algorithm, AlgorithmContext, FitInputs, Fitter
from screenbot.learning.evolution.algorithm import Evolution
from screenbot.learning.evolution.cma import CmaOptimizer, PacedOptimizer
from screenbot.learning.evolution.ga import GaOptimizer
from screenbot.learning.evolution.key_ga import KeysOptimizer
from screenbot.learning.evolution.neat import NeatOptimizer
from screenbot.learning.evolution.optimizer import Optimizer, OptimizerConfig
from screenbot.learning.imitation import imitate
from screenbot.learning.model.algorithm import ModelLearning
from screenbot.learning.physics.fit import fit_physics
from screenbot.learning.rl.algorithm import QLearning
from screenbot.spec.genome import Genome

OPTIMIZERS: dict[str, Callable[[OptimizerConfig], Optimizer]] = {
    "cma": CmaOptimizer,
    "ga": GaOptimizer,
    "keys": KeysOptimizer,
    "neat": NeatOptimizer,
    "paced": PacedOptimizer,
}
FITTERS: dict[str, Callable[[FitInputs], Genome]] = {"imitate": imitate, "physics": fit_physics}

LEARNERS: dict[str, Callable[[AlgorithmContext], Algorithm]] = {
    **{name: partial(Evolution, optimizer) for name, optimizer in OPTIMIZERS.items()},
    **{name: partial(Fitter, fit) for name, fit in FITTERS.items()},
    "model": ModelLearning,
    "q": QLearning,
}
