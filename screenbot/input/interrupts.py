"""Holding Ctrl-C back for the length of a call that must not be cut short."""

import contextlib
import signal
import threading
from collections.abc import Iterator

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
