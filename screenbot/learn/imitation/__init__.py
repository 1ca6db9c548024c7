"""Learning a controller from what a teacher did."""

from typing import TYPE_CHECKING

from screenbot.spec.genome import Genome

if TYPE_CHECKING:
    from screenbot.learn.learners.brief import Study


def imitate(study: "Study") -> Genome:
    from screenbot.learn.imitation.study import genome_from  # Late, as scikit-learn is slow to import.

    return genome_from(study)
