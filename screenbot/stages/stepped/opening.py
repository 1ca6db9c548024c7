"""Opens the stepped stage in the headless browser that suits its page best."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from screenbot.spec.errors import NotFoundError
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages.browser.find import find_browser, find_headless_shell, is_headless_shell
from screenbot.stages.browser.process import SOFTWARE_GRAPHICS, Browser, start_browser
from screenbot.stages.network.folder import one_visit
from screenbot.stages.sources import game_address
from screenbot.stages.stepped.link import Link
from screenbot.stages.stepped.stage import SteppedStage, UnseenError

_FLAGS = (
    "--headless",
    "--force-device-scale-factor=1",
    "--mute-audio",
    "--kiosk",  # This saves painting a toolbar.
    "--font-render-hinting=slight",  # The shell would otherwise draw text unlike the whole browser.
    "--in-process-gpu",  # This saves a copy of each screenshot.
    "--allow-pre-commit-input",  # Otherwise input is dropped until the first real frame.
    # With these four, a picture never shows work that the browser does on the real clock.
    "--disable-threaded-animation",
    "--disable-checker-imaging",
    "--disable-smooth-scrolling",
    # An animated picture keeps its first frame. The rest say that there is a mouse, as on a desktop.
    "--blink-settings=imageAnimationPolicy=2,"
    "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    # The browser's own pages and a spare process cost more than a load does.
    "--disable-features=InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "RenderDocument,SpareRendererForSitePerProcess,DeferRendererTasksAfterInput,PaintHolding",
)


@dataclass(frozen=True)
class BrowserNeeds:
    """What a page has been found to need."""

    whole_browser: bool = False
    """The headless shell will not do."""
    screenshots: bool = False
    """Most captures are screenshots."""


@contextlib.contextmanager
def stepped_stage(page: PageSpec, launch: Launch) -> Iterator[SteppedStage]:
    """Open the page in the quickest browser, and start another if the page needs more."""
    with contextlib.ExitStack() as stack:
        link = stack.enter_context(contextlib.closing(Link()))
        stack.enter_context(one_visit())
        address = game_address(page, launch, stack, link.origin)
        needs = BrowserNeeds(whole_browser=address.startswith("chrome:"))
        while True:
            with contextlib.ExitStack() as trial:
                opened = _try_browser(page, launch, link, address, needs, trial)
                if isinstance(opened, SteppedStage):
                    yield opened
                    return
                needs = opened


def _try_browser(
    page: PageSpec, launch: Launch, link: Link, address: str, needs: BrowserNeeds, stack: contextlib.ExitStack
) -> SteppedStage | BrowserNeeds:
    """Return the stage, or what the next browser must have."""
    has_fallback = not needs.whole_browser and find_headless_shell(launch.browser) is not None
    browser = None
    link.disconnect()
    try:
        browser = stack.enter_context(start_stepped_browser(launch, link, needs))
        stage = SteppedStage(page, browser, link, address)
        stage.find_game()
    except NotFoundError as error:
        if has_fallback and (browser is None or isinstance(error, UnseenError)):
            return replace(needs, whole_browser=True)
        raise
    if not (needs.screenshots or browser.has_frames_on_demand) and stage.needs_screenshots():
        return replace(needs, screenshots=True)
    return stage


def start_stepped_browser(
    launch: Launch, link: Link, needs: BrowserNeeds
) -> contextlib.AbstractContextManager[Browser]:
    shell = None if needs.whole_browser else find_headless_shell(launch.browser)
    program = shell or find_browser(launch.browser)
    flags = [*_FLAGS, *SOFTWARE_GRAPHICS, link.browser_flag]
    if needs.screenshots and not is_headless_shell(program):
        # A screenshot then waits for no display. A canvas would be slower, as each step would be painted.
        flags.append("--disable-frame-rate-limit")
        flags.append("--disable-partial-raster")  # Otherwise edges depend on which frames were painted.
    launch = launch.model_copy(update={"browser": str(program)})
    return start_browser(launch, flags, {}, is_headless_shell(program), link.origin)
