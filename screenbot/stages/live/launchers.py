"""Opens the three live stages: `screen`, `window` and `virtual`."""

import contextlib
import logging
import sys
import threading
from collections.abc import Iterator

from screenbot.desktop.connection import Desktop, has_display, is_wayland
from screenbot.desktop.focus import FocusGuard
from screenbot.desktop.listener import STOP_KEY, stop_key
from screenbot.desktop.sender import RELOAD_KEYS, InputSender
from screenbot.spec.errors import NotFoundError, StageLostError
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages import cleanup
from screenbot.stages.browser.process import SOFTWARE_GRAPHICS, start_browser
from screenbot.stages.display import nested_display, virtual_display
from screenbot.stages.live.screen import Screen
from screenbot.stages.live.stage import Devices, LiveStage
from screenbot.stages.live.tab import Tab
from screenbot.stages.sources import game_address

log = logging.getLogger(__name__)

if sys.platform == "linux":
    from Xlib.error import ConnectionClosedError as _DisplayClosedError
else:
    _DisplayClosedError = ConnectionError


def window_size(page: PageSpec) -> tuple[int, int]:
    """Return a size that fits the game, the page around it and the browser's bars."""
    if viewport := page.source.viewport:
        return viewport[0] + 16, viewport[1] + 160
    width, height = page.size
    return max(1024, width + 200), max(640, height + 320)


@contextlib.contextmanager
def live_stage(page: PageSpec, launch: Launch) -> Iterator[LiveStage]:
    try:
        with contextlib.ExitStack() as stack:
            address = None if launch.stage == "screen" else game_address(page, launch, stack)
            desktop = open_desktop(page, launch, stack)
            devices = _open_devices(page, launch, desktop, stack)
            if tab := open_tab(page, launch, address, desktop, stack) if address else None:
                tab.browser.guard.listen()
                tab.load()
            stack.callback(devices.sender.release_all)  # This runs before the game's window closes.
            yield LiveStage(page, devices, tab, launch.reload_minutes)
    except _DisplayClosedError:
        raise StageLostError("The display was closed. Run the command again.") from None


def open_desktop(page: PageSpec, launch: Launch, stack: contextlib.ExitStack) -> Desktop:
    if launch.stage == "virtual":
        return stack.enter_context(virtual_display(window_size(page)))
    if launch.stage == "screen" and is_wayland():
        raise NotFoundError("Wayland lets no program read the screen. Use --stage window.")
    if not has_display():
        raise NotFoundError("There is no display. Use --stage virtual, which needs none.")
    return stack.enter_context(nested_display(window_size(page))) if is_wayland() else {}


def open_tab(
    page: PageSpec, launch: Launch, address: str, desktop: Desktop, stack: contextlib.ExitStack
) -> Tab:
    """Start a browser with a blank window of the right size for the game."""
    width, height = window_size(page)
    flags = ["--window-position=0,0", f"--window-size={width},{height}"]
    if desktop:
        flags += [*SOFTWARE_GRAPHICS, "--force-device-scale-factor=1"]  # Our own displays have no GPU.
    browser = stack.enter_context(start_browser(launch, flags, desktop))
    if viewport := page.source.viewport:
        browser.set_viewport(viewport)
    return Tab(page, browser, address)


def _open_devices(page: PageSpec, launch: Launch, desktop: Desktop, stack: contextlib.ExitStack) -> Devices:
    # On Windows mss must come first, as it sets how the process sees scaled screens.
    screen = stack.enter_context(contextlib.closing(Screen(desktop)))
    focus = stack.enter_context(contextlib.closing(FocusGuard(desktop)))
    stop = threading.Event()
    if launch.stage != "virtual":
        stop = stack.enter_context(stop_key(desktop))
        # Wayland sends a key only to the window that has the focus.
        log.info("Press %s to stop%s.", STOP_KEY, ", in the game's window" if is_wayland() else "")
        keys = [*page.keys, *RELOAD_KEYS]
        stack.enter_context(cleanup.if_killed(cleanup.release_keys, desktop, keys))
    sender = stack.enter_context(contextlib.closing(InputSender(desktop)))
    return Devices(
        screen, sender, focus, stop, desktop, is_shared=launch.is_on_users_screen and not is_wayland()
    )
