"""Finds the player in play that cannot be repeated: the object whose motion the buttons best predict."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screenbot.learning.rl.scene_player import KeyEffect, differs
from screenbot.spec.images import Pixels
from screenbot.spec.scene import SceneSpec
from screenbot.vision.palette import Floats
from screenbot.vision.player import window
from screenbot.vision.scene import SceneReader

Steps = Sequence[tuple[Pixels, frozenset[str]]]
"""The pictures of one episode, each with the buttons that were then held."""

_LAGS = 8
_LEAST_SIGHTINGS = 60
_FOLDS = 4
_RIDGE = 1
_LEAST_EXPLAINED_SHARE = 0.2
_MOST_EFFECTS = 24


class _Sighting(NamedTuple):
    episode: int
    step: int
    place: Floats
    size: Floats
    velocity: Floats


def steering_effects(
    episodes: Sequence[Steps], scene: SceneSpec, buttons: Sequence[str], press_steps: int
) -> list[KeyEffect]:
    """Return what some presses did to the steered object. The picture before each stands for no press."""
    terms = [_input_terms([held for _, held in steps], buttons) for steps in episodes]
    groups = [each for each in _sightings(episodes, scene) if len(each) >= _LEAST_SIGHTINGS]
    shares = [_explained_share(group, terms) for group in groups]
    if max(shares, default=0) < _LEAST_EXPLAINED_SHARE:
        return []
    seen = {(each.episode, each.step): each for each in groups[int(np.argmax(shares))]}
    effects = []
    for (episode, step), after in seen.items():
        steps, pressed_at = episodes[episode], step - press_steps
        if pressed_at < 1 or not (pressed := (steps[pressed_at][1] - steps[pressed_at - 1][1]) & {*buttons}):
            continue
        pair = steps[pressed_at][0], steps[step][0]
        near = np.zeros(pair[0].shape[:2], np.bool_)
        for each in filter(None, (seen.get((episode, pressed_at)), after)):
            near[window(each.place, (each.size / 2 + 1).astype(np.float32))] = True
        if (cells := differs(*pair) & near).any():
            pictures = [picture for picture, _ in steps[: step + 1]]
            effects.append(KeyEffect(min(pressed), pictures, pair, pair, cells))
    return effects[:: 1 + len(effects) // _MOST_EFFECTS]


def _sightings(episodes: Sequence[Steps], scene: SceneSpec) -> list[list[_Sighting]]:
    """Group the objects that were followed by their kind, and also by their kind and rough size."""
    reader, groups = SceneReader(scene), defaultdict[tuple[int, ...], list[_Sighting]](list)
    for episode, steps in enumerate(episodes):
        reader.reset()
        for step, (picture, _) in enumerate(steps):
            objects = reader.read(picture).objects
            for row in np.flatnonzero(objects.ages):
                kind, size = int(objects.kinds[row]), objects.sizes[row]
                sighting = _Sighting(episode, step, objects.places[row], size, objects.velocities[row])
                # Two overlapping ranges of size, so that a sprite which turns stays within one of them.
                octave = math.floor(math.log2(size.prod()))
                for key in ((kind,), (kind, octave), (kind, octave + 1)):
                    groups[key].append(sighting)
    return list(groups.values())


def _input_terms(held: Sequence[frozenset[str]], buttons: Sequence[str]) -> Floats:
    """Describe the input before each step: what was held, how long ago it went down, and what did last."""
    is_held = np.array([[button in each for button in buttons] for each in held], np.float32)
    is_pressed = np.diff(is_held, axis=0, prepend=0) > 0
    latest = np.zeros_like(is_held)
    for step in range(1, len(held)):
        latest[step] = is_pressed[step - 1] if is_pressed[step - 1].any() else latest[step - 1]
    earlier = [
        np.pad(each, ((lag, 0), (0, 0)))[: len(held)]
        for each in (is_held, is_pressed)
        for lag in range(1, _LAGS + 1)
    ]
    return np.hstack([*earlier, latest], dtype=np.float32)


def _explained_share(group: Sequence[_Sighting], terms: Sequence[Floats]) -> float:
    """Return how much of a group's motion the input predicts, on stretches that were left out of the fit."""
    inputs = np.array([[*terms[each.episode][each.step], 1] for each in group])
    moves = np.array([each.velocity for each in group])
    moves = np.clip(moves, *np.percentile(moves, (2, 98), axis=0))  # A mismatch looks like a leap.
    moves -= moves.mean(axis=0)
    folds, unexplained = np.arange(len(group)) * _FOLDS // len(group), 0.0
    for fold in range(_FOLDS):
        known, left_out = folds != fold, folds == fold
        covariance = inputs[known].T @ inputs[known] + _RIDGE * np.eye(inputs.shape[1])
        weights = np.linalg.solve(covariance, inputs[known].T @ moves[known])
        unexplained += np.square(inputs[left_out] @ weights - moves[left_out]).sum()
    total = float(np.square(moves).sum())
    return 1 - unexplained / total if total else 0
