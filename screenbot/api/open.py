"""The `open` command shows a game for a person to play. Nothing is captured and no key is pressed."""

import contextlib
import logging
import time
from pathlib import Path

from screenbot.desktop.connection import has_display
from screenbot.spec.errors import NotFoundError, StageLostError
from screenbot.spec.launch import LaunchOptions
from screenbot.stages.browser.find import check_browser_has
from screenbot.stages.launch import make_launch
from screenbot.stages.live.launchers import open_tab
from screenbot.stages.sources import game_address
from screenbot.store.games import load_game

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.5


def open_game(game: str | Path, options: LaunchOptions) -> None:
    """Show a game in a window of its own, until that is closed."""
    loaded = load_game(game)
    launch = make_launch(options, "window")
    check_browser_has(loaded.page, launch)
    with contextlib.ExitStack() as stack:
        address = game_address(loaded.page, launch, stack)
        if not has_display():
            raise NotFoundError("There is no display to show the game on. Run this on a desktop.")
        tab = open_tab(loaded.page, launch, address, {}, stack)
        tab.load()
        window = tab.browser
        window.devtools.call("Page.bringToFront")  # Otherwise keys go to the address bar.
        log.info("%s is open. Close its window or press Ctrl-C to end.", loaded.calibration.title)
        # Poll the page rather than the process, which on macOS outlives its last window.
        with contextlib.suppress(StageLostError):
            while True:
                time.sleep(_CHECK_SECONDS)
                window.devtools.call("Target.getTargetInfo")
