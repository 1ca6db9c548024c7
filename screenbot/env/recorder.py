"""Records episodes, through a callback."""

import logging
import queue
import threading
from pathlib import Path
from typing import Self

from screenbot.env.callbacks import Callback, StepInfo
from screenbot.spec.calibration import Game
from screenbot.spec.errors import ScreenbotError
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import nearest_inside
from screenbot.spec.launch import Launch, is_realtime
from screenbot.spec.protocols import Action, Frame
from screenbot.spec.recordings import Closing, Entry, Manifest, Opening, Sight
from screenbot.spec.results import EpisodeRecord
from screenbot.store.files import MEGABYTE
from screenbot.store.recordings import RecordingWriter
from screenbot.vision.images import whole

log = logging.getLogger(__name__)

_BACKLOG_BYTES = 64 * MEGABYTE


class Recorder(Callback):
    """Compresses and writes on a thread of its own, which runs while it is open as a context manager."""

    def __init__(self, writer: RecordingWriter) -> None:
        self._writer, self._area = writer, whole(writer.manifest.size)
        self._backlog: queue.SimpleQueue[tuple[Entry, Pixels | None] | None] = queue.SimpleQueue()
        self._free_slots = threading.Semaphore(
            max(2, _BACKLOG_BYTES // (3 * self._area.width * self._area.height))
        )
        self._thread = threading.Thread(target=self._write, name="recorder", daemon=True)
        self._failure: ScreenbotError | None = None
        self._unopened_seed: int | None = None
        self._undecided: Frame | None = None
        self._has_picture = False
        self._dropped = 0

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._backlog.put(None)
        self._thread.join()
        if self._dropped:
            log.warning("The disk fell behind, so %d frames were recorded without a picture.", self._dropped)
        if self._failure and not error:
            raise self._failure

    def on_episode_start(self, seed: int) -> None:
        self._unopened_seed, self._undecided = seed, None

    def areas(self) -> tuple[Area, ...]:
        return (self._area,)

    def on_frame(self, frame: Frame, view: View) -> None:
        if self._failure:
            raise self._failure
        if self._unopened_seed is not None:
            self._backlog.put((Opening(seed=self._unopened_seed, shortfall=view.shortfall), None))
            self._unopened_seed, self._has_picture = None, False
        self._queue_frame(None)
        self._undecided = frame

    def on_step(self, step: StepInfo) -> None:
        self._queue_frame(step.action)

    def on_episode_end(self, record: EpisodeRecord) -> None:
        self._backlog.put((Closing(record=record), None))

    def _queue_frame(self, action: Action | None) -> None:
        frame, self._undecided = self._undecided, None
        if frame:
            # A stepped game can wait for the disk. A live one waits only for an episode's first picture.
            kept = self._free_slots.acquire(
                not is_realtime(self._writer.manifest.stage) or not self._has_picture
            )
            self._has_picture = True
            self._dropped += not kept
            buttons = None if action is None else tuple(sorted(action.buttons))
            target = action and action.pointer
            pointer = nearest_inside(target, self._writer.manifest.size) if target else None
            sight = Sight(time=frame.time, action=buttons, pointer=pointer, dropped=not kept)
            self._backlog.put((sight, frame.pixels[self._area] if kept else None))

    def _write(self) -> None:
        while True:
            item = self._backlog.get()
            try:
                if item is None:
                    self._writer.close()
                elif not self._failure:
                    self._writer.add(*item)
            except ScreenbotError as failure:
                self._failure = self._failure or failure
            if item is None:
                return
            if item[1] is not None:
                self._free_slots.release()


def make_recorder(
    folder: Path,
    reference: str | Path,
    game: Game,
    launch: Launch,
    genome: Genome | None,
    limit: float | None,
) -> Recorder:
    """Create a recorder. `reference` is the game as the user gave it. With no genome, a person plays."""
    manifest = Manifest(
        game=game.name,
        calibration=None if str(reference) == game.name else str(reference),
        size=game.calibration.size,
        stage=launch.stage,
        player="genome" if genome else "person",
        limit=limit,
    )
    return Recorder(RecordingWriter(folder, manifest, genome))
