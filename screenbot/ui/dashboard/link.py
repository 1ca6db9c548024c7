"""The dashboard's end of a job."""

import contextlib
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import IO

from pydantic import ValidationError

from screenbot.ui.dashboard.messages import Event, Line, Note, Order, Pace, Sight

_STOP_SECONDS = 10
_MOST_UNREAD_EVENTS = 1000


class Link:
    def __init__(self, order: Order) -> None:
        self.order = order
        self._stopped_at: float | None = None
        self._events: deque[Event] = deque(maxlen=_MOST_UNREAD_EVENTS)
        self._sights: deque[Sight] = deque(maxlen=1)
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.job"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # When the terminal closes, the job must live to save its checkpoint.
        )
        self._readers = [
            threading.Thread(target=self._read, args=(pipe,), daemon=True)
            for pipe in (process.stdout, process.stderr)
        ]
        for reader in self._readers:
            reader.start()
        self.tell(order)

    def tell(self, message: Order | Pace) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # The job has ended, or is stopping.
            self._process.stdin.write(message.model_dump_json().encode() + b"\n")
            self._process.stdin.flush()

    def news(self) -> Iterator[Event]:
        """What has come since the last call. Of the sights, only the newest."""
        for waiting in (self._events, self._sights):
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
        """The exit status, once the job has ended and all that it said has been read."""
        if self._stopped_at and time.monotonic() > self._stopped_at + _STOP_SECONDS:
            self._process.kill()  # Its cleanup then ends the browser and lets go of the keys.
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
                except ValidationError:  # A library's chatter, or a traceback.
                    event = Note(text=line.decode(errors="replace").rstrip(), level="warning")
                if isinstance(event, Sight):
                    self._sights.append(event)
                else:
                    self._events.append(event)
