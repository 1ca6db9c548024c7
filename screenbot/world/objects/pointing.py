"""Finds a player that follows the pointer.

To a planner that is a player with four more buttons, each of which moves the pointer at a steady speed.
"""

from collections.abc import Sequence

import numpy as np

from screenbot.spec.objects import POINTER_MOVES, AxisSpec, ObjectKind, Pointing
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import ALIKE, distances, vectors_of
from screenbot.world.objects.kinds import median_look, usual_look
from screenbot.world.objects.player_fit import Candidate
from screenbot.world.objects.watching import Watched

# By this time after a move of the pointer, what follows it is well on its way.
_FOLLOWING_SECONDS = 0.2
_LEAST_SIGHTINGS = 100
_LEAST_EXPLAINED_SHARE = 0.4
_CROSSING_STEPS = 35
_LEAST_LAG_SHARE, _LEAST_LAGS = 0.03, 20
_DELAY = 0.7


def find_follower(episodes: Sequence[Watched], kinds: Sequence[ObjectKind], step: int) -> Candidate | None:
    """Return the kind whose place the pointer best predicts. `step` is the game pixels to a cell."""
    resting = [_earlier_pointers(each, step) for each in episodes]
    if all(np.isnan(each).all() for each in resting):
        return None
    pairs = zip(resting, episodes, strict=True)
    tracks = [(pointers[track.steps], track) for pointers, episode in pairs for track in episode.tracks]
    if not (tracks and kinds):
        return None
    looks, candidates = np.array([usual_look(track) for _, track in tracks]), []
    for is_member in distances(vectors_of([each.look for each in kinds]), looks) <= ALIKE / 2:
        if not (members := [tracks[each] for each in np.flatnonzero(is_member).tolist()]):
            continue
        pointers, seen = np.vstack([each for each, _ in members]), [track.sightings for _, track in members]
        places = np.vstack([each.centroids for each in seen])
        presence = len(places) / sum(len(each.sights) for each in episodes)
        gain = max(_line(pointers[:, axis], places[:, axis])[2] for axis in (0, 1))
        if gain >= _LEAST_EXPLAINED_SHARE:
            look = median_look(
                np.vstack([each.colours for each in seen]), np.vstack([each.sizes for each in seen])
            )
            x, y = np.median(places, axis=0).tolist()
            candidates.append(Candidate(look, (x, y), gain * min(presence, 1 / presence)))
    return max(candidates, key=lambda each: each.gain, default=None)


def fit_pointing(episodes: Sequence[Watched], axis: int, step: int, length: int) -> AxisSpec | None:
    """Return the motion along an axis of this `length`, if the pointer steers the player on it."""
    places = np.concatenate([each.player_places[:, axis] for each in episodes])
    scale, offset, share = _line(
        np.concatenate([_earlier_pointers(each, step)[:, axis] for each in episodes]), places
    )
    if share < _LEAST_EXPLAINED_SHARE:
        return None
    goals = scale * np.concatenate([each.rollout.pointers[:, axis] for each in episodes]) / step + offset
    lags, moves = goals[:-2] - places[1:-1], np.diff(places)[1:]
    is_behind = (abs(lags) > _LEAST_LAG_SHARE * length) & (goals[:-2] == goals[1:-1]) & ~np.isnan(moves)
    shares = moves[is_behind] / lags[is_behind]
    # One that is never seen to catch up is where the pointer is at once, but for walls.
    is_gradual = len(shares) >= _LEAST_LAGS and np.median(shares) > _LEAST_LAG_SHARE
    attraction = min(float(np.median(shares)), 1) if is_gradual else 1
    speed, (low, high) = length / _CROSSING_STEPS, np.nanpercentile(places, (0.5, 99.5)).tolist()
    backward, forward = POINTER_MOVES[axis]
    return AxisSpec(
        low=low,
        high=high,
        inertia=1 - attraction,
        pushes={backward: -speed * attraction, forward: speed * attraction},
        delay=_DELAY,
        pointing=Pointing(scale=scale, offset=offset, speed=speed),
    )


def _earlier_pointers(episode: Watched, step: int) -> Floats:
    """Return for each step where the pointer has come to rest, in cells, or NaN if it has just moved."""
    times, pointers = episode.rollout.times, episode.rollout.pointers / step
    earlier = pointers[np.searchsorted(times, times - _FOLLOWING_SECONDS)]
    return np.where((earlier == pointers).all(axis=1, keepdims=True), pointers, np.nan).astype(np.float32)


def _line(pointers: Floats, places: Floats) -> tuple[float, float, float]:
    """Return the scale and the offset from the pointer to the place, and the share that this explains."""
    is_known = ~np.isnan(pointers + places)
    pointers, places = pointers[is_known], places[is_known]
    if len(places) < _LEAST_SIGHTINGS or min(pointers.std(), places.std()) < 1:
        return 1, 0, 0
    # At a wall it stops following, so the line is fitted between the ends of its range.
    margin = np.ptp(places) / 20
    is_free = (places > places.min() + margin) & (places < places.max() - margin)
    if np.count_nonzero(is_free) < _LEAST_SIGHTINGS / 2 or pointers[is_free].std() < 1:
        return 1, 0, 0
    scale, offset = np.polyfit(pointers[is_free], places[is_free], 1).tolist()
    return scale, offset, max(float(np.corrcoef(pointers, places)[0, 1]), 0) ** 2 * (scale > _LEAST_LAG_SHARE)
