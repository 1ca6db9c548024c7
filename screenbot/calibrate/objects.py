"""From a click on a thing to the sensor that follows it, and to what the frame_log shows of its motion."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import cv2
import numpy as np

from screenbot.calibrate import patches
from screenbot.calibrate.frame_log import Clip, Rectangle, cut, spread
from screenbot.spec.base import MAX_PIXELS
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision.masks import Blob, find_blobs, near_colour

AXES = (0, 1)
LETTERS = "xy"
_REACH = 5
_TOLERANCES = (12, 24, 40, 60)
_FOLLOWED_FRAMES = 240
_LONG_SHARE = 0.16
_LEAP_SHARE = 0.25
_SIDEWAYS_SHARE = 0.25


@dataclass(frozen=True)
class Appearance:
    """A colour, and the sizes that a patch of it may have."""

    colour: patches.Colour
    tolerance: int
    clicked: Blob
    smallest: tuple[int, int]
    largest: tuple[int, int]

    @property
    def step(self) -> tuple[int, int]:
        # Two samples or more fall on it each way. One with holes would fall to pieces if thinned as much.
        blob = self.clicked
        thickness = min(blob.width, blob.height) * min(1, 1.4 * blob.size / (blob.width * blob.height)) ** 2
        step = min(max(int(thickness / 2.5), 1), 4)
        return step, step

    def blobs(self, frame: Pixels) -> list[Blob]:
        step = self.step
        mask = near_colour(frame[:: step[1], :: step[0]].copy(), self.colour, self.tolerance)
        area = Area(0, 0, frame.shape[1], len(frame), *step)
        return find_blobs(mask, area, self.smallest, self.largest)


@dataclass(frozen=True)
class Motion:
    """Where something was on some frames."""

    times: Pixels
    places: Pixels
    """A row of x and y for each time."""
    game_size: tuple[int, int]

    def moves(self, axis: int) -> bool:
        low, high = np.percentile(self.places[:, axis], [3, 97])
        # An entrance, or a few frames on which something else was taken for it, is no way of moving.
        is_usual = len(self.steps(axis)[0]) >= _SIDEWAYS_SHARE * len(self.steps(1 - axis)[0])
        return is_usual and bool(high - low > max(6, 0.025 * self.game_size[axis]))

    def steps(self, axis: int) -> tuple[Pixels, Pixels]:
        """The times at which it was moving, and its velocities then. Leaps are left out."""
        ways, seconds = np.diff(self.places[:, axis]), np.diff(self.times)
        moving = (np.abs(ways) > 2) & (np.abs(ways) < _LEAP_SHARE * max(self.game_size)) & (seconds < 1)
        return self.times[1:][moving], ways[moving] / seconds[moving]

    def speed(self, axis: int) -> float:
        velocities = self.steps(axis)[1]
        return float(np.percentile(np.abs(velocities), 80)) if len(velocities) and self.moves(axis) else 0

    def drift(self, axis: int) -> int:
        """1 or -1 if it keeps going one way, and otherwise 0."""
        if not self.speed(axis):
            return 0
        forward = float((self.steps(axis)[1] > 0).mean())
        return 1 if forward > 0.85 else -1 if forward < 0.15 else 0

    def extent(self, axis: int) -> tuple[float, float]:
        return float(self.places[:, axis].min()), float(self.places[:, axis].max())


@dataclass(frozen=True)
class TrackedObject:
    looks: Appearance
    motion: Motion
    fixtures: tuple[Blob, ...]
    """Parts of the scenery that look like it."""
    alike: tuple[Blob, ...]
    """All that looks like it on the frame where it was clicked."""
    has_company: bool
    """Others like it move about."""
    seen_share: float


def study_thing(
    clip: Clip, index: int, point: tuple[int, int], grows: bool, playing: tuple[int, ...]
) -> TrackedObject:
    frames = [clip[i] for i in spread(playing, 16)]
    candidates = list(_appearances(clip[index], point))
    if not candidates:
        raise BadInputError("that is the background. Click the middle of the thing")
    looks = max(candidates, key=lambda each: _worth(each, frames, point))
    if grows:
        looks = replace(looks, smallest=(2, 2), largest=(MAX_PIXELS, MAX_PIXELS))
    alike = looks.blobs(clip[index])
    sightings = [looks.blobs(frame) for frame in frames]
    counts = Counter(blob for blobs in sightings for blob in blobs)
    fixtures = [
        blob for blob in alike if counts[blob] > 0.6 * len(frames) and not _covers(blob, point, _REACH)
    ]
    free = [sum(blob not in fixtures for blob in blobs) for blobs in sightings]
    motion = _follow(clip, looks, index, playing, fixtures)
    has_company = fmean(number > 1 for number in free) > 0.25
    return TrackedObject(looks, motion, tuple(fixtures), tuple(alike), has_company, fmean(map(bool, free)))


def _appearances(frame: Pixels, point: tuple[int, int]) -> Iterator[Appearance]:
    x, y = point
    nearby = max(0, x - _REACH), max(0, y - _REACH), 2 * _REACH + 1, 2 * _REACH + 1
    colours = [patches.middle_colour(frame[y, x]), *patches.common_colours(cut(frame, nearby), 3)]
    found = set()
    for colour in dict.fromkeys(colours):
        for tolerance in _TOLERANCES:
            # The middle of a shaded thing's colours takes in more of it than the pixel that was hit.
            shape = _shape_at(near_colour(frame, colour, tolerance), nearby)
            middle = colour if shape is None else patches.middle_colour(frame[shape])
            if (middle, tolerance) in found:
                continue
            found.add((middle, tolerance))
            if (shape := _shape_at(near_colour(frame, middle, tolerance), nearby)) is not None:
                size = frame.shape[1], len(frame)
                blob = find_blobs(shape, Area(0, 0, *size), (1, 1), size)[0]
                yield Appearance(middle, tolerance, blob, *_limits(blob, size))


def _shape_at(mask: Mask, nearby: Rectangle) -> Mask | None:
    """The shape that covers the most of a spot, unless it is as large as a background."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    counts = np.bincount(cut(labels, nearby).ravel(), minlength=2)[1:]
    if not counts.any():
        return None
    _, _, width, height, pixels = stats[label := 1 + counts.argmax()]
    is_thing = pixels >= 4 and width * height < 0.3 * mask.size and mask.mean() < 0.4
    return np.asarray(labels == label) if is_thing else None


def _limits(blob: Blob, game_size: tuple[int, int]) -> tuple[tuple[int, int], tuple[int, int]]:
    sides = blob.width, blob.height
    short, long = sorted(sides)
    least, most = [], []
    for side, extent in zip(sides, game_size, strict=True):
        # A wall or a pillar may come in any length, and a stubby thing may turn.
        any_length = side == long and side > max(_LONG_SHARE * extent, 3 * short)
        turns = long < 2 * short
        least.append(max(1, round(0.2 * side if any_length else 0.5 * (short if turns else side))))
        most.append(MAX_PIXELS if any_length else round(1.6 * (long if turns else side)) + 4)
    return (least[0], least[1]), (most[0], most[1])


def _covers(blob: Blob, point: tuple[int, int], reach: int = 0) -> bool:
    return (
        blob.left - reach <= point[0] < blob.right + reach
        and blob.top - reach <= point[1] < blob.bottom + reach
    )


def _worth(looks: Appearance, frames: Sequence[Pixels], point: tuple[int, int]) -> float:
    """High for a whole, solid shape that shows on most frames, with few others like it."""
    blob = looks.clicked
    counts = [len(looks.blobs(frame)) for frame in frames]
    alone = fmean(count**-0.5 if count else 0 for count in counts)
    solid = blob.size / (blob.width * blob.height)
    # Scaling shifts colours a little, and a wide tolerance lets in what the frame_log did not show.
    safe = 1 - abs(looks.tolerance - 30) / 400
    return (
        (0.05 + alone) * math.sqrt(solid) * math.log(blob.size) * safe * (1 if _covers(blob, point) else 0.5)
    )


def _follow(
    clip: Clip, looks: Appearance, index: int, playing: Sequence[int], fixtures: Sequence[Blob]
) -> Motion:
    frames = sorted(playing, key=lambda i: abs(i - index))[:_FOLLOWED_FRAMES]
    path = {index: looks.clicked[:2]}
    for onward in (
        sorted(i for i in frames if i > index),
        sorted((i for i in frames if i < index), reverse=True),
    ):
        place = path[index]
        for i in onward:
            places = [blob[:2] for blob in looks.blobs(clip[i]) if blob not in fixtures]
            distances = [math.dist(each, place) for each in places]
            if len(places) == 1 or min(distances, default=math.inf) < 2 * _LEAP_SHARE * max(clip.size):
                path[i] = place = places[distances.index(min(distances))]
    order = sorted(path)
    times = np.array([clip.frame_log.times[i] for i in order])
    return Motion(times, np.array([path[i] for i in order]), clip.size)
