"""Ends the command when it was asked to stop and is stuck in a call to the display.

No exception can leave a call that waits inside a C library, and the clean-up would only wait for the same
display. The clean-up process releases the keys and closes the browser instead.
"""

import contextlib
import os
import signal
import socket
import sys
import threading
import time
import traceback
from types import FrameType

from screenbot.desktop.connection import ENDING_SIGNALS

_DISPLAY_LIBRARIES = ("Xlib", "mss", "pynput")
_STUCK_SECONDS = 2
_MESSAGE = b"Error: The display does not answer, so screenbot stopped without waiting for it.\n"


def exit_if_stuck_after_a_signal() -> None:
    """Start to watch for signals. Call it once, from the main thread of a process of our own."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    # The interpreter writes to this socket even while no Python code can run in the main thread.
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)
    threading.Thread(target=_watch, args=(receiver,), daemon=True).start()


def _watch(signals: socket.socket) -> None:
    while (received := signals.recv(1)) and received[0] not in ENDING_SIGNALS:
        pass
    while received:
        call = _display_call()
        time.sleep(_STUCK_SECONDS)
        if call and call is _display_call():
            with contextlib.suppress(OSError):
                os.write(2, _MESSAGE)
            os._exit(1)


def _display_call() -> FrameType | None:
    """Return the main thread's outermost frame in a display library, if it is in one."""
    innermost = sys._current_frames().get(threading.main_thread().ident or 0)
    frames = [frame for frame, _ in traceback.walk_stack(innermost)] if innermost else []
    libraries = (each for each in reversed(frames) if _package(each) in _DISPLAY_LIBRARIES)
    return next(libraries, None)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
