"""Keep the recordings and annotations of a calibration on disk, so that marking can go on later."""

import itertools
import zlib
from typing import Annotated, Any, Literal

import zstandard
from pydantic import Field, ValidationError

from screenbot.calibrate.annotations import Annotations, FrameNumber
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.frame_log import MOST_BYTES, MOST_FRAMES, FrameLog
from screenbot.spec.base import Model, Size
from screenbot.spec.errors import BadInputError
from screenbot.spec.inputs import InputEvent, KeyName
from screenbot.spec.steps import Phase
from screenbot.store.files import MEGABYTE, read_bytes, read_model

# The folder is hidden, so a calibration that has never been saved still leaves its name free.
MARKING = ".marking"
_FRAMES, _MARKS = f"{MARKING}/frames.bin", f"{MARKING}/marks.json"


class Marks(Model):
    format: Literal["screenbot-marks"] = "screenbot-marks"
    version: Literal[1] = 1
    source: str | None
    """This is the key or address of the page that was recorded."""
    before: dict[str, Any]
    """The annotations apply to this content of `game.toml`."""
    saved: dict[str, Any]
    """This is what they were last saved as. It is empty if there was no file yet."""
    is_saved: bool
    annotations: Annotations


class _Index(Model):
    """This is the first line of the file of frames. The compressed frames follow it."""

    size: Size
    times: Annotated[list[float], Field(min_length=1, max_length=MOST_FRAMES)]
    lengths: list[int]
    checksum: int
    segments: Annotated[list[FrameNumber], Field(min_length=1)]
    key_frames: dict[Phase, FrameNumber]
    events: list[tuple[float, Literal["down", "up"], KeyName | tuple[int, int]]]
    outlines: list[tuple[int, int, int, int]]
    scrolled: bool
    content: tuple[int, int] | None = None


def keep_marks(folder: Folder, marks: Marks) -> None:
    _write(folder, _MARKS, marks.model_dump_json().encode())


def kept_marks(folder: Folder) -> Marks | None:
    path = folder.path / _MARKS
    try:
        return read_model(Marks, path) if path.exists() else None
    except BadInputError as error:
        raise BadInputError(f"{error} Delete it to mark the game again.") from None


def keep_frames(folder: Folder, log: FrameLog) -> None:
    blocks = log.compressed()
    data = b"".join(blocks)
    copied = ("size", "times", "segments", "key_frames", "events", "outlines", "scrolled", "content")
    fields = {name: getattr(log, name) for name in copied}
    index = _Index(**fields, lengths=list(map(len, blocks)), checksum=zlib.crc32(data))
    _write(folder, _FRAMES, index.model_dump_json().encode() + b"\n" + data)


def kept_frames(folder: Folder) -> FrameLog | None:
    if not (path := folder.path / _FRAMES).exists():
        return None
    line, _, data = read_bytes(path, MOST_BYTES + 100 * MEGABYTE).partition(b"\n")
    damaged = BadInputError(f"{path} is damaged. Delete it to record the game again.")
    try:
        index = _Index.model_validate_json(line)
        ends = [0, *itertools.accumulate(index.lengths)]
        blocks = [data[start:end] for start, end in itertools.pairwise(ends)]
        sizes = set(map(zstandard.frame_content_size, blocks))
        if (
            zlib.crc32(data) != index.checksum
            or len(blocks) != len(index.times)
            or sizes != {3 * index.size[0] * index.size[1]}
            or max(index.key_frames.values(), default=0) >= len(blocks)
        ):
            raise damaged
        events = [InputEvent(*event) for event in index.events]
        log = FrameLog(index.times, index.segments, events, index.outlines, index.scrolled, index.key_frames)
        log.content = index.content
        log.restore(index.size, blocks)
    except (ValidationError, zstandard.ZstdError):
        raise damaged from None
    return log


def forget(folder: Folder) -> None:
    for name in (_MARKS, _FRAMES):
        folder.delete(name)


def _write(folder: Folder, name: str, data: bytes) -> None:
    # A recording of the screen shows the whole desktop, and must not be committed by accident.
    if not (folder.path / MARKING / ".gitignore").exists():
        folder.write(f"{MARKING}/.gitignore", b"*\n")
    folder.write(name, data)
