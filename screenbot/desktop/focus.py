"""Tracks which window has the keyboard focus, and where the game's window is."""

import sys
from collections.abc import Hashable
from typing import Any

from screenbot.desktop.connection import Desktop, connecting_to, uninterrupted
from screenbot.spec.inputs import Pixel


class _QuartzWindows:
    def __init__(self) -> None:
        import Quartz  # It comes with pynput.

        self._quartz: Any = Quartz

    def focused(self) -> Hashable:
        return next((each["kCGWindowNumber"] for each in self._front_to_back()), None)

    def clicked(self, point: Pixel) -> Hashable:
        for window in self._front_to_back():
            box = window["kCGWindowBounds"]
            if 0 <= point[0] - box["X"] < box["Width"] and 0 <= point[1] - box["Y"] < box["Height"]:
                return int(window["kCGWindowNumber"])
        return self.focused()  # The game is no ordinary window, as when it takes a whole display.

    def bounds(self, window: Hashable) -> Hashable:
        only_this = self._quartz.kCGWindowListOptionIncludingWindow
        listed = window and self._quartz.CGWindowListCopyWindowInfo(only_this, window)
        return tuple(sorted(listed[0]["kCGWindowBounds"].items())) if listed else None

    def close(self) -> None:
        """Nothing is held open."""

    def _front_to_back(self) -> list[Any]:
        listed = self._quartz.CGWindowListCopyWindowInfo(self._quartz.kCGWindowListOptionOnScreenOnly, 0)
        return [each for each in listed if each["kCGWindowLayer"] == 0]  # Ordinary windows lie in layer 0.


if sys.platform == "win32":
    import ctypes
    import ctypes.wintypes

    _ROOT = 2  # GA_ROOT

    class _Windows:
        def focused(self) -> Hashable:
            return int(ctypes.windll.user32.GetForegroundWindow())

        def clicked(self, point: Pixel) -> Hashable:
            user32 = ctypes.windll.user32
            return int(user32.GetAncestor(user32.WindowFromPoint(ctypes.wintypes.POINT(*point)), _ROOT))

        def bounds(self, window: Hashable) -> Hashable:
            box = ctypes.wintypes.RECT()
            if not ctypes.windll.user32.GetWindowRect(window, ctypes.byref(box)):
                return None
            return box.left, box.top, box.right, box.bottom

        def close(self) -> None:
            """Nothing is held open."""

elif sys.platform == "darwin":
    _Windows = _QuartzWindows

else:
    from Xlib import X, display, error

    class _Windows:
        def __init__(self) -> None:
            self._display = display.Display()
            self._root = self._display.screen().root

        @uninterrupted()
        def focused(self) -> Hashable:
            window = self._display.get_input_focus().focus
            if window in (X.PointerRoot, self._root):  # With no window manager, keys follow the pointer.
                window = self._root.query_pointer().child
            return getattr(window, "id", None)

        def clicked(self, point: Pixel) -> Hashable:
            """Return the focused window. On X11 that is often a hidden child of the one at the point."""
            return self.focused()

        @uninterrupted()
        def bounds(self, window: Hashable) -> Hashable:
            if not isinstance(window, int):
                return None
            resource = self._display.create_resource_object("window", window)
            try:
                corner, size = self._root.translate_coords(resource, 0, 0), resource.get_geometry()
            except error.XError:
                return None
            return corner.x, corner.y, size.width, size.height

        def close(self) -> None:
            self._display.close()


class FocusGuard:
    """Tells whether input would reach the game's window."""

    def __init__(self, desktop: Desktop) -> None:
        with connecting_to(desktop):
            self._windows = _Windows()
        self._game_window: Hashable = None
        self._bounds: Hashable = None

    def claim(self, clicked: Pixel | None = None) -> None:
        """Record as the game's the window that was clicked at a point, or else the one with the focus."""
        self._game_window = self._windows.clicked(clicked) if clicked else self._windows.focused()
        self.has_moved()

    def is_ours(self) -> bool:
        return self._windows.focused() == self._game_window

    def is_gone(self) -> bool:
        return self._game_window is not None and self._windows.bounds(self._game_window) is None

    def has_moved(self) -> bool:
        """Return whether the game's window has moved or changed size since the last call."""
        before, self._bounds = self._bounds, self._windows.bounds(self._game_window)
        return before != self._bounds

    def close(self) -> None:
        self._windows.close()
