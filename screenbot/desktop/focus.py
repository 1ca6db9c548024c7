"""Tracks which window has the keyboard focus, and where the game's window is."""

import time
from collections.abc import Hashable

from screenbot.desktop.connection import Desktop, connecting_to
from screenbot.desktop.windows import Listed, Windows
from screenbot.spec.errors import NotFoundError
from screenbot.spec.inputs import Pixel

# A window manager takes the keyboard for a moment for each of its shortcuts.
_GRAB_SECONDS = 0.3
_SMALLEST_SIDE = 32


class FocusGuard:
    """Tells whether input would reach the game's window."""

    def __init__(self, desktop: Desktop) -> None:
        with connecting_to(desktop):
            self._windows = Windows()
        self._game_window: Hashable = None
        self._bounds: Hashable = None
        self._taken_since: float | None = None

    def claim(self, clicked: Pixel | None = None) -> None:
        """Record as the game's the window that was clicked at a point, or else the one with the focus."""
        self._game_window = self._windows.clicked(clicked) if clicked else self._windows.focused()
        self.has_moved()
        self.is_locked()

    def window_titled(self, title: str) -> Listed:
        """Return the one window with these words in its title. Raise `NotFoundError` with the choices."""
        listed = [
            each for each in self._windows.listed() if each.title and min(each.box[2:]) >= _SMALLEST_SIDE
        ]
        # A terminal may show the command, with these very words, in its own title.
        matching = [
            each
            for each in listed
            if title.casefold() in each.title.casefold() and "screenbot " not in each.title
        ]
        matching = [each for each in matching if each.title == title] or matching
        if len(matching) == 1:
            return matching[0]
        titles = ", ".join(f'"{each.title}"' for each in matching or listed) or "none"
        if matching:
            raise NotFoundError(f'Several windows have "{title}" in their title: {titles}. Give more of it.')
        raise NotFoundError(
            f'No window has "{title}" in its title. Open the game. These windows show: {titles}.'
        )

    def activate(self, window: Listed) -> None:
        """Bring a window to the front and give it the focus, with no click."""
        self._windows.activate(window.window)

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
