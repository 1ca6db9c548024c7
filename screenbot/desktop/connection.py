"""Which desktop to work on: the user's, or an X display of our own."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping

Desktop = Mapping[str, str]
"""The environment variables that lead to a display. The user's own needs none."""

_environment_lock = threading.RLock()


@contextlib.contextmanager
def connecting_to(desktop: Desktop) -> Iterator[None]:
    """pynput and mss take no display as an argument: they read the environment when they are built."""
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


_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal that comes inside the block is handled at its end.

    An exception in the middle of a python-xlib request leaves the connection marked as busy. The next
    request, which is the one that releases the keys, would then wait for ever.
    """
    caught: list[int] = []
    try:
        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():  # Handlers run on no other.
                for number in _ENDING_SIGNALS:
                    if callable(handler := signal.getsignal(number)):
                        stack.callback(signal.signal, number, handler)
                        signal.signal(number, lambda number, _: caught.append(number))
            yield
    finally:
        if caught:
            signal.raise_signal(caught[0])
