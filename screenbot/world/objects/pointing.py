"""Finds a player that follows the pointer, at once or by a share of the way at each step.

To a planner that is a player with four more buttons, each of which moves the pointer at a steady speed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from screenbot.spec.objects import POINTER_MOVES, AxisSpec, ObjectKind, Pointing
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import ALIKE, distances, vectors_of
from screenbot.world.objects.kinds import median_look, usual_look
from screenbot.world.objects.player_fit import Candidate
from screenbot.world.objects.watching import Watched

_ATTRACTIONS = np.geomspace(1, 0.02, 16)
# A leap of the pointer may show a step or two late, so the steps after one are left out.
_LEAP_SHARE, _LEAP_STEPS = 0.1, 2
_LEAST_SIGHTINGS, _LEAST_PRESENCE = 100, 0.25
# Shots that fly toward the pointer follow it too, but less closely.
_LEAST_EXPLAINED_SHARE = 0.7
_LEAST_SCALE = 0.03
_CROSSING_STEPS = 35
_DELAY = 0.7


class _Following(NamedTuple):
    """A place is `scale * trail + offset`, where the trail closes a share of its gap to the pointer."""

    explained_share: float
    attraction: float = 1
    scale: float = 1
    offset: float = 0


def find_follower(episodes: Sequence[Watched], kinds: Sequence[ObjectKind], step: int) -> Candidate | None:
    """Return the kind whose place the pointer best predicts. `step` is the game pixels to a cell."""
    if all(np.isnan(each.rollout.pointers).all() for each in episodes):
        return None
    trails = [_trails(each, step) for each in episodes]
    pairs = zip(trails, episodes, strict=True)
    tracks = [(own[track.steps], track) for own, episode in pairs for track in episode.tracks]
    if not (tracks and kinds):
        return None
    looks, candidates = np.array([usual_look(track) for _, track in tracks]), []
    middles = np.array([np.median(track.sightings.centroids, axis=0) for _, track in tracks])
    for is_alike in distances(vectors_of([each.look for each in kinds]), looks) <= ALIKE / 2:
        if not is_alike.any():
            continue
        # An opponent's paddle looks like the player's, but keeps to the other side.
        is_low = middles < (middles[is_alike].min(axis=0) + middles[is_alike].max(axis=0)) / 2
        for is_member in (is_alike, *(is_alike & is_low.T), *(is_alike & ~is_low.T)):
            if not (members := [tracks[each] for each in np.flatnonzero(is_member).tolist()]):
                continue
            own, seen = np.vstack([each for each, _ in members]), [track.sightings for _, track in members]
            places = np.vstack([each.centroids for each in seen])
            presence = len(places) / sum(len(each.sights) for each in episodes)
            gain = max(_following(own[:, axis], places[:, axis]).explained_share for axis in (0, 1))
            if gain >= _LEAST_EXPLAINED_SHARE and presence >= _LEAST_PRESENCE:
                look = median_look(
                    np.vstack([each.colours for each in seen]), np.vstack([each.sizes for each in seen])
                )
                x, y = np.median(places, axis=0).tolist()
                candidates.append(Candidate(look, (x, y), gain * min(presence, 1 / presence)))
    return max(candidates, key=lambda each: each.gain, default=None)


def fit_pointing(episodes: Sequence[Watched], axis: int, step: int, length: int) -> AxisSpec | None:
    """Return the motion along an axis of this `length`, if the pointer steers the player on it."""
    places = np.concatenate([each.player_places[:, axis] for each in episodes])
    found = _following(np.vstack([_trails(each, step)[:, axis] for each in episodes]), places)
    if found.explained_share < _LEAST_EXPLAINED_SHARE:
        return None
    speed, (low, high) = length / _CROSSING_STEPS, np.nanpercentile(places, (0.5, 99.5)).tolist()
    backward, forward = POINTER_MOVES[axis]
    return AxisSpec(
        low=low,
        high=high,
        inertia=1 - found.attraction,
        pushes={backward: -speed * found.attraction, forward: speed * found.attraction},
        delay=_DELAY,
        pointing=Pointing(scale=found.scale, offset=found.offset, speed=speed),
    )


def _trails(episode: Watched, step: int) -> Floats:
    """Return where a follower would be, by step, axis and attraction. That is NaN where it is unsure."""
    pointers = episode.rollout.pointers / step
    trails = np.full((len(pointers), 2, len(_ATTRACTIONS)), np.nan, np.float32)
    if not len(moved := np.flatnonzero(~np.isnan(pointers[:, 0]))):
        return trails
    first = pointers[moved[0]]
    for number, attraction in enumerate(_ATTRACTIONS):
        trails[moved, :, number] = first + lfilter(
            [0, attraction], [1, attraction - 1], pointers[moved] - first, axis=0
        )
    earlier = trails[np.maximum(np.arange(len(trails)) - _LEAP_STEPS, 0)]
    longest_move = _LEAP_SHARE * _LEAP_STEPS * max(episode.rollout.pictures.shape[:2])
    return np.where(abs(trails - earlier) <= longest_move, trails, np.nan).astype(np.float32)


def _following(trails: Floats, places: Floats) -> _Following:
    """Take the trails along one axis, and return the one that best predicts some places."""
    pairs = zip(trails.T, _ATTRACTIONS.tolist(), strict=True)
    return max(_line(trail, places, attraction) for trail, attraction in pairs)


def _line(trail: Floats, places: Floats, attraction: float) -> _Following:
    is_known = ~np.isnan(trail + places)
    trail, places = trail[is_known], places[is_known]
    if len(places) < _LEAST_SIGHTINGS or min(trail.std(), places.std()) < 1:
        return _Following(0)
    # At a wall it stops following, so the line is fitted between the ends of its range.
    margin = np.ptp(places) / 20
    is_free = (places > places.min() + margin) & (places < places.max() - margin)
    if np.count_nonzero(is_free) < _LEAST_SIGHTINGS / 2 or trail[is_free].std() < 1:
        return _Following(0)
    scale, offset = np.polyfit(trail[is_free], places[is_free], 1).tolist()
    share = max(float(np.corrcoef(trail, places)[0, 1]), 0) ** 2 * (scale > _LEAST_SCALE)
    return _Following(share, attraction, scale, offset)
