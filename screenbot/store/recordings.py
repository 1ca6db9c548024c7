"""Recording folders: a manifest, perhaps a genome, and one compressed stream for each episode."""

import contextlib
import functools
import logging
import math
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError

from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, ScreenbotError
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import View
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Action
from screenbot.spec.recordings import Closing, Entry, Manifest, Opening, Sight
from screenbot.spec.results import EpisodeRecord
from screenbot.store.files import read_model, write_model
from screenbot.store.listing import is_file, is_unused, numbered_files

log = logging.getLogger(__name__)

RECORDINGS = Path("recordings")
MANIFEST_FILE = "recording.json"
GENOME_FILE = "genome.json"
_EPISODE_FILE = "episode-{:04}.zst"
_LENGTH = struct.Struct("<I")
_MAX_ENTRY_BYTES = 100_000
_MAX_WINDOW_LOG = 27
# A byte can unpack to 32,768, so small reads keep memory small whatever a file holds.
_READ_BYTES = 256


def is_recording(folder: Path) -> bool:
    return is_file(folder / MANIFEST_FILE)


def _picture_shape(manifest: Manifest) -> tuple[int, int, int]:
    return manifest.size[1], manifest.size[0], 3


class RecordingWriter:
    """Writes a recording. Nothing is created until the first episode opens, and each entry is flushed."""

    def __init__(self, folder: Path, manifest: Manifest, genome: Genome | None = None) -> None:
        if not is_unused(folder):
            raise BadInputError(f"{folder} is not an empty folder, and is never overwritten. Choose another.")
        self.folder, self.manifest, self._genome = folder, manifest, genome
        self._episodes = 0
        self._file: IO[bytes] | None = None
        self._stream: IO[bytes] | None = None

    def add(self, entry: Entry, picture: Pixels | None = None) -> None:
        with self._explained_errors():
            if isinstance(entry, Opening):
                self._open_episode()
            assert self._stream
            text = entry.model_dump_json(exclude_none=True).encode()
            self._stream.write(_LENGTH.pack(len(text)) + text)
            if picture is not None:
                self._stream.write(np.ascontiguousarray(picture).data)
            self._stream.flush()
            if isinstance(entry, Closing):
                self.close()

    def close(self) -> None:
        file, stream, self._file, self._stream = self._file, self._stream, None, None
        if file and stream:
            with self._explained_errors(), file:
                stream.close()
                file.flush()
                os.fsync(file.fileno())

    def _open_episode(self) -> None:
        import zstandard

        self.close()
        if not self._episodes:
            write_model(self.folder / MANIFEST_FILE, self.manifest, indent=1)
            if self._genome:
                write_model(self.folder / GENOME_FILE, self._genome)
        self._episodes += 1
        # With the last pictures in its window, zstd stores static or scrolled content as references.
        window_log = min((2 * math.prod(_picture_shape(self.manifest))).bit_length(), _MAX_WINDOW_LOG)
        settings = zstandard.ZstdCompressionParameters.from_level(3, window_log=max(window_log, 20))
        self._file = (self.folder / _EPISODE_FILE.format(self._episodes)).open("xb")
        self._stream = zstandard.ZstdCompressor(compression_params=settings).stream_writer(
            self._file, closefd=False
        )

    @contextlib.contextmanager
    def _explained_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ScreenbotError(
                f"Cannot record into {self.folder}: {error.strerror}. Free some space or choose another "
                "folder; what was recorded before is intact."
            ) from None


class Snapshot(NamedTuple):
    time: float
    """Seconds on the stage's clock."""
    picture: Pixels
    """The whole game, in RGB and in its own pixels."""
    action: Action | None
    """None where nothing was decided."""


class Outline(NamedTuple):
    """A summary of an episode, without its pictures."""

    steps: int
    seconds: float
    record: EpisodeRecord | None
    """None for an episode that was interrupted."""


@dataclass(frozen=True)
class RecordedEpisode:
    number: int
    path: Path
    manifest: Manifest
    opening: Opening

    @property
    def view(self) -> View:
        """Where the game lies in its pictures."""
        return View(0, 0, 1, self.manifest.size, self.opening.shortfall)

    def snapshots(self) -> Iterator[Snapshot]:
        """Yield every complete step, reading one at a time from the disk."""
        for entry, picture in _entries(self.path, self.manifest):
            if isinstance(entry, Sight) and picture is not None:
                action = None if entry.action is None else Action(frozenset(entry.action), entry.pointer)
                yield Snapshot(entry.time, picture, action)

    @functools.cached_property
    def outline(self) -> Outline:
        count, first, last, record = 0, 0.0, 0.0, None
        for entry, _ in _entries(self.path, self.manifest):
            if isinstance(entry, Sight):
                count, first, last = count + 1, first if count else entry.time, entry.time
            elif isinstance(entry, Closing):
                record = entry.record
        return Outline(count, last - first, record)


@dataclass(frozen=True)
class Recording:
    folder: Path
    manifest: Manifest
    episodes: tuple[RecordedEpisode, ...]
    """The episodes that hold at least one frame."""

    @property
    def genome_file(self) -> Path | None:
        return path if (path := self.folder / GENOME_FILE).exists() else None


def open_recording(folder: Path, game: Game | None = None) -> Recording:
    """Open a recording, and check that it has frames and, if `game` is given, that it is of that game."""
    name = game.name if game else "GAME"
    remedy = f"Make one with `screenbot record {name}` or `screenbot play {name} --record DIR`."
    if not is_recording(folder):
        fault = f"it has no {MANIFEST_FILE}" if folder.is_dir() else "there is no such folder"
        raise BadInputError(f"{folder} is not a recording: {fault}. {remedy}")
    manifest = read_model(Manifest, folder / MANIFEST_FILE)
    if game and manifest.game not in (game.name, game.calibration.extends):
        raise BadInputError(f"{folder} is a recording of {manifest.game}, not of {game.name}. {remedy}")
    if game and manifest.size != game.calibration.size:
        sizes = ("{}x{}".format(*size) for size in (manifest.size, game.calibration.size))
        raise BadInputError(f"{folder} has pictures of {next(sizes)}, and {name} is {next(sizes)}. {remedy}")
    episodes = []
    for number, path in numbered_files(folder, _EPISODE_FILE).items():
        entries = _entries(path, manifest)
        opening, picture = next(entries, (None, None))[0], next(entries, (None, None))[1]
        if isinstance(opening, Opening) and picture is not None:
            episodes.append(RecordedEpisode(number, path, manifest, opening))
    if not episodes:
        raise BadInputError(f"{folder} holds no frames. {remedy}")
    return Recording(folder, manifest, tuple(episodes))


@functools.cache
def _entry_reader() -> TypeAdapter[Entry]:
    return TypeAdapter(Entry)


@functools.cache  # The cache limits the warning to once for each file.
def _warn_of_damage(path: Path) -> None:
    log.warning("%s is damaged. Using it up to its last whole frame.", path)


def _entries(path: Path, manifest: Manifest) -> Iterator[tuple[Entry, Pixels | None]]:
    """Yield each complete entry with the latest picture. A crash may have cut the stream anywhere."""
    import zstandard

    shape, picture = _picture_shape(manifest), None
    try:
        with path.open("rb") as file:
            stream = _Unpacker(file)
            while True:
                (length,) = _LENGTH.unpack(stream.take(_LENGTH.size))
                entry = _entry_reader().validate_json(stream.take(min(length, _MAX_ENTRY_BYTES)))
                if isinstance(entry, Sight) and not entry.dropped:
                    picture = np.frombuffer(stream.take(math.prod(shape)), np.uint8).reshape(shape)
                yield entry, picture
    except EOFError:
        pass
    except (zstandard.ZstdError, ValidationError):
        _warn_of_damage(path)
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}.") from None


class _Unpacker:
    """Decompresses a stream. Unlike zstandard's reader, it returns the last block of a truncated one."""

    def __init__(self, file: IO[bytes]) -> None:
        import zstandard

        self._file, self._decoder = file, zstandard.ZstdDecompressor().decompressobj()
        self._unpacked = bytearray()

    def take(self, count: int) -> bytearray:
        while len(self._unpacked) < count:
            if self._decoder.eof or not (packed := self._file.read(_READ_BYTES)):
                raise EOFError
            self._unpacked += self._decoder.decompress(packed)
        taken = self._unpacked[:count]
        del self._unpacked[:count]
        return taken
