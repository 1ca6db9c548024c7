"""Keeps a page on its game, and learns from it what the browser must provide."""

import contextlib
import json
import logging
from collections.abc import Iterator
from importlib import resources

from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.protocols import PageEnding
from screenbot.stages.browser.devtools import DevTools, Message, PageError

log = logging.getLogger(__name__)

OWN_SCRIPT = "screenbot:own"
"""The address that marks a script as ours."""

_SHOWN_CANVASES = """(async () => {
  await window.screenbotLoaded;
  const shown = (window.screenbotGuard?.canvases ?? []).filter(({ canvas }) => canvas.deref()?.isConnected);
  return [shown.some((each) => each.wasRefused && !each.has2d), shown.some((each) => each.has2d)];
})()"""
_MARKUP_HAS = """(function has(window, word) {
  try {
    const { documentElement: root } = window.document;
    const frames = [...root.querySelectorAll("iframe")];
    return root.outerHTML.includes(word) || frames.some((frame) => has(frame.contentWindow, word));
  } catch {
    return false;
  }
})"""


def add_script(devtools: DevTools, source: str) -> str:
    """Run `source` first in every page and frame that loads from now on, and return its identifier."""
    source += f"\n//# sourceURL={OWN_SCRIPT}"
    return str(devtools.call("Page.addScriptToEvaluateOnNewDocument", source=source)["identifier"])


def as_ending(report: str) -> PageEnding:
    """Return the ending that guard.js reported. Raise `PageError` if it reported a fault."""
    if report == "flood":
        raise PageError("The page opens dialogs without end, so it cannot be played.")
    return "reload" if report == "reload" else "alert"


class PageGuard:
    """Answers dialogs, and refuses new windows, downloads, other sites and scrolling by keys."""

    def __init__(self, devtools: DevTools) -> None:
        self._devtools = devtools
        self._reports: list[str] = []
        self._is_reloading = self._page_asked_to_reload = False
        add_script(devtools, (resources.files(__package__) / "guard.js").read_text("utf-8"))
        devtools.call("Browser.setDownloadBehavior", behavior="deny")
        devtools.call("Page.setInterceptFileChooserDialog", enabled=True)
        devtools.listeners["Target.targetCreated"] = self._close_new_window
        devtools.call("Target.setDiscoverTargets", discover=True, filter=[{"type": "page"}])

    def listen(self) -> None:
        """Have the page report its endings to `take_ending`."""
        self._devtools.listeners |= {
            "Runtime.bindingCalled": self._note_report,
            "Page.frameStartedNavigating": self._note_navigation,
            "Page.frameNavigated": self._note_new_page,
        }
        self._devtools.call("Runtime.enable")
        self._devtools.call("Runtime.addBinding", name="screenbotReport")

    def take_ending(self) -> PageEnding | None:
        """Return the last ending since the previous call, without waiting for the page."""
        self._devtools.wait_until(lambda: False, 0)
        reports, self._reports = self._reports, []
        if "interrupted" in reports:
            raise EpisodeInterruptedError("the game's page was reloaded from outside")
        return [as_ending(report) for report in reports][-1] if reports else None

    def forget(self) -> None:
        """Drop what the pages so far have reported."""
        self._reports.clear()

    @contextlib.contextmanager
    def hiding_click(self) -> Iterator[None]:
        """Let a click within the block give the focus, and do nothing else."""
        self._devtools.evaluate("window.screenbotGuard && (screenbotGuard.hidesClicks = true)")
        yield
        self._devtools.evaluate("window.screenbotGuard && (screenbotGuard.hidesClicks = false)")

    def mentions(self, word: str) -> bool:
        """Return whether the markup or any script of the page that is open contains `word`."""
        devtools = self._devtools
        scripts: list[Message] = []
        devtools.listeners["Debugger.scriptParsed"] = scripts.append
        devtools.call("Debugger.enable")
        try:
            searches = (
                devtools.call("Debugger.searchInContent", scriptId=script["scriptId"], query=word)["result"]
                for script in list(scripts)
                if script["url"] != OWN_SCRIPT
            )
            is_in_scripts = any(searches)
        finally:
            devtools.call("Debugger.disable")
        markup_has = f"{_MARKUP_HAS}(window, {json.dumps(word)})\n//# sourceURL={OWN_SCRIPT}"
        return is_in_scripts or bool(devtools.evaluate(markup_has))

    def needs_webgl(self, name: str) -> bool:
        """Return whether the page, open in a browser without WebGL, needs it. If so, tell the user."""
        was_refused, draws_in_2d = self._devtools.evaluate(f"{_SHOWN_CANVASES}\n//# sourceURL={OWN_SCRIPT}")
        # A page may ask only after its menu, or may ask on a canvas that it never shows.
        if needs := was_refused or (not draws_in_2d and self.mentions("webgl")):
            log.info("%s uses WebGL, so software WebGL is on. It lowers the browser's defences.", name)
        return bool(needs)

    def _close_new_window(self, created: Message) -> None:
        """Close a window that got past guard.js, as one from a form does."""
        if "openerId" in (target := created["targetInfo"]):
            self._devtools.send("Target.closeTarget", targetId=target["targetId"])

    def _note_report(self, call: Message) -> None:
        self._reports.append(call["payload"])
        self._page_asked_to_reload |= call["payload"] == "reload"

    def _note_navigation(self, navigation: Message) -> None:
        self._is_reloading = navigation["navigationType"].startswith("reload")

    def _note_new_page(self, navigated: Message) -> None:
        if self._is_reloading and not self._page_asked_to_reload and "parentId" not in navigated["frame"]:
            self._reports.append("interrupted")
        self._is_reloading = self._page_asked_to_reload = False
