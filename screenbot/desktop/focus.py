"""Tracks which window has the keyboard focus, and where the game's window is."""

import contextlib
import sys
import time
from collections.abc import Hashable
from typing import Any

from screenbot.desktop.connection import Desktop, connecting_to, uninterrupted
from screenbot.spec.inputs import Pixel

# A window manager takes the keyboard for a moment for each of its shortcuts.
_GRAB_SECONDS = 0.3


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

    def title(self, window: Hashable) -> str:
        listed = (each for each in self._front_to_back() if each["kCGWindowNumber"] == window)
        return next((str(each.get("kCGWindowName", "")) for each in listed), "")

    def is_keyboard_taken(self, window: Hashable) -> bool:
        return bool((self._quartz.CGSessionCopyCurrentDictionary() or {}).get("CGSSessionScreenIsLocked"))

    def close(self) -> None:
        """Nothing is held open."""

    def _front_to_back(self) -> list[Any]:
        listed = self._quartz.CGWindowListCopyWindowInfo(self._quartz.kCGWindowListOptionOnScreenOnly, 0)
        return [each for each in listed if each["kCGWindowLayer"] == 0]  # Ordinary windows lie in layer 0.


if sys.platform == "win32":
    import ctypes
    import ctypes.wintypes

    _ROOT = 2  # GA_ROOT
    _TITLE_LENGTH = 512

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

        def title(self, window: Hashable) -> str:
            text = ctypes.create_unicode_buffer(_TITLE_LENGTH)
            ctypes.windll.user32.GetWindowTextW(window, text, _TITLE_LENGTH)
            return str(text.value)

        def is_keyboard_taken(self, window: Hashable) -> bool:
            """Return False, as the lock screen takes the foreground."""
            return False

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
            self._watched: Hashable = None
            self._is_grabbed = False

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

        @uninterrupted()
        def title(self, window: Hashable) -> str:
            """Return the title of the window, or of the nearest one round it that has one."""
            name = self._display.get_atom("_NET_WM_NAME")
            resource = (
                self._display.create_resource_object("window", window) if isinstance(window, int) else None
            )
            with contextlib.suppress(error.XError):
                while resource and resource != self._root:
                    if text := resource.get_full_property(name, X.AnyPropertyType):
                        return bytes(text.value).decode(errors="replace")
                    resource = resource.query_tree().parent
            return ""

        @uninterrupted()
        def is_keyboard_taken(self, window: Hashable) -> bool:
            """Return whether another program has grabbed the keyboard, as a locker does. The focus stays."""
            if window != self._watched and isinstance(window, int):
                self._watched, self._is_grabbed = window, False
                resource = self._display.create_resource_object("window", window)
                resource.change_attributes(event_mask=X.FocusChangeMask, onerror=error.CatchError())
                self._display.flush()
            while self._display.pending_events():
                event = self._display.next_event()
                if event.type in (X.FocusIn, X.FocusOut) and event.mode in (X.NotifyGrab, X.NotifyUngrab):
                    has_left = event.type == X.FocusOut and event.detail != X.NotifyInferior
                    self._is_grabbed = has_left and event.mode == X.NotifyGrab
            return self._is_grabbed

        def close(self) -> None:
            self._display.close()


class FocusGuard:
    """Tells whether input would reach the game's window."""

    def __init__(self, desktop: Desktop) -> None:
        with connecting_to(desktop):
            self._windows = _Windows()
        self._game_window: Hashable = None
        self._bounds: Hashable = None
        self._taken_since: float | None = None

    def claim(self, clicked: Pixel | None = None) -> None:
        """Record as the game's the window that was clicked at a point, or else the one with the focus."""
        self._game_window = self._windows.clicked(clicked) if clicked else self._windows.focused()
        self.has_moved()
        self.is_locked()

    def is_ours(self) -> bool:
        return self._windows.focused() == self._game_window

    def is_locked(self) -> bool:
        """Return whether a screen lock or the like gets the keys, though the game's window has the focus."""
        if not self._windows.is_keyboard_taken(self._game_window):
            self._taken_since = None
            return False
        self._taken_since = self._taken_since or time.monotonic()
        return time.monotonic() - self._taken_since >= _GRAB_SECONDS

    def title(self) -> str:
        return self._windows.title(self._game_window)

    def is_gone(self) -> bool:
        return self._game_window is not None and self._windows.bounds(self._game_window) is None

    def has_moved(self) -> bool:
        """Return whether the game's window has moved or changed size since the last call."""
        before, self._bounds = self._bounds, self._windows.bounds(self._game_window)
        return before != self._bounds

    def close(self) -> None:
        self._windows.close()
