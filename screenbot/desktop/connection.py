"""Connects to the user's desktop or a private X display, and keeps signals out of requests to it."""

import contextlib
import functools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping

Desktop = Mapping[str, str]
"""The environment variables that select a display. The user's own display needs none."""

_ENDING_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
ENDING_SIGNALS = [getattr(signal, name) for name in _ENDING_NAMES if hasattr(signal, name)]
_LONGEST_DEFERRAL_SECONDS = 1
_environment_lock = threading.RLock()


@contextlib.contextmanager
def connecting_to(desktop: Desktop) -> Iterator[None]:
    """Set the display's environment variables in the block, as pynput and mss read them when built."""
    with _environment_lock:
        before = {name: os.environ.get(name) for name in desktop}
        os.environ.update(desktop)
        try:
            yield
        finally:
            for name, value in before.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value


def is_wayland() -> bool:
    session = os.environ.get("XDG_SESSION_TYPE")
    return sys.platform == "linux" and (session == "wayland" or bool(os.environ.get("WAYLAND_DISPLAY")))


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


def interrupt_main_thread() -> None:
    """Act as Ctrl-C does, from any thread. A background job ignores SIGINT, and is sent SIGTERM instead."""
    if number := next((each for each in ENDING_SIGNALS if callable(signal.getsignal(each))), None):
        if sys.platform == "win32":
            signal.raise_signal(number)
        else:
            signal.pthread_kill(threading.main_thread().ident or 0, number)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Defer any signal that arrives inside the block until the block ends.

    An exception in the middle of a python-xlib request leaves the connection marked as busy. The next
    request, which is the one that releases the keys, would then wait for ever. A block that has lasted a
    second is stuck already, and defers no more signals.
    """
    caught: list[int] = []
    deadline = time.monotonic() + _LONGEST_DEFERRAL_SECONDS

    def defer(handler: Callable[..., object], number: int, frame: object) -> None:
        if time.monotonic() < deadline:
            caught.append(number)
        else:
            caught.clear()
            handler(number, frame)

    try:
        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():  # No other runs handlers.
                for number in ENDING_SIGNALS:
                    if callable(handler := signal.getsignal(number)):
                        stack.callback(signal.signal, number, handler)
                        signal.signal(number, functools.partial(defer, handler))
            yield
    finally:
        if caught:
            signal.raise_signal(caught[0])
