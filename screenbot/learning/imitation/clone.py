"""Behavioural cloning: estimate a teacher's reaction time, choose lagged features and fit a network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from screenbot.learning.imitation.classifier import fit_network, with_aim
from screenbot.learning.imitation.demonstrations import Demonstration, Flags, LaggedFeature, balancing_weights
from screenbot.policies.network import evaluate
from screenbot.spec.calibration import Calibration
from screenbot.spec.network import Input, NetworkSpec
from screenbot.spec.training import ImitateSettings

_SECOND_LAG_SECONDS = 0.1
_MOST_SAMPLES = 20_000
# With fully balanced classes, a clone presses far more often than its teacher does.
_BALANCE = 0.75
_LONGEST_REACTION_SECONDS = 0.5
_MOST_DELAYS = 16
_BLOCK_SAMPLES = 150
_FOLDS = 3
_ERROR_TOLERANCE = 1.01


@dataclass(frozen=True)
class Clone:
    network: NetworkSpec
    features: Sequence[LaggedFeature]
    reaction: float

    def sensors(self, inputs: Sequence[Input]) -> tuple[Input, ...]:
        return tuple(inputs[column].model_copy(update={"ago": ago}) for column, ago in self.features)

    def predict(self, demo: Demonstration) -> Flags:
        """Return the buttons that the clone would have held at each step of a demonstration."""
        outputs = np.array([evaluate(self.network, row) for row in demo.lagged(self.features).tolist()])
        outputs = outputs[:, : demo.held.shape[1]]
        if self.network.decoding == "strongest":
            outputs[outputs < outputs.max(axis=1, keepdims=True, initial=0)] = 0
        return outputs > 0


def choose_features(
    calibration: Calibration, inputs: Sequence[Input], reaction: float
) -> list[LaggedFeature]:
    """Return the world's values at two lags from the reaction time on, and the player's own with no lag.

    People know where they are without waiting to see it. Given its own past, a network learns only to
    keep doing what it does, which predicts keys well and plays badly. This is the copycat problem.
    """
    own = _moved_by_player(calibration)
    world = [column for column, each in enumerate(inputs) if each.value not in own]
    now = [LaggedFeature(column, reaction if column in world else 0) for column in range(len(inputs))]
    return now + [LaggedFeature(column, round(reaction + _SECOND_LAG_SECONDS, 3)) for column in world]


def _moved_by_player(calibration: Calibration) -> set[str]:
    """Return the values of the player's sensor, and all that derive from the value that the keys move."""
    moved = {calibration.player} if calibration.player else set()
    for name, sensor in calibration.sensors.items():
        if moved.intersection(sensor.needs):
            moved.update(f"{name}.{field}" for field in sensor.fields)
    players_sensor = (calibration.player or "").partition(".")[0]
    return moved | {value for value in calibration.value_names if value.startswith(f"{players_sensor}.")}


def fit_clone(
    demos: Sequence[Demonstration],
    calibration: Calibration,
    inputs: Sequence[Input],
    settings: ImitateSettings,
    seed: int,
) -> Clone:
    reaction = settings.reaction_seconds
    if reaction is None:
        reaction = fit_reaction(demos, calibration.timing.decide_seconds)
    features = choose_features(calibration, inputs, reaction)
    # Neighbouring frames are nearly the same, so subsampling a long recording loses little.
    kept = np.s_[:: 1 + sum(map(len, demos)) // _MOST_SAMPLES]
    seen = np.vstack([demo.lagged(features) for demo in demos])[kept]
    held = np.vstack([demo.held for demo in demos])[kept]
    network = fit_network(seen, held, balancing_weights(held, _BALANCE), settings.hidden, seed)
    if demos[0].aim.shape[1]:
        network = with_aim(
            network, seen, np.vstack([each.aim for each in demos])[kept], settings.hidden, seed
        )
    return Clone(network, features, reaction)


def fit_reaction(demos: Sequence[Demonstration], decide_seconds: float) -> float:
    """Return the shortest delay at which a frame predicts the actions about as well as at any other.

    One frame is used at a time, since two would show the player's own movement and so reveal the keys.
    """
    delays = np.arange(
        0, _LONGEST_REACTION_SECONDS, max(decide_seconds, _LONGEST_REACTION_SECONDS / _MOST_DELAYS)
    )
    held = np.vstack([demo.held for demo in demos])
    weights = balancing_weights(held)
    targets = np.hstack([held, np.vstack([demo.aim for demo in demos])])
    # Neighbouring frames are nearly the same, so each fold consists of whole blocks.
    folds = np.arange(len(held)) // min(_BLOCK_SAMPLES, len(held) // _FOLDS) % _FOLDS
    errors = np.zeros(len(delays))
    for index, delay in enumerate(delays):
        features = [LaggedFeature(column, delay) for column in range(demos[0].seen.shape[1])]
        seen = np.vstack([demo.lagged(features) for demo in demos])
        for fold in range(_FOLDS):
            out = folds == fold
            tree = DecisionTreeRegressor(max_leaf_nodes=24, min_samples_leaf=10, random_state=0)
            tree.fit(seen[~out], targets[~out], sample_weight=weights[~out])
            predicted = tree.predict(seen[out]).reshape(targets[out].shape)
            errors[index] += weights[out] @ np.square(predicted - targets[out]).sum(axis=1)
    return round(float(delays[np.argmax(errors <= _ERROR_TOLERANCE * errors.min())]), 3)
