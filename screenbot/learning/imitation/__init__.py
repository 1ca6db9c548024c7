"""Learn a policy from recorded play."""

from screenbot.learning.algorithm import FitInputs
from screenbot.spec.genome import Genome


def imitate(inputs: FitInputs) -> Genome:
    from screenbot.learning.imitation.fit import fit_imitation  # scikit-learn is slow to import.

    return fit_imitation(inputs)
