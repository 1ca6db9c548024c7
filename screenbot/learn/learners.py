"""The learning algorithms, by the names that `--learner` takes."""

from collections.abc import Callable
from functools import partial

from screenbot.learn.algorithm import Algorithm, AlgorithmContext, FitInputs, Fitter
from screenbot.learn.evolution.algorithm import Evolution
from screenbot.learn.evolution.cma import CmaOptimizer, PacedOptimizer
from screenbot.learn.evolution.ga import GaOptimizer
from screenbot.learn.evolution.key_ga import KeysOptimizer
from screenbot.learn.evolution.neat import NeatOptimizer
from screenbot.learn.evolution.optimizer import Optimizer, OptimizerConfig
from screenbot.learn.imitation import imitate
from screenbot.learn.model.algorithm import ModelLearning
from screenbot.learn.physics.fit import fit_physics
from screenbot.learn.rl.algorithm import QLearning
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
