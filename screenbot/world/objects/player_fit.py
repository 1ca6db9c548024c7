"""Finds out which kind of object is the player: the one whose course the buttons best predict."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from screenbot.spec.objects import Look, ObjectKind
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import ALIKE, distances, vectors_of
from screenbot.world.objects.kinds import median_look, usual_look
from screenbot.world.objects.watching import Path, Track, Watched

_SPAN = 4
"""A change of velocity is measured between the so many steps before a moment and those after it."""
_LEAST_STEPS = 100
_MUZZLE_SIZES = 2.5
_JITTER, _RESTING_CELLS = 0.5, 1
_MOST_LOOKALIKES = 6
_LEAST_GAIN = 0.04
_OUTLIER_PERCENTILE = 97


class Candidate(NamedTuple):
    look: Look
    start: tuple[float, float]
    gain: float
    """How much of its changes of course, or of the shots beside it, the buttons explain."""


def find_player(episodes: Sequence[Watched], kinds: Sequence[ObjectKind], seconds: float) -> Candidate | None:
    tracks = [
        (episode, track) for episode in episodes for track in episode.tracks if len(track.steps) > 3 * _SPAN
    ]
    if not (tracks and kinds and episodes[0].rollout.held.size):
        return None
    paths = [episode.path(track.steps, track.sightings.centroids, seconds) for episode, track in tracks]
    looks = np.array([usual_look(track) for _, track in tracks])
    all_steps = sum(episode.living_steps for episode in episodes)
    roams = np.array([np.ptp(seen.centroids, axis=0).max() > seen.sizes.min() for _, (_, seen, _) in tracks])

    def candidate(is_member: Mask, share_of: Callable[[list[int]], float]) -> Candidate | None:
        members = np.flatnonzero(is_member).tolist()
        steps = sum(len(paths[each].places) for each in members)
        if not _LEAST_STEPS <= steps <= _MOST_LOOKALIKES * all_steps:
            return None
        # There is one player, and it is there for most of the time.
        presence = min(steps / all_steps, all_steps / steps)
        seen = [tracks[each][1] for each in members]
        look = median_look(
            np.vstack([each.sightings.colours for each in seen]),
            np.vstack([each.sightings.sizes for each in seen]),
        )
        earliest = sorted(seen, key=lambda track: track.steps[0])[: len(episodes)]
        x, y = (
            np.median([each.sightings.centroids[0] for each in earliest], axis=0)
            .astype(float)
            .round(1)
            .tolist()
        )
        return Candidate(look, (x, y), share_of(members) * presence**0.5)

    candidates = []
    for is_alike in distances(vectors_of([each.look for each in kinds]), looks) <= ALIKE:
        # What looks like the player and never moves, such as a spare life or a shield, is not steered.
        candidates += [
            candidate(is_alike & roams, lambda members: _explained_share([paths[each] for each in members])),
            candidate(is_alike, lambda members: _shooting_share([tracks[each] for each in members])),
        ]
    return max(
        (each for each in candidates if each and each.gain >= _LEAST_GAIN),
        key=lambda each: each.gain,
        default=None,
    )


def _explained_share(paths: Sequence[Path]) -> float:
    """Return how much better a regression predicts changes of velocity with the buttons than without them."""
    changes, states, buttons = [], [], []
    for places, held, _ in (each for each in paths if len(each.places) > 2 * _SPAN):
        before, after = (
            places[_SPAN:-_SPAN] - places[: -2 * _SPAN],
            places[2 * _SPAN :] - places[_SPAN:-_SPAN],
        )
        speed, later_speed = np.hypot(*before.T), np.hypot(*after.T)
        changes.append(np.column_stack([after - before, later_speed - speed]))
        states.append(np.column_stack([before, speed, np.ones(len(speed))]))
        pressed = np.diff(held.view(np.int8), axis=0, prepend=held[:1]) > 0
        windows = sliding_window_view(np.hstack([held, pressed]), 2 * _SPAN, axis=0)[: len(speed)]
        buttons.append(windows.reshape(len(speed), -1, 2, _SPAN).mean(axis=3).reshape(len(speed), -1))
    if not changes:
        return 0
    is_seen = ~np.isnan(np.vstack(changes)).any(axis=1)
    targets, known, inputs = (np.vstack(each)[is_seen] for each in (changes, states, buttons))
    # A jumper answers to its button only while it stands.
    is_resting = known[:, 2] < _RESTING_CELLS
    return max(
        _gain(targets, known, inputs), _gain(targets[is_resting], known[is_resting], inputs[is_resting])
    )


def _gain(targets: Floats, known: Floats, inputs: Floats) -> float:
    """Return the share of the error in predicting `targets` from `known` that `inputs` take away."""
    if len(targets) < _LEAST_STEPS:
        return 0
    limit = np.percentile(abs(targets), _OUTLIER_PERCENTILE) + 1
    targets = targets.clip(-limit, limit)
    blind, sighted = _residuals(known, targets), _residuals(np.hstack([known, inputs]), targets)
    # Neighbouring steps are nearly one sample, and each input explains a little by chance.
    return float(1 - (sighted / blind).min() - _SPAN * inputs.shape[1] / len(targets))


def _shooting_share(tracks: Sequence[tuple[Watched, Track]]) -> float:
    """Return how well one button predicts that something appears beside them. A ship may turn on the spot."""
    births, buttons = [], []
    for episode, (steps, seen, _) in tracks:
        firsts = episode.births[
            (episode.births[:, 0] > steps[0]) & (episode.births[:, 0] <= steps[-1] + _SPAN)
        ]
        is_soon = (firsts[:, 0] > steps[:, None]) & (firsts[:, 0] <= steps[:, None] + _SPAN)
        gaps = abs(firsts[:, 1:] - seen.places[:, None]).max(axis=2)
        births.append((is_soon & (gaps < _MUZZLE_SIZES * seen.sizes.max(axis=1, keepdims=True))).any(axis=1))
        buttons.append(episode.rollout.held[steps] | episode.rollout.held[np.minimum(steps + 1, steps[-1])])
    targets, inputs = np.concatenate(births).astype(np.float32), np.vstack(buttons).astype(np.float32)
    targets, inputs = targets - targets.mean(), inputs - inputs.mean(axis=0)
    shares = (targets @ inputs).clip(0) ** 2 / (targets @ targets * np.square(inputs).sum(axis=0) + 1)
    return float(shares.max()) - _SPAN**2 / len(targets)


def _residuals(inputs: Floats, targets: Floats) -> Floats:
    """Return each target's mean squared error. One that only jitters by a cell has nothing to explain."""
    weights = np.linalg.lstsq(inputs, targets)[0]
    return np.asarray(np.square(inputs @ weights - targets).mean(axis=0) + _JITTER)
