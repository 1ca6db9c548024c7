"""Start a job's process, and exchange messages with it from the dashboard."""

import contextlib
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import IO

from pydantic import ValidationError

from screenbot.stages.processes import start_module
from screenbot.ui.dashboard.messages import CalibrateOrder, Event, FrameUpdate, Line, Note, Order, Pace

_STOP_SECONDS = 10
_MOST_UNREAD_EVENTS = 1000


class Link:
    def __init__(self, order: Order | CalibrateOrder) -> None:
        self.order = order
        self._stopped_at: float | None = None
        self._events: deque[Event] = deque(maxlen=_MOST_UNREAD_EVENTS)
        self._updates: deque[FrameUpdate] = deque(maxlen=1)
        # The job outlives a closed terminal, to save its checkpoint.
        process = start_module(f"{__package__}.job", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self._process = process
        self._readers = [
            threading.Thread(target=self._read, args=(pipe,), daemon=True)
            for pipe in (process.stdout, process.stderr)
        ]
        for reader in self._readers:
            reader.start()
        self.tell(order)

    def tell(self, message: Order | CalibrateOrder | Pace) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # The job has ended, or is stopping.
            self._process.stdin.write(message.model_dump_json().encode() + b"\n")
            self._process.stdin.flush()

    def new_events(self) -> Iterator[Event]:
        """Yield the events since the last call. Only the newest frame update is included."""
        for waiting in (self._events, self._updates):
            while waiting:
                yield waiting.popleft()

    @property
    def is_stopping(self) -> bool:
        return self._stopped_at is not None

    def stop(self) -> None:
        assert self._process.stdin
        self._stopped_at = self._stopped_at or time.monotonic()
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def poll(self) -> int | None:
        """Return the exit status, once the job has ended and all its output has been read."""
        if self._stopped_at and time.monotonic() > self._stopped_at + _STOP_SECONDS:
            self._process.kill()  # Its cleanup process then ends the browser and releases the keys.
        return None if self._readers[0].is_alive() else self._process.poll()

    def close(self) -> None:
        self.stop()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                try:
                    event = Line.model_validate_json(line).root
                except ValidationError:  # This is a library's output or a traceback.
                    event = Note(text=line.decode(errors="replace").rstrip(), level="warning")
                if isinstance(event, FrameUpdate):
                    self._updates.append(event)
                else:
                    self._events.append(event)
