"""The ways to get a controller, by the names that `--learner` takes."""

from collections.abc import Callable

from screenbot.learn.imitation import imitate
from screenbot.learn.learners.brief import Brief, Study
from screenbot.learn.learners.cma import CmaLearner
from screenbot.learn.learners.ga import GaLearner
from screenbot.learn.learners.keys.ga import KeysLearner
from screenbot.learn.learners.keys.paced import PacedLearner
from screenbot.learn.learners.neat import NeatLearner
from screenbot.learn.learners.physics import fit_physics
from screenbot.spec.genome import Genome
from screenbot.spec.protocols import Learner

LEARNERS: dict[str, Callable[[Brief], Learner]] = {
    "cma": CmaLearner,
    "ga": GaLearner,
    "keys": KeysLearner,
    "neat": NeatLearner,
    "paced": PacedLearner,
}
FITTERS: dict[str, Callable[[Study], Genome]] = {"imitate": imitate, "physics": fit_physics}
"""These make one genome in one go."""
