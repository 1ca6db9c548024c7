"""Starts the headless browser that suits a page best."""

import contextlib
from dataclasses import dataclass

from screenbot.spec.launch import Launch
from screenbot.stages.browser.find import find_browser, find_headless_shell, is_headless_shell
from screenbot.stages.browser.process import Browser, graphics_flags, start_browser

_FLAGS = (
    "--headless",
    "--force-device-scale-factor=1",
    "--mute-audio",
    "--kiosk",  # This saves painting a toolbar.
    "--in-process-gpu",  # This saves a copy of each screenshot. It is undone for WebGL.
    "--allow-pre-commit-input",  # Otherwise input is dropped until the first real frame.
    # With these three, a picture never shows work that the browser does on the real clock.
    "--disable-threaded-animation",
    "--disable-checker-imaging",
    "--disable-smooth-scrolling",
    # This replaces the general list. The browser's own pages and a spare process cost more than a load does.
    "--disable-features=Translate,BackForwardCache,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "RenderDocument,SpareRendererForSitePerProcess,DeferRendererTasksAfterInput,PaintHolding",
)


@dataclass(frozen=True)
class BrowserNeeds:
    """What a page has been found to need."""

    whole_browser: bool = False
    """The headless shell will not do."""
    webgl: bool = False
    screenshots: bool = False
    """Most captures are screenshots."""


def start_stepped_browser(
    launch: Launch, link_flag: str, needs: BrowserNeeds
) -> contextlib.AbstractContextManager[Browser]:
    shell = None if needs.whole_browser else find_headless_shell(launch.browser)
    program = shell or find_browser(launch.browser)
    flags = [*_FLAGS, *graphics_flags(needs.webgl), link_flag]
    if needs.webgl:
        flags.remove("--in-process-gpu")
    # A screenshot then waits for no display. A canvas would be slower, as each step would be painted.
    flags += ["--disable-frame-rate-limit"] * (needs.screenshots and not is_headless_shell(program))
    launch = launch.model_copy(update={"browser": str(program)})
    return start_browser(launch, flags, {}, frames_on_demand=is_headless_shell(program))
