"""Sorts objects into kinds by their look, and finds how each kind moves."""

from collections.abc import Sequence

import numpy as np

from screenbot.spec.objects import MAX_OBJECT_KINDS, Look, ObjectKind
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import distances, look_vectors, vectors_of
from screenbot.world.objects.tracking import Objects
from screenbot.world.objects.watching import Track, Watched

_RADIUS = 1
_SAMPLES_OF_A_TRACK, _MOST_SAMPLES = 12, 2500
_LEAST_SAMPLES = 6
_MATURE_SIGHTINGS = 6
_LEAST_SPEED = 0.3
_SAME_SPEED_SHARE, _LEAST_AGREEMENT = 0.3, 0.6
_LEAST_BOUNCES, _WALL_TOLERANCE = 2, 5
_NO_WALL = 10_000


def fit_kinds(episodes: Sequence[Watched], known: Sequence[ObjectKind] = ()) -> list[ObjectKind]:
    """Return the `known` kinds, and then one for each cluster of looks that those do not cover."""
    tracks = [
        track for episode in episodes for track in episode.tracks if track.steps[0] < episode.living_steps
    ]
    if not tracks:
        return list(known)
    looks = _new_looks([track.sightings for track in tracks], known)
    if not looks:
        return list(known)
    steps = sum(len(each.sights) for each in episodes)
    vectors = vectors_of([*(each.look for each in known), *looks])
    numbers = [int(distances(usual_look(track)[None], vectors).argmin()) - len(known) for track in tracks]
    return [
        *known,
        *(
            _kind(look, [track for track, own in zip(tracks, numbers, strict=True) if own == number], steps)
            for number, look in enumerate(looks)
        ),
    ]


def usual_look(track: Track) -> Floats:
    seen = track.sightings
    return np.asarray(np.median(look_vectors(seen.colours, seen.sizes), axis=0), np.float32)


def median_look(colours: Floats, sizes: Floats) -> Look:
    red, green, blue = np.median(colours, axis=0).astype(int).tolist()
    width, height = np.median(sizes, axis=0).tolist()
    return Look(colour=(red, green, blue), size=(width, height))


def _new_looks(tracks: Sequence[Objects], known: Sequence[ObjectKind]) -> list[Look]:
    """Take the densest cluster away, again and again."""
    parts = [
        np.hstack([each.colours, each.sizes])[:: 1 + len(each.sizes) // _SAMPLES_OF_A_TRACK]
        for each in tracks
    ]
    samples = np.vstack(parts)
    colours, sizes = np.hsplit(samples[:: 1 + len(samples) // _MOST_SAMPLES], [3])
    vectors = look_vectors(colours, sizes)
    is_near, is_left = distances(vectors, vectors) <= _RADIUS, np.ones(len(vectors), np.bool_)
    if known:
        is_left = distances(vectors, vectors_of([each.look for each in known])).min(axis=1) > _RADIUS
    looks: list[Look] = []
    while len(known) + len(looks) < MAX_OBJECT_KINDS:
        members = is_near[((is_near & is_left).sum(axis=1) * is_left).argmax()] & is_left
        if members.sum() < _LEAST_SAMPLES:
            break
        looks.append(median_look(colours[members], sizes[members]))
        is_left &= ~members
    return looks


def _kind(look: Look, tracks: Sequence[Track], steps: int) -> ObjectKind:
    mature = [each.sightings for each in tracks if len(each.steps) >= _MATURE_SIGHTINGS]
    if not mature:
        return ObjectKind(look=look)
    velocities = np.array([np.median(each.velocities[2:], axis=0) for each in mature])
    usual = np.median(velocities, axis=0)
    is_common = (abs(velocities - usual) <= _SAME_SPEED_SHARE * abs(usual)).mean(axis=0) >= _LEAST_AGREEMENT
    across, down = (
        np.where(is_common & (abs(usual) >= _LEAST_SPEED), usual, 0).astype(float).round(3).tolist()
    )
    moving = sum(np.count_nonzero(abs(each.velocities).max(axis=1) >= _LEAST_SPEED) for each in mature)
    return ObjectKind(
        look=look,
        lifetime=_lifetime(tracks),
        activity=round(moving / steps, 3),
        velocity=(across, down),
        walls=(_walls(mature, 0), _walls(mature, 1)),
    )


def _lifetime(tracks: Sequence[Track]) -> float | None:
    """Return the time of which most stays are a multiple, as one may appear again where it was."""
    lengths = np.array(
        [len(each.steps) for each in tracks if each.is_whole and len(each.steps) >= _MATURE_SIGHTINGS]
    )
    if len(lengths) < _LEAST_SAMPLES:
        return None
    agreements = ((lengths + 1) % lengths[:, None] <= 2).mean(axis=1)
    best = int((agreements - 3 / lengths).argmax())
    return float(lengths[best]) if agreements[best] - 3 / lengths[best] >= _LEAST_AGREEMENT else None


def _walls(tracks: Sequence[Objects], axis: int) -> tuple[float, float] | None:
    """Return the ends of the kind's range, if it turned round several times at one of them."""
    courses = [each.centroids[:, axis] for each in tracks]
    ends = np.percentile(np.concatenate(courses), (0.2, 99.8)).tolist()
    walls = []
    for end, side in zip(ends, (-1, 1), strict=True):
        bounces = 0
        for course in courses:
            before, turn, after = (side * each for each in (course[:-4], course[2:-2], course[4:]))
            is_turn = (turn - np.maximum(before, after) > 1) & (turn > side * end - _WALL_TOLERANCE)
            bounces += int(np.count_nonzero(np.diff(is_turn.view(np.int8), prepend=0) > 0))
        walls.append(round(end, 1) if bounces >= _LEAST_BOUNCES else side * _NO_WALL)
    return None if walls == [-_NO_WALL, _NO_WALL] else (walls[0], walls[1])
