"""From lessons to a network that plays like their teacher."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from screenbot.learn.imitation.classifier import fit_network, with_aim
from screenbot.learn.imitation.demonstrations import Demonstration, Flags, LaggedFeature, balancing_weights
from screenbot.policies.network import evaluate
from screenbot.spec.calibration import Calibration
from screenbot.spec.network import Input, NetworkSpec
from screenbot.spec.training import ImitateSettings

_MOMENT_SECONDS = 0.1
_MOST_LOOKS = 20_000
# Balanced in full, a clone presses far more often than its teacher does.
_BALANCE = 0.75


@dataclass(frozen=True)
class Clone:
    network: NetworkSpec
    features: Sequence[LaggedFeature]
    reaction: float

    def sensors(self, inputs: Sequence[Input]) -> tuple[Input, ...]:
        return tuple(inputs[column].model_copy(update={"ago": ago}) for column, ago in self.features)

    def foretell(self, lesson: Demonstration) -> Flags:
        """What it would have held in the teacher's place."""
        outputs = np.array([evaluate(self.network, row) for row in lesson.recalled(self.features).tolist()])
        outputs = outputs[:, : lesson.held.shape[1]]
        if self.network.decoding == "strongest":
            outputs[outputs < outputs.max(axis=1, keepdims=True, initial=0)] = 0
        return outputs > 0


def choose_features(
    calibration: Calibration, inputs: Sequence[Input], reaction: float
) -> list[LaggedFeature]:
    """The world as the teacher was answering it, and a moment before. The player itself only as it is now.

    People know where they are without waiting to see it. And given its own past, a network learns only to
    keep doing what it does, which foretells keys well and plays badly: the copycat problem.
    """
    own = _moved_by_player(calibration)
    world = [column for column, each in enumerate(inputs) if each.value not in own]
    now = [LaggedFeature(column, reaction if column in world else 0) for column in range(len(inputs))]
    return now + [LaggedFeature(column, round(reaction + _MOMENT_SECONDS, 3)) for column in world]


def _moved_by_player(calibration: Calibration) -> set[str]:
    """The values of the player's sensor, and all that are worked out from the value that the keys move."""
    moved = {calibration.player} if calibration.player else set()
    for name, sensor in calibration.sensors.items():
        if moved.intersection(sensor.needs):
            moved.update(f"{name}.{field}" for field in sensor.fields)
    players_sensor = (calibration.player or "").partition(".")[0]
    return moved | {value for value in calibration.value_names if value.startswith(f"{players_sensor}.")}


def fit_clone(
    lessons: Sequence[Demonstration],
    calibration: Calibration,
    inputs: Sequence[Input],
    settings: ImitateSettings,
    seed: int,
) -> Clone:
    reaction = settings.reaction_seconds
    if reaction is None:
        reaction = fit_reaction(lessons, calibration.timing.decide_seconds)
    features = choose_features(calibration, inputs, reaction)
    # Neighbouring looks are nearly the same, so thinning a long recording loses little.
    kept = np.s_[:: 1 + sum(map(len, lessons)) // _MOST_LOOKS]
    seen = np.vstack([lesson.recalled(features) for lesson in lessons])[kept]
    held = np.vstack([lesson.held for lesson in lessons])[kept]
    network = fit_network(seen, held, balancing_weights(held, _BALANCE), settings.hidden, seed)
    if lessons[0].aim.shape[1]:
        network = with_aim(
            network, seen, np.vstack([each.aim for each in lessons])[kept], settings.hidden, seed
        )
    return Clone(network, features, reaction)


_LONGEST_SECONDS = 0.5
_MOST_DELAYS = 16
_STRETCH_LOOKS = 150
_FOLDS = 3
_AS_GOOD = 1.01


def fit_reaction(lessons: Sequence[Demonstration], decide_seconds: float) -> float:
    """The shortest delay after which a look foretells the keys about as well as after any.

    One look is used at a time. Two would show the player's own movement, and so give the keys away.
    """
    delays = np.arange(0, _LONGEST_SECONDS, max(decide_seconds, _LONGEST_SECONDS / _MOST_DELAYS))
    held = np.vstack([lesson.held for lesson in lessons])
    weights = balancing_weights(held)
    targets = np.hstack([held, np.vstack([lesson.aim for lesson in lessons])])
    # Neighbouring looks are nearly the same, so whole stretches are left out.
    folds = np.arange(len(held)) // min(_STRETCH_LOOKS, len(held) // _FOLDS) % _FOLDS
    errors = np.zeros(len(delays))
    for index, delay in enumerate(delays):
        features = [LaggedFeature(column, delay) for column in range(lessons[0].seen.shape[1])]
        seen = np.vstack([lesson.recalled(features) for lesson in lessons])
        for fold in range(_FOLDS):
            out = folds == fold
            tree = DecisionTreeRegressor(max_leaf_nodes=24, min_samples_leaf=10, random_state=0)
            tree.fit(seen[~out], targets[~out], sample_weight=weights[~out])
            foretold = tree.predict(seen[out]).reshape(targets[out].shape)
            errors[index] += weights[out] @ np.square(foretold - targets[out]).sum(axis=1)
    return round(float(delays[np.argmax(errors <= _AS_GOOD * errors.min())]), 3)
