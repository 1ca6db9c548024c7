"""Hearing the keyboard and the mouse, through pynput."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, Literal

from screenbot.input.desktop import Desktop, connecting_to


@contextlib.contextmanager
def listening(
    desktop: Desktop, device: Literal["keyboard", "mouse"], **handlers: Callable[..., None]
) -> Iterator[None]:
    """Call pynput's `handlers`, such as `on_press`, on a thread of their own."""
    with connecting_to(desktop):
        import pynput  # Late, as the import itself needs a display.

        base: Any = getattr(pynput, device).Listener

        class Listener(base):  # type: ignore[misc]
            def run(self) -> None:
                with contextlib.suppress(Exception):  # The stage tells of a display that has gone.
                    super().run()

        listener = Listener(**handlers)
        listener.start()
        listener.wait()
    try:
        yield
    finally:
        with contextlib.suppress(Exception):  # The display may be gone.
            listener.stop()
