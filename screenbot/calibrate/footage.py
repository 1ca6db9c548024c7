"""Recorded play, from which a calibration is inferred: the explorer's, a person's or a champion's."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from screenbot.calibrate import patches
from screenbot.calibrate.frame_log import FrameLog, spread
from screenbot.calibrate.words import Pattern, Text
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import Pixel
from screenbot.spec.protocols import Mask
from screenbot.store.files import MEGABYTE
from screenbot.vision.images import grey
from screenbot.vision.masks import grown

Control = str | Pixel
"""A key, or a point to click."""

_OPENING_SECONDS = 0.5
_GAP_SECONDS = 10
_CACHED_BYTES = 400 * MEGABYTE
_STILL_STEP = 2
_LEAST_MOVED_PIXELS = 3


@dataclass
class Take:
    """Frames that follow each other with no reload between them."""

    frames: range
    is_from_start: bool = True
    """Its first frame is the first of a game."""


@dataclass(frozen=True, eq=False)
class Stop:
    """A screen on which play seems to have stopped, and how it was left."""

    frames: range
    key: int
    """The frame that shows it best."""
    texts: Sequence[Text] = ()
    """What it says, and the opening of a game does not."""
    is_left: bool = False
    left_by: Control | None = None
    """None if it went by itself, or never."""
    is_dead: bool = False
    """The controls were tried on it, and did nothing."""

    def says(self, pattern: Pattern) -> bool:
        return any(text.says(pattern) for text in self.texts)


@dataclass
class Footage:
    log: FrameLog = field(default_factory=FrameLog)
    takes: list[Take] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    page_endings: int = 0
    """How many games the page ended by an alert or a reload."""
    _greys: dict[int, Pixels] = field(default_factory=dict)

    def begin_take(self, *, is_from_start: bool = True) -> float:
        """Return the time from which the new take counts."""
        self.log.segments.append(len(self.log))
        self.takes.append(Take(range(len(self.log), len(self.log)), is_from_start))
        return self.log.times[-1] + _GAP_SECONDS if self.log.times else 0

    def add(self, time: float, picture: Pixels) -> int:
        """Add an RGB picture to the last take, and return its frame's number."""
        frame, take = len(self.log), self.takes[-1]
        self.log.add(time, picture)
        take.frames = range(take.frames.start, frame + 1)
        self._keep(frame, grey(picture))
        return frame

    def __getitem__(self, frame: int) -> Pixels:
        """Return a frame in grey."""
        if frame not in self._greys:
            self._keep(frame, grey(self.log.picture(frame)))
        return self._greys[frame]

    def pictures(self, frames: Sequence[int], most: int) -> list[Pixels]:
        return [self[each] for each in spread(frames, most)]

    def take_of(self, frame: int) -> range:
        return next(take.frames for take in self.takes if frame in take.frames)

    def seconds(self, first: int, last: int) -> float:
        return self.log.times[last] - self.log.times[first]

    def near(self, frame: int, before: float, after: float) -> list[int]:
        """Return the frames of its take from `before` seconds earlier to `after` seconds later."""
        return [each for each in self.take_of(frame) if -before <= self.seconds(frame, each) <= after]

    @property
    def openings(self) -> list[int]:
        """The first frames of games, which are too early to show an ending."""
        firsts = (take.frames[0] for take in self.takes if take.is_from_start and take.frames)
        return [frame for first in firsts for frame in self.near(first, 0, _OPENING_SECONDS)]

    @property
    def unstopped(self) -> list[int]:
        """The frames of the takes that lie in no stop."""
        stopped = {frame for stop in self.stops for frame in stop.frames}
        return [frame for take in self.takes for frame in take.frames if frame not in stopped]

    def motion(self, one: int, other: int) -> int:
        """Return in how many of their sampled pixels two frames differ."""
        first, second = (self[each][::_STILL_STEP, ::_STILL_STEP] for each in (one, other))
        return int(np.count_nonzero(patches.changed(first, second)))

    def has_moved(self, one: int, other: int) -> bool:
        return self.motion(one, other) >= _LEAST_MOVED_PIXELS

    def still_since(self, frame: int) -> int:
        """Return the first frame from which the picture has stood still up to this one."""
        first, take = frame, self.take_of(frame)
        while first > take.start and not self.has_moved(first - 1, frame):
            first -= 1
        return first

    def new_edges(self, frames: Sequence[int], earlier: Sequence[int]) -> Mask:
        """Return the edges that last through some frames, and that some earlier ones seldom have."""
        return new_edges([self[each] for each in frames], self.pictures(earlier, 8))

    def _keep(self, frame: int, picture: Pixels) -> None:
        if len(self._greys) * picture.nbytes > _CACHED_BYTES:
            del self._greys[next(iter(self._greys))]
        self._greys[frame] = picture


def new_edges(shown: Sequence[Pixels], play: Sequence[Pixels]) -> Mask:
    """Return the edges that last through some pictures, and that play seldom has."""
    lasting = np.logical_and.reduce([patches.edges(each) for each in shown])
    usual = np.mean([patches.edges(each) for each in spread(play, 8)], axis=0) > 0.25 if play else False
    return np.asarray(lasting & ~grown(np.zeros_like(lasting) | usual, 1))
