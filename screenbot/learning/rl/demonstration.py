"""What a person's play gives the learner `q`: steps for its replay buffer, and rules that imitate them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from screenbot.policies.q_network import INPUT_LEVELS
from screenbot.policies.q_policy import QPolicy
from screenbot.policies.scene_features import Symmetry, feature_places, feature_symmetry
from screenbot.spec.arrays import Array
from screenbot.spec.calibration import Calibration
from screenbot.spec.protocols import Action, Observation
from screenbot.spec.q_policy import QPolicySpec, Rule
from screenbot.spec.rollout import Rollout
from screenbot.spec.scene import SceneSpec
from screenbot.spec.trajectory import Trajectory, TrajectoryBuilder

# Given its own motion, a clone may learn only to go on as it does. That is the copycat problem.
_OWN_MOTION = {"velocity", "last_velocity", "drift", "heading", "rest"}
_OWN_MOTION |= {"relative_velocity", "slow_relative_velocity"}
# With fully balanced classes, a clone presses far more often than its teacher does.
_BALANCE = 0.5
_TOLERANCE = 1e-3
_NEVER = -1000


def shown_trajectory(rollout: Rollout, spec: QPolicySpec, calibration: Calibration) -> Trajectory:
    """Return the steps that a policy would have stored, had it chosen as the person did."""
    policy = QPolicy(spec, calibration)
    builder = TrajectoryBuilder(policy)
    seconds = spec.decide_seconds or calibration.timing.decide_seconds
    steps = np.unique(np.floor(rollout.times / seconds + 0.25), return_index=True)[1]
    # A short tap may lie between two decisions.
    held, rewards = np.logical_or.reduceat(rollout.held, steps), np.add.reduceat(rollout.rewards, steps)
    for step, is_held, reward in zip(steps, held, rewards.tolist(), strict=True):
        buttons = frozenset(name for name, down in zip(calibration.actions, is_held, strict=True) if down)
        x, y = rollout.pointers[step].tolist()
        observation = Observation(float(rollout.times[step]), {}, {"game": rollout.pictures[step]})
        policy.follow(observation, Action(buttons, None if math.isnan(x) else (x, y)))
        builder.add(reward)
    return builder.build(rollout.terminated)


def cloned_rules(
    shown: Sequence[Trajectory], scene: SceneSpec, symmetries: Mapping[Symmetry, NDArray[np.intp]]
) -> list[Rule]:
    """Return linear rules that predict the person's choices: without the player's own motion, and with it."""
    seen = (
        np.vstack([each.inputs[:, : scene.feature_count] for each in shown]).astype(np.float32) / INPUT_LEVELS
    )
    chosen = np.concatenate([each.choices for each in shown])
    if len(np.unique(chosen)) < 2:
        return []
    orders = (feature_symmetry(scene, symmetry) for symmetry in symmetries)
    seen = np.vstack([seen[:, order] * signs for order, signs in orders])
    chosen = np.concatenate([becomes[chosen] for becomes in symmetries.values()])
    is_outer = np.concatenate(
        [np.full(places.size, name not in _OWN_MOTION) for name, _, places in feature_places(scene)]
    )
    count = len(next(iter(symmetries.values())))
    return [Rule(clone=_weights(each, chosen, count)) for each in (seen * is_outer, seen)]


def _weights(seen: NDArray[np.floating], chosen: NDArray[np.intp], count: int) -> Array:
    from sklearn.linear_model import LogisticRegression  # scikit-learn is slow to import.

    shares = np.bincount(chosen)[chosen] / len(chosen)
    model = LogisticRegression(tol=_TOLERANCE, max_iter=1000).fit(seen, chosen, shares**-_BALANCE)
    weights = np.zeros((seen.shape[1] + 1, count), np.float32)
    weights[-1] = _NEVER
    # Of two classes, only the second has a score, which is over that of the first.
    weights[:, model.classes_] = 0
    weights[:, model.classes_[-len(model.coef_) :]] = np.vstack([model.coef_.T, model.intercept_])
    return Array.of(weights, "float16")
