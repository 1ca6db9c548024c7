"""Fitting the model of how the player moves, from which a rule plans."""

from collections.abc import Sequence

import numpy as np

from screenbot.policies.motion import EARLIER_CHOICES, MOVES, choice_of, choice_terms, set_place_terms
from screenbot.spec.arrays import Array
from screenbot.spec.scene import MOTION_STATE_TERMS, MotionSpec, SceneSpec
from screenbot.vision.palette import Floats
from screenbot.vision.scene import Scene

Step = tuple[Scene, frozenset[str]]
"""What was seen, and the buttons that were then held."""

_RIDGE = 1
_LEAST_HELD_STEPS = 20
_REPEATING_FACTOR = 1.3
_REWEIGHTINGS = 5
_LEAST_STEPS = 100
_OUTLIER_FACTOR = 4
_LEAST_RESTING_SHARE = 0.025


def fit_motion(
    episodes: Sequence[Sequence[Step]], buttons: Sequence[str], spec: SceneSpec, dying_steps: int
) -> MotionSpec | None:
    """Return the model for these buttons, or None if the player was seen too little.

    A lost game may go on for `dying_steps`, with a player that no longer answers to the keys.
    """
    choices = ((), *((button,) for button in buttons))
    seen = [scene.origin for episode in episodes for scene, _ in episode if scene.has_player]
    if len(seen) < _LEAST_STEPS:
        return None
    low, high = _range(np.array(seen), spec)
    inputs, targets = [], []
    for whole in episodes:
        episode = whole[: max(len(whole) // 2, len(whole) - dying_steps)]
        if not len(steps := np.arange(EARLIER_CHOICES, len(episode) - 1)):
            continue
        terms = choice_terms(np.array([choice_of(held, choices) for _, held in episode[:-1]]), len(choices))
        places, moves = np.array([(scene.origin, scene.velocity) for scene, _ in episode]).swapaxes(0, 1)
        state = np.empty((MOTION_STATE_TERMS, len(steps), 2), np.float32)
        state[:MOVES] = moves[steps - np.arange(MOVES)[:, None]]
        set_place_terms(state, places[steps], low, high)
        has_player = np.array([scene.has_player for scene, _ in episode])
        is_seen = has_player[steps + 1 - np.arange(MOVES + 2)[:, None]].all(axis=0)
        inputs += list(np.einsum("nc,sna->nacs", terms, state)[is_seen])
        targets += list(moves[steps + 1][is_seen])
    if len(inputs) < _LEAST_STEPS:
        return None
    weights = [_robust_fit(np.array(inputs)[:, axis], np.array(targets)[:, axis]) for axis in (0, 1)]
    errors = np.einsum("nacs,acs->na", inputs, weights) - targets
    is_held = np.array(inputs)[:, 0, 1 - len(choices) :, -1].any(axis=1)
    spreads = [abs(errors[part]).max(axis=1).mean() if part.any() else 0 for part in (is_held, ~is_held)]
    return MotionSpec(
        repeats=bool(is_held.sum() < _LEAST_HELD_STEPS or spreads[0] > _REPEATING_FACTOR * spreads[1]),
        choices=choices,
        low=low.tolist(),
        high=high.tolist(),
        weights=Array.of(np.hstack(weights), "float16"),
    )


def _robust_fit(inputs: Floats, targets: Floats) -> Floats:
    """Fit by ridge regression, with less and less weight on deaths, bounces and misreadings."""
    rows, trust = inputs.reshape(len(inputs), -1).astype(np.float64), np.ones(len(inputs))
    for _ in range(_REWEIGHTINGS):
        weighted = rows.T * trust
        weights = np.linalg.solve(weighted @ rows + _RIDGE * np.eye(len(weighted)), weighted @ targets)
        errors = abs(rows @ weights - targets)
        trust = 1 / (1 + np.square(errors / max(_OUTLIER_FACTOR * float(np.median(errors)), 1)))
    return np.asarray(weights.reshape(inputs.shape[1:]))


def _range(places: Floats, spec: SceneSpec) -> Floats:
    """Return the corners of the player's range. Where it never rested at an end, that is the play's edge."""
    ends = np.percentile(places, (0.5, 99.5), axis=0)
    is_wall = (abs(places[:, None] - ends) <= 1).mean(axis=0) >= _LEAST_RESTING_SHARE
    corner, size = np.reshape(spec.active, (2, 2))
    half = np.array(spec.player.size if spec.player else (0, 0)) / 2
    edges = [np.minimum(corner + half, ends[0]), np.maximum(corner + size - half, ends[1])]
    return np.where(is_wall, ends, edges).astype(np.float32)
