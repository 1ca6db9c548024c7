"""Asks each system about its windows: which there are, where they lie, and which has the focus."""

import contextlib
import sys
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from screenbot.desktop.connection import uninterrupted
from screenbot.spec.inputs import Pixel


class Listed(NamedTuple):
    window: Hashable
    title: str
    box: tuple[int, int, int, int]
    """The left, top, width and height of what it shows, in the desktop's points."""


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

    def listed(self) -> Iterator[Listed]:
        for each in self._front_to_back():
            left, top, width, height = (
                round(each["kCGWindowBounds"][side]) for side in ("X", "Y", "Width", "Height")
            )
            title = each.get("kCGWindowName") or each.get("kCGWindowOwnerName", "")
            yield Listed(int(each["kCGWindowNumber"]), str(title), (left, top, width, height))

    def activate(self, window: Hashable) -> None:
        import AppKit  # It comes with pynput.

        for each in self._front_to_back():
            if each["kCGWindowNumber"] == window:
                owner = AppKit.NSRunningApplication.runningApplicationWithProcessIdentifier_(
                    each["kCGWindowOwnerPID"]
                )
                owner.activateWithOptions_(AppKit.NSApplicationActivateIgnoringOtherApps)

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
    _NEXT = 2  # GW_HWNDNEXT
    _TITLE_LENGTH = 512

    class Windows:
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

        def listed(self) -> Iterator[Listed]:
            user32 = ctypes.windll.user32
            window = user32.GetTopWindow(None)
            while window:
                box, corner = ctypes.wintypes.RECT(), ctypes.wintypes.POINT(0, 0)
                if user32.IsWindowVisible(window) and user32.GetClientRect(window, ctypes.byref(box)):
                    user32.ClientToScreen(window, ctypes.byref(corner))
                    yield Listed(int(window), self.title(window), (corner.x, corner.y, box.right, box.bottom))
                window = user32.GetWindow(window, _NEXT)

        def activate(self, window: Hashable) -> None:
            ctypes.windll.user32.SetForegroundWindow(window)

        def is_keyboard_taken(self, window: Hashable) -> bool:
            """Return False, as the lock screen takes the foreground."""
            return False

        def close(self) -> None:
            """Nothing is held open."""

elif sys.platform == "darwin":
    Windows = _QuartzWindows

else:
    from Xlib import X, display, error, protocol

    _FROM_A_PAGER = 2  # A window manager obeys such a request as it would the user.

    class Windows:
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
            resource = (
                self._display.create_resource_object("window", window) if isinstance(window, int) else None
            )
            with contextlib.suppress(error.XError):
                while resource and resource != self._root:
                    if title := self._own_title(resource):
                        return title
                    resource = resource.query_tree().parent
            return ""

        @uninterrupted()
        def listed(self) -> list[Listed]:
            return list(self._listed_in(self._root))

        @uninterrupted()
        def activate(self, window: Hashable) -> None:
            assert isinstance(window, int)
            resource, ignored = self._display.create_resource_object("window", window), error.CatchError()
            request = protocol.event.ClientMessage(
                window=resource,
                client_type=self._display.get_atom("_NET_ACTIVE_WINDOW"),
                data=(32, [_FROM_A_PAGER, X.CurrentTime, 0, 0, 0]),
            )
            self._root.send_event(request, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
            # With no window manager, nobody answers that request.
            resource.configure(stack_mode=X.Above, onerror=ignored)
            resource.set_input_focus(X.RevertToParent, X.CurrentTime, onerror=ignored)
            self._display.sync()

        def _listed_in(self, parent: Any) -> Iterator[Listed]:
            """Yield the titled windows within one. A window manager's frame may have the title too."""
            for child in parent.query_tree().children:
                with contextlib.suppress(error.XError):
                    if child.get_attributes().map_state != X.IsViewable:
                        continue
                    title, inner = self._own_title(child), list(self._listed_in(child))
                    if not title or any(each.title == title for each in inner):
                        yield from inner
                    else:
                        corner, size = self._root.translate_coords(child, 0, 0), child.get_geometry()
                        yield Listed(child.id, title, (corner.x, corner.y, size.width, size.height))

        def _own_title(self, window: Any) -> str:
            names = (
                window.get_full_property(self._display.get_atom(each), X.AnyPropertyType)
                for each in ("_NET_WM_NAME", "WM_NAME")
            )
            return next((bytes(each.value).decode(errors="replace") for each in names if each), "")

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
