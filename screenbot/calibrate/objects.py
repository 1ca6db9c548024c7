"""Find the colour and size of a clicked object, and track its motion through the recorded frames."""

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
from screenbot.vision.images import common_colours, middle_colour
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
    """Describes an object by its colour and the range of its size."""

    colour: patches.Colour
    tolerance: int
    clicked: Blob
    smallest: tuple[int, int]
    largest: tuple[int, int]

    @property
    def step(self) -> tuple[int, int]:
        # At least two samples must hit the object along each axis. An object with holes needs a finer step,
        # or it would split into several blobs.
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
    """Holds an object's positions over time."""

    times: Pixels
    places: Pixels
    """Each time has one row of x and y."""
    game_size: tuple[int, int]

    def moves(self, axis: int) -> bool:
        low, high = np.percentile(self.places[:, axis], [3, 97])
        # Brief movement, such as an entrance or a few wrong detections, does not count.
        is_usual = len(self.steps(axis)[0]) >= _SIDEWAYS_SHARE * len(self.steps(1 - axis)[0])
        return is_usual and bool(high - low > max(6, 0.025 * self.game_size[axis]))

    def steps(self, axis: int) -> tuple[Pixels, Pixels]:
        """Return the times at which the object moved, and its velocities then. Jumps are left out."""
        shifts, seconds = np.diff(self.places[:, axis]), np.diff(self.times)
        moving = (np.abs(shifts) > 2) & (np.abs(shifts) < _LEAP_SHARE * max(self.game_size)) & (seconds < 1)
        return self.times[1:][moving], shifts[moving] / seconds[moving]

    def speed(self, axis: int) -> float:
        velocities = self.steps(axis)[1]
        return float(np.percentile(np.abs(velocities), 80)) if len(velocities) and self.moves(axis) else 0

    def drift(self, axis: int) -> int:
        """Return 1 or -1 if the object keeps moving in one direction, and otherwise 0."""
        if not self.speed(axis):
            return 0
        forward = float((self.steps(axis)[1] > 0).mean())
        return 1 if forward > 0.85 else -1 if forward < 0.15 else 0

    def extent(self, axis: int) -> tuple[float, float]:
        return float(self.places[:, axis].min()), float(self.places[:, axis].max())


@dataclass(frozen=True)
class TrackedObject:
    appearance: Appearance
    motion: Motion
    fixtures: tuple[Blob, ...]
    """These static parts of the scenery match the object's appearance."""
    alike: tuple[Blob, ...]
    """These blobs match its appearance on the frame where it was clicked."""
    has_others: bool
    """Other moving objects have the same appearance."""
    seen_share: float


def track_object(
    clip: Clip, index: int, point: tuple[int, int], grows: bool, playing: tuple[int, ...]
) -> TrackedObject:
    frames = [clip[i] for i in spread(playing, 16)]
    candidates = list(_appearances(clip[index], point))
    if not candidates:
        raise BadInputError("that is the background. Click the middle of the thing")
    appearance = max(candidates, key=lambda each: _quality(each, frames, point))
    if grows:
        appearance = replace(appearance, smallest=(2, 2), largest=(MAX_PIXELS, MAX_PIXELS))
    alike = appearance.blobs(clip[index])
    detections = [appearance.blobs(frame) for frame in frames]
    counts = Counter(blob for blobs in detections for blob in blobs)
    fixtures = [
        blob for blob in alike if counts[blob] > 0.6 * len(frames) and not _covers(blob, point, _REACH)
    ]
    free = [sum(blob not in fixtures for blob in blobs) for blobs in detections]
    motion = _follow(clip, appearance, index, playing, fixtures)
    has_others = fmean(number > 1 for number in free) > 0.25
    return TrackedObject(
        appearance, motion, tuple(fixtures), tuple(alike), has_others, fmean(map(bool, free))
    )


def _appearances(frame: Pixels, point: tuple[int, int]) -> Iterator[Appearance]:
    x, y = point
    nearby = max(0, x - _REACH), max(0, y - _REACH), 2 * _REACH + 1, 2 * _REACH + 1
    colours = [middle_colour(frame[y, x]), *common_colours(cut(frame, nearby), 3)]
    found = set()
    for colour in dict.fromkeys(colours):
        for tolerance in _TOLERANCES:
            # The median colour of a shaded object matches more of it than the clicked pixel's colour does.
            shape = _shape_at(near_colour(frame, colour, tolerance), nearby)
            middle = colour if shape is None else middle_colour(frame[shape])
            if (middle, tolerance) in found:
                continue
            found.add((middle, tolerance))
            if (shape := _shape_at(near_colour(frame, middle, tolerance), nearby)) is not None:
                size = frame.shape[1], len(frame)
                blob = find_blobs(shape, Area(0, 0, *size), (1, 1), size)[0]
                yield Appearance(middle, tolerance, blob, *_limits(blob, size))


def _shape_at(mask: Mask, nearby: Rectangle) -> Mask | None:
    """Return the shape that covers most of `nearby`, or None if it is as large as a background."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    counts = np.bincount(cut(labels, nearby).ravel(), minlength=2)[1:]
    if not counts.any():
        return None
    _, _, width, height, pixels = stats[label := 1 + counts.argmax()]
    is_object = pixels >= 4 and width * height < 0.3 * mask.size and mask.mean() < 0.4
    return np.asarray(labels == label) if is_object else None


def _limits(blob: Blob, game_size: tuple[int, int]) -> tuple[tuple[int, int], tuple[int, int]]:
    sides = blob.width, blob.height
    short, long = sorted(sides)
    least, most = [], []
    for side, extent in zip(sides, game_size, strict=True):
        # A wall or a pillar may have any length, and a compact object may rotate.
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


def _quality(appearance: Appearance, frames: Sequence[Pixels], point: tuple[int, int]) -> float:
    """Rate an appearance. A whole, solid shape that is on most frames with few like it rates highest."""
    blob = appearance.clicked
    counts = [len(appearance.blobs(frame)) for frame in frames]
    alone = fmean(count**-0.5 if count else 0 for count in counts)
    solid = blob.size / (blob.width * blob.height)
    # Scaling shifts colours a little, but a wide tolerance may match objects that were not recorded.
    safe = 1 - abs(appearance.tolerance - 30) / 400
    return (
        (0.05 + alone) * math.sqrt(solid) * math.log(blob.size) * safe * (1 if _covers(blob, point) else 0.5)
    )


def _follow(
    clip: Clip, appearance: Appearance, index: int, playing: Sequence[int], fixtures: Sequence[Blob]
) -> Motion:
    frames = sorted(playing, key=lambda i: abs(i - index))[:_FOLLOWED_FRAMES]
    path = {index: appearance.clicked[:2]}
    for onward in (
        sorted(i for i in frames if i > index),
        sorted((i for i in frames if i < index), reverse=True),
    ):
        place = path[index]
        for i in onward:
            places = [blob[:2] for blob in appearance.blobs(clip[i]) if blob not in fixtures]
            distances = [math.dist(each, place) for each in places]
            if len(places) == 1 or min(distances, default=math.inf) < 2 * _LEAP_SHARE * max(clip.size):
                path[i] = place = places[distances.index(min(distances))]
    order = sorted(path)
    times = np.array([clip.frame_log.times[i] for i in order])
    return Motion(times, np.array([path[i] for i in order]), clip.size)
