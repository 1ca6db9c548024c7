"""Tracks which window has the keyboard focus, and where the game's window is."""

import sys
from collections.abc import Hashable

from screenbot.desktop.connection import Desktop, connecting_to, uninterrupted

if sys.platform == "win32":
    import ctypes
    import ctypes.wintypes

    class _Windows:
        def focused(self) -> Hashable:
            return int(ctypes.windll.user32.GetForegroundWindow())

        def bounds(self, window: Hashable) -> Hashable:
            box = ctypes.wintypes.RECT()
            ctypes.windll.user32.GetWindowRect(window, ctypes.byref(box))
            return box.left, box.top, box.right, box.bottom

        def close(self) -> None:
            """Nothing is held open."""

elif sys.platform == "darwin":

    class _Windows:
        def focused(self) -> Hashable:
            import Quartz  # It comes with pynput.

            listed = Quartz.CGWindowListCopyWindowInfo(Quartz.kCGWindowListOptionOnScreenOnly, 0)
            # The list runs from front to back, and ordinary windows lie in layer 0.
            return next((each["kCGWindowNumber"] for each in listed if each["kCGWindowLayer"] == 0), None)

        def bounds(self, window: Hashable) -> Hashable:
            import Quartz

            listed = Quartz.CGWindowListCopyWindowInfo(Quartz.kCGWindowListOptionIncludingWindow, window)
            return tuple(sorted(listed[0]["kCGWindowBounds"].items())) if listed else None

        def close(self) -> None:
            """Nothing is held open."""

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

    def claim(self) -> None:
        """Record the window that has the focus now as the game's."""
        self._game_window = self._windows.focused()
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
