"""Store the frames and input events that are recorded for calibration, and crop them to the game."""

import bisect
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeVar

import numpy as np
import zstandard

from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import InputEvent
from screenbot.spec.protocols import Frame
from screenbot.spec.steps import Phase
from screenbot.store.files import MEGABYTE
from screenbot.vision.images import sample, whole

T = TypeVar("T")
Rectangle = tuple[int, int, int, int]
"""A rectangle is its left, top, width and height."""

MOST_FRAMES = 3000
MOST_BYTES = 600 * MEGABYTE
_GAP_SECONDS = 10
_CACHED_BYTES = 300 * MEGABYTE


@dataclass
class FrameLog:
    """Stores frames of one size. Each is compressed as its difference from the first, which is small."""

    times: list[float] = field(default_factory=list)
    segments: list[int] = field(default_factory=list)
    """Each entry is the index of the first frame of one continuous recording."""
    events: list[InputEvent] = field(default_factory=list)
    outlines: list[Rectangle] = field(default_factory=list)
    """These are the boxes of the page's canvases and iframes, largest first."""
    scrolled: bool = False
    """The page was scrolled when a segment ended."""
    key_frames: dict[Phase, int] = field(default_factory=dict)
    """These single pictures of each phase came with the calibration."""
    content: tuple[int, int] | None = None
    """This is the size of the page without its scrollbars."""
    _differences: list[bytes] = field(default_factory=list)
    _first: Pixels | None = None

    @classmethod
    def of_key_frames(cls, pictures: Mapping[Phase, Pixels]) -> "FrameLog":
        log = cls()
        for index, (phase, picture) in enumerate(pictures.items()):
            log.segments.append(index)
            log.key_frames[phase] = index
            log.add(monotonic() - _GAP_SECONDS * (len(pictures) - index), picture)
        return log

    def compressed(self) -> list[bytes]:
        """Return the first frame, and then each other frame's difference from it."""
        return [zstandard.compress(self.picture(0).tobytes(), 1), *self._differences[1:]]

    def restore(self, size: tuple[int, int], compressed: Sequence[bytes]) -> None:
        """Take the frames of another process, and shift its times to just before this one's present."""
        self._first = np.frombuffer(zstandard.decompress(compressed[0]), np.uint8).reshape(*size[::-1], 3)
        self._differences = [zstandard.compress(bytes(self._first.size), 1), *compressed[1:]]
        shift = monotonic() - _GAP_SECONDS - self.times[-1]
        self.times = [time + shift for time in self.times]
        self.events = [event._replace(time=event.time + shift) for event in self.events]

    def __len__(self) -> int:
        return len(self.times)

    @property
    def size(self) -> tuple[int, int]:
        return (0, 0) if self._first is None else (self._first.shape[1], self._first.shape[0])

    @property
    def is_full(self) -> bool:
        return len(self) >= MOST_FRAMES or sum(map(len, self._differences)) >= MOST_BYTES

    def add(self, time: float, picture: Pixels) -> None:
        if self._first is None:
            self._first = picture
        if picture.shape != self._first.shape:
            raise BadInputError("The screen changed its size. Discard the recordings, and record again.")
        self._differences.append(zstandard.compress((picture ^ self._first).tobytes(), 1))
        self.times.append(time)

    def picture(self, index: int) -> Pixels:
        assert self._first is not None
        difference = np.frombuffer(zstandard.decompress(self._differences[index]), np.uint8)
        return difference.reshape(self._first.shape) ^ self._first

    def segment_of(self, index: int) -> range:
        after = bisect.bisect_right(self.segments, index)
        return range(
            self.segments[after - 1], self.segments[after] if after < len(self.segments) else len(self)
        )

    def near(self, index: int, before: float, after: float) -> list[int]:
        """Return the frames of this segment from `before` seconds earlier to `after` seconds later."""
        return [i for i in self.segment_of(index) if -before <= self.times[i] - self.times[index] <= after]

    def shown_at(self, time: float) -> int:
        return max(0, bisect.bisect_right(self.times, time) - 1)


class Clip:
    """Gives the frames of a frame log cropped to the game, in the game's own pixels."""

    def __init__(self, frame_log: FrameLog, view: View) -> None:
        self.frame_log, self.view, self.size = frame_log, view, view.size
        self._frames: dict[int, Pixels] = {}
        self._results: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.frame_log)

    def __getitem__(self, index: int) -> Pixels:
        if (frame := self._frames.get(index)) is None:
            frame = sample(self.frame_log.picture(index), self.view, whole(self.size))
            if len(self._frames) * frame.nbytes < _CACHED_BYTES:
                self._frames[index] = frame
        return frame

    def frame(self, index: int, areas: Sequence[Area]) -> Frame:
        """Return the frame as a stage would return it."""
        game, view = self[index], View(0, 0, 1, self.size, self.view.shortfall)
        return Frame(self.frame_log.times[index], {area: sample(game, view, area) for area in areas})

    def once(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """Return `work(self, *arguments)` and cache it, so that a new annotation repeats no earlier work."""
        return self.remembered((work, arguments), lambda: work(self, *arguments))

    def remembered(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = work()
        result: T = self._results[key]
        return result

    def to_game(self, point: tuple[int, int]) -> tuple[int, int]:
        view = self.view
        return round((point[0] - view.left) / view.scale), round((point[1] - view.top) / view.scale)

    def area(self, box: Rectangle) -> Rectangle:
        """Return the part of a box of the frames that lies inside the game, in the game's pixels."""
        return self.within(*self.to_game(box[:2]), *self.to_game((box[0] + box[2], box[1] + box[3])))

    def on_frame(self, area: Sequence[int]) -> Rectangle:
        """Return an area of the game in the pixels of the frames."""
        (left, top), scale = self.view.to_screen(area[0], area[1]), self.view.scale
        return round(left), round(top), round(area[2] * scale), round(area[3] * scale)

    def holds(self, point: tuple[int, int]) -> bool:
        return 0 <= point[0] < self.size[0] and 0 <= point[1] < self.size[1]

    def within(self, left: float, top: float, right: float, bottom: float) -> Rectangle:
        """Return the part of a box that lies inside the game."""
        left, top = max(0, round(left)), max(0, round(top))
        return left, top, min(self.size[0], round(right)) - left, min(self.size[1], round(bottom)) - top


def cut(picture: Pixels, box: Rectangle) -> Pixels:
    left, top, width, height = box
    return picture[top : top + height, left : left + width]


def spread(items: Sequence[T], most: int) -> list[T]:
    """Return up to `most` items, evenly spaced from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]
