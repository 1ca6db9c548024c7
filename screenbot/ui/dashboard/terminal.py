"""Keep the dashboard from hanging when its terminal closes."""

import contextlib
import io
import sys
from collections.abc import Iterator
from typing import Any


class _Line(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextlib.contextmanager
def closable_terminal() -> Iterator[None]:
    """Drop what is drawn after the terminal has closed.

    Textual writes to `sys.__stderr__` from a thread. A failed write ends that thread, and the application
    then waits for ever for room in its queue.
    """
    before = sys.__stderr__
    line = io.BufferedWriter(_Line(sys.stderr.fileno(), "w", closefd=False))
    with io.TextIOWrapper(line, sys.stderr.encoding, sys.stderr.errors) as stream:
        sys.__stderr__ = stream  # type: ignore[misc]
        try:
            yield
        finally:
            sys.__stderr__ = before  # type: ignore[misc]
