"""The three ways to a live stage: `screen`, `window` and `virtual`."""

import contextlib
import logging
import sys
import threading
from collections.abc import Iterator

from screenbot.input.desktop import Desktop, has_display, is_wayland
from screenbot.input.focus import FocusGuard
from screenbot.input.hands import RELOAD_KEYS, Hands
from screenbot.input.stop import STOP_KEY, stop_key
from screenbot.spec.calibration import Game
from screenbot.spec.errors import NotFoundError, StageLostError
from screenbot.spec.launch import Launch
from screenbot.stages import janitor
from screenbot.stages.browser.process import start_browser
from screenbot.stages.display import nested_display, virtual_display
from screenbot.stages.live.screen import Screen
from screenbot.stages.live.stage import LiveStage, Page, Rig
from screenbot.stages.sources import game_address

log = logging.getLogger(__name__)

if sys.platform == "linux":
    from Xlib.error import ConnectionClosedError as _DisplayClosedError
else:
    _DisplayClosedError = ConnectionError


def window_size(game: Game) -> tuple[int, int]:
    """Room for the game, the page round it and the browser's bars."""
    if viewport := game.calibration.source.viewport:
        return viewport[0] + 16, viewport[1] + 160
    width, height = game.calibration.size
    return max(1024, width + 200), max(640, height + 320)


@contextlib.contextmanager
def live_stage(game: Game, launch: Launch) -> Iterator[LiveStage]:
    try:
        with contextlib.ExitStack() as stack:
            address = None if launch.stage == "screen" else game_address(game, launch.source, stack)
            desktop = open_desktop(game, launch, stack)
            rig = _rig(game, launch, desktop, stack)
            page = open_page(game, launch, address, desktop, stack) if address else None
            stack.callback(rig.hands.let_go)  # While the game's window is still there to hear it.
            yield LiveStage(game, rig, page, launch.reload_minutes)
    except _DisplayClosedError:
        raise StageLostError("The display was closed. Run the command again.") from None


def open_desktop(game: Game, launch: Launch, stack: contextlib.ExitStack) -> Desktop:
    if launch.stage == "virtual":
        return stack.enter_context(virtual_display(window_size(game)))
    if launch.stage == "screen" and is_wayland():
        raise NotFoundError("Wayland lets no program read the screen. Use --stage window.")
    if not has_display():
        raise NotFoundError("There is no display. Use --stage virtual, which needs none.")
    return stack.enter_context(nested_display(window_size(game))) if is_wayland() else {}


def open_page(
    game: Game, launch: Launch, address: str, desktop: Desktop, stack: contextlib.ExitStack
) -> Page:
    """A browser window for the game, still blank."""
    width, height = window_size(game)
    flags = ["--window-position=0,0", f"--window-size={width},{height}"]
    if desktop:
        flags += ["--disable-gpu", "--force-device-scale-factor=1"]  # Our own displays have no GPU.
    browser = stack.enter_context(start_browser(launch, flags, desktop))
    if viewport := game.calibration.source.viewport:
        browser.set_viewport(viewport)
    return Page(browser, address)


def _rig(game: Game, launch: Launch, desktop: Desktop, stack: contextlib.ExitStack) -> Rig:
    # On Windows mss must come first, as it sets how the process sees scaled screens.
    screen = stack.enter_context(contextlib.closing(Screen(desktop)))
    focus = stack.enter_context(contextlib.closing(FocusGuard(desktop)))
    stop = threading.Event()
    if launch.stage != "virtual":
        stop = stack.enter_context(stop_key(desktop))
        # Wayland gives a key to the window that has the focus, and lets no other hear it.
        log.info("Press %s to stop%s.", STOP_KEY, ", in the game's window" if is_wayland() else "")
        keys = [*game.calibration.keys, *RELOAD_KEYS]
        stack.enter_context(janitor.if_killed(janitor.release_keys, desktop, keys))
    return Rig(screen, stack.enter_context(contextlib.closing(Hands(desktop))), focus, stop, desktop)
