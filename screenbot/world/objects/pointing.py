"""Finds a player that follows the pointer, at once or by a share of the way at each step.

It may do so only while the button is held, as in a game that was made for touch.

To a planner that is a player with more buttons, each of which moves the pointer at a steady speed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screenbot.spec.objects import POINTER_MOVES, AxisSpec, ObjectKind, Pointing
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import ALIKE, distances, vectors_of
from screenbot.world.objects.kinds import median_look, usual_look
from screenbot.world.objects.player_fit import Candidate
from screenbot.world.objects.watching import Watched

# Each way of following is an attraction, and whether that needs the button.
_ATTRACTIONS = np.tile(np.geomspace(1, 0.02, 16, dtype=np.float32), 2)
_NEEDS_BUTTON = np.repeat([False, True], 16)
# A leap of the pointer may show a step or two late, so the steps after one are left out.
_LEAP_SHARE, _LEAP_STEPS = 0.1, 2
_LEAST_SIGHTINGS, _LEAST_PRESENCE = 100, 0.25
# Shots that fly toward the pointer follow it too, but less closely.
_LEAST_EXPLAINED_SHARE = 0.7
_LEAST_SCALE = 0.03
_CROSSING_STEPS = 35
_DELAY = 0.7


class Mouse(NamedTuple):
    step: int
    """The game pixels to a cell."""
    button: int | None
    """The number of the action that presses it."""


class _Following(NamedTuple):
    """A place is `scale * trail + offset`, where the trail closes a share of its gap to the pointer."""

    explained_share: float
    way: int = 0
    scale: float = 1
    offset: float = 0


def find_follower(episodes: Sequence[Watched], kinds: Sequence[ObjectKind], mouse: Mouse) -> Candidate | None:
    """Return the kind whose place the pointer best predicts."""
    if all(np.isnan(each.rollout.pointers).all() for each in episodes):
        return None
    trails = [_trails(each, mouse) for each in episodes]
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


def fit_pointing(episodes: Sequence[Watched], axis: int, mouse: Mouse, length: int) -> AxisSpec | None:
    """Return the motion along an axis of this `length`, if the pointer steers the player on it."""
    places = np.concatenate([each.player_places[:, axis] for each in episodes])
    found = _following(np.vstack([_trails(each, mouse)[:, axis] for each in episodes]), places)
    if found.explained_share < _LEAST_EXPLAINED_SHARE:
        return None
    speed, (low, high) = length / _CROSSING_STEPS, np.nanpercentile(places, (0.5, 99.5)).tolist()
    attraction, needs_button = float(_ATTRACTIONS[found.way]), bool(_NEEDS_BUTTON[found.way])
    return AxisSpec(
        low=low,
        high=high,
        inertia=1 - attraction,
        pushes={name: move * speed * attraction for name, move in POINTER_MOVES[axis].items()},
        delay=_DELAY,
        pointing=Pointing(scale=found.scale, offset=found.offset, speed=speed, needs_button=needs_button),
    )


def _trails(episode: Watched, mouse: Mouse) -> Floats:
    """Return where a follower would be, by step, axis and way of following, or NaN where that is unsure."""
    pointers, held = episode.rollout.pointers / mouse.step, episode.rollout.held
    trails = np.full((len(pointers), 2, len(_ATTRACTIONS)), np.nan, np.float32)
    if not len(moved := np.flatnonzero(~np.isnan(pointers[:, 0]))):
        return trails
    trail, released = pointers[moved[0], :, None], _ATTRACTIONS * ~_NEEDS_BUTTON
    for step in moved.tolist():
        trails[step] = trail
        attractions = _ATTRACTIONS if mouse.button is None or held[step, mouse.button] else released
        trail = trail + attractions * (pointers[step, :, None] - trail)
    earlier = trails[np.maximum(np.arange(len(trails)) - _LEAP_STEPS, 0)]
    longest_move = _LEAP_SHARE * _LEAP_STEPS * max(episode.rollout.pictures.shape[:2])
    return np.where(abs(trails - earlier) <= longest_move, trails, np.nan).astype(np.float32)


def _following(trails: Floats, places: Floats) -> _Following:
    """Take the trails along one axis, and return the one that best predicts some places."""
    lines = (_line(trail, places, way) for way, trail in enumerate(trails.T))
    return max(lines, key=lambda each: each.explained_share)


def _line(trail: Floats, places: Floats, way: int) -> _Following:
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
    return _Following(share, way, scale, offset)
