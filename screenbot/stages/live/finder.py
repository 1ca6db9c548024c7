"""Finds a game on a desktop, and notices when it has left its place."""

import time

from screenbot.desktop.focus import FocusGuard
from screenbot.spec.geometry import View
from screenbot.spec.page import PageSpec
from screenbot.stages.live.cover import find_by_cover, find_page
from screenbot.stages.live.outline import Outline
from screenbot.stages.live.screen import Screen, Window
from screenbot.stages.live.tab import Tab

_SCROLL_SECONDS = 0.25


class GameFinder:
    """A game whose page we opened is looked for in that page's window alone, if the desktop `is_shared`."""

    def __init__(
        self, page: PageSpec, screen: Screen, focus: FocusGuard, tab: Tab | None, is_shared: bool
    ) -> None:
        self._page, self._screen, self._tab, self._is_shared = page, screen, tab, is_shared
        self._focus, self._title = focus, None if tab else page.source.window
        self._window: Window | None = None
        self._outline: Outline | None = None

    def find_new(self) -> View | None:
        """Find the game in a page that has just loaded."""
        self._outline = None
        if self._title:
            self._focus.activate(self._focus.window_titled(self._title))
            time.sleep(_SCROLL_SECONDS)
            return self.by_finders()
        if not self._knows_where_to_look():
            return None
        if view := self._at_known_place():
            return view
        if self._tab and not self._page.source.at and self._tab.browser.scroll_to_canvas(self._page.size):
            time.sleep(_SCROLL_SECONDS)  # The screen still shows the page as it was.
        return self.by_finders()

    def find_again(self) -> View | None:
        """Find a game that is not where it was. Here its finders come before its place in the page."""
        return (self.by_finders() or self._at_known_place()) if self._knows_where_to_look() else None

    def by_finders(self) -> View | None:
        if self._title:
            left, top, width, _ = self._focus.window_titled(self._title).box
            return View(left, top, width / self._page.size[0], self._page.size)
        return self._screen.find(self._page, self._window) if self._knows_where_to_look() else None

    def forget_window(self) -> None:
        self._window = self._outline = None

    def has_lost_outline(self, view: View) -> bool:
        """Return whether the game's edges have gone since they were first seen in this view."""
        if self._outline and self._outline.view == view:
            return self._outline.is_broken()
        self.note_outline(view)
        return False

    def note_outline(self, view: View) -> None:
        self._outline = Outline(self._screen, view)

    def is_still_shown(self) -> bool:
        """Return whether there is a sign of the game: its edges where they were, or a finder that sees it."""
        outline = self._outline
        return bool((outline and outline.is_visible and not outline.is_broken()) or self.by_finders())

    def _knows_where_to_look(self) -> bool:
        if self._tab and self._is_shared and not self._window:
            self._window = find_page(self._tab.browser, self._screen)
            return self._window is not None
        return True

    def _at_known_place(self) -> View | None:
        return find_by_cover(self._page, self._tab.browser, self._screen, self._window) if self._tab else None
