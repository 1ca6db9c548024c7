"""Tells whether input would reach the game, or something else."""

import math
import re
import time
from collections.abc import Callable

from screenbot.desktop.focus import FocusGuard
from screenbot.stages.live.finder import GameFinder
from screenbot.stages.live.tab import Tab

_PAGE_CHECK_SECONDS = 0.1
_PAINT_SECONDS = 0.25


class InputDestination:
    """`release` lets go of all input, while a doubt is being settled."""

    def __init__(
        self, focus: FocusGuard, tab: Tab | None, finder: GameFinder, release: Callable[[], None]
    ) -> None:
        self._focus, self._tab, self._finder, self._release = focus, tab, finder, release
        self.accept_page()

    def accept_page(self) -> None:
        """Take whatever page the window shows next to be the game's."""
        self._titles: set[str] = set()
        self._page_checked, self._shows_other_page = -math.inf, False

    def why_astray(self) -> str | None:
        """Say why input would reach something else than the game, if it would."""
        if not self._focus.is_ours():
            return "another window has the focus"
        if self._focus.is_locked():
            return "the screen is locked, or another program has taken the keyboard"
        if time.perf_counter() - self._page_checked >= _PAGE_CHECK_SECONDS:
            self._shows_other_page = self._tab.has_lost_focus() if self._tab else self._has_other_title()
            self._page_checked = time.perf_counter()
        return "its window has gone to another tab or page" if self._shows_other_page else None

    def _has_other_title(self) -> bool:
        """Return whether the window has a new title and no longer shows the game, as in another tab."""
        title = re.sub(r"\d+", "", self._focus.title())  # A title may show the score.
        if self._titles and title not in self._titles:
            self._release()
            time.sleep(_PAINT_SECONDS)  # The title changes before the picture does.
            if not self._finder.is_still_shown():
                return True
        self._titles.add(title)
        return False
