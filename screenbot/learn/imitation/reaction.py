"""How long a teacher takes to answer what it sees."""

from collections.abc import Sequence

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from screenbot.learn.imitation.lessons import Glance, Lesson, balancing_weights

_LONGEST_SECONDS = 0.5
_MOST_DELAYS = 16
_STRETCH_LOOKS = 150
_FOLDS = 3
_AS_GOOD = 1.01


def fit_reaction(lessons: Sequence[Lesson], decide_seconds: float) -> float:
    """The shortest delay after which a look foretells the keys about as well as after any.

    One look is used at a time. Two would show the player's own movement, and so give the keys away.
    """
    delays = np.arange(0, _LONGEST_SECONDS, max(decide_seconds, _LONGEST_SECONDS / _MOST_DELAYS))
    held = np.vstack([lesson.held for lesson in lessons])
    weights = balancing_weights(held)
    # Neighbouring looks are nearly the same, so whole stretches are left out.
    folds = np.arange(len(held)) // min(_STRETCH_LOOKS, len(held) // _FOLDS) % _FOLDS
    errors = np.zeros(len(delays))
    for index, delay in enumerate(delays):
        glances = [Glance(column, delay) for column in range(lessons[0].seen.shape[1])]
        seen = np.vstack([lesson.recalled(glances) for lesson in lessons])
        for fold in range(_FOLDS):
            out = folds == fold
            tree = DecisionTreeRegressor(max_leaf_nodes=24, min_samples_leaf=10, random_state=0)
            tree.fit(seen[~out], held[~out], sample_weight=weights[~out])
            foretold = tree.predict(seen[out]).reshape(held[out].shape)
            errors[index] += weights[out] @ np.square(foretold - held[out]).sum(axis=1)
    return round(float(delays[np.argmax(errors <= _AS_GOOD * errors.min())]), 3)
