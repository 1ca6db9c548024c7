"""One take, filmed on a thread of its own."""

import threading
import time

from screenbot.api.calibrate.cameras import Camera
from screenbot.api.calibrate.footage import Footage
from screenbot.spec.errors import BadInputError, ScreenbotError
from screenbot.spec.protocols import Pixels

_SHOWN_SECONDS = 1 / 30
_KEPT_SECONDS = 1 / 15
_LONGEST_WAIT_SECONDS = 1


class Take:
    def __init__(self, camera: Camera, footage: Footage) -> None:
        self._camera, self._footage = camera, footage
        self._stop = threading.Event()
        self._changed = threading.Condition()
        self._latest: Pixels | None = None
        self.problem: str | None = None
        """Why it ended by itself."""
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def next_picture(self) -> Pixels | None:
        """None if there is none yet, or the take is over."""
        with self._changed:
            self._changed.wait(_LONGEST_WAIT_SECONDS)
        return self._latest

    @property
    def is_over(self) -> bool:
        return not self._thread.is_alive()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            with self._camera.rolling(self._footage):
                self._film()
        except ScreenbotError as error:
            self.problem = str(error)
        finally:
            self._latest = None

    def _film(self) -> None:
        footage, kept = self._footage, 0.0
        if footage.is_full:
            raise BadInputError("There is no room for more frames. Mark these, or run the command again.")
        footage.takes.append(len(footage))
        while not footage.is_full:
            began = time.monotonic()
            self._latest = picture = self._camera.picture()
            with self._changed:
                self._changed.notify_all()
            if began - kept >= _KEPT_SECONDS:
                footage.add(time.monotonic(), picture)
                kept = began
            if self._stop.wait(max(0, began + _SHOWN_SECONDS - time.monotonic())):
                return
