"""Keeps a page on its game, and tells how the page ended one."""

import contextlib
import json
from collections import deque
from collections.abc import Iterator
from importlib import resources
from typing import Literal

from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.protocols import PageEnding
from screenbot.stages.browser.devtools import DevTools, Message, PageError, RefusedError
from screenbot.stages.browser.frames import OWN_SCRIPT, in_frames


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

    def __init__(self, devtools: DevTools, online: bool) -> None:
        self._devtools = devtools
        self._reports: deque[str] = deque()
        self._is_reloading = self._page_asked_to_reload = False
        files = (resources.files(__package__) / name for name in ("guard.js", "focus.js", "pointer.js"))
        library = "\n".join(file.read_text("utf-8") for file in files)
        add_script(devtools, f"(() => {{ {library}; guardPage({json.dumps({'online': online})}); }})()")
        devtools.call("Browser.setDownloadBehavior", behavior="deny")
        devtools.call("Page.setInterceptFileChooserDialog", enabled=True)
        devtools.on("Target.targetCreated", self._close_new_window)
        devtools.call("Target.setDiscoverTargets", discover=True, filter=[{"type": "page"}])

    def listen(self) -> None:
        """Have the page report its endings to `take_ending`."""
        self._devtools.on("Runtime.bindingCalled", self._note_report)
        self._devtools.on("Page.frameStartedNavigating", self._note_navigation)
        self._devtools.on("Page.frameNavigated", self._note_new_page)
        self._devtools.call("Runtime.enable")
        self._devtools.call("Runtime.addBinding", name="screenbotReport")

    def take_ending(self) -> PageEnding | None:
        """Return the last ending since the previous call, without waiting for the page."""
        self._devtools.check_alive()
        reports = [self._reports.popleft() for _ in range(len(self._reports))]
        if "interrupted" in reports:
            raise EpisodeInterruptedError("the game's page was reloaded from outside")
        return [as_ending(report) for report in reports][-1] if reports else None

    def forget(self) -> None:
        """Drop what the pages so far have reported."""
        self._reports.clear()

    def prepare_to_leave(self) -> None:
        """Have the page empty the tab's own storage as it is left, and save nothing more."""
        self._tell_frames("forget")

    @contextlib.contextmanager
    def clicking(self, purpose: Literal["focus", "uncover"]) -> Iterator[None]:
        """Mark a click within the block as no part of play. One for the focus does nothing else."""
        self._tell_frames(purpose)
        yield
        self._tell_frames("play")

    def mentioned(self, *words: str) -> set[str]:
        """Return those of the words that the markup or any script of the page contains."""
        devtools = self._devtools
        scripts: list[Message] = []
        with devtools.listening("Debugger.scriptParsed", scripts.append):
            devtools.call("Debugger.enable")
        sources = [
            devtools.start("Debugger.getScriptSource", scriptId=script["scriptId"])
            for script in scripts
            if script["url"] != OWN_SCRIPT and script.get("scriptLanguage") != "WebAssembly"
        ]
        texts = []
        for source in sources:
            with contextlib.suppress(RefusedError):  # The script has been collected as garbage.
                texts.append(devtools.result(source)["scriptSource"])
        devtools.call("Debugger.disable")
        texts += in_frames(devtools, "document.documentElement?.outerHTML ?? ''").values()
        return {word for word in words if any(word in text for text in texts)}

    def _tell_frames(self, what: str) -> None:
        in_frames(self._devtools, f"dispatchEvent(new Event('screenbot-{what}'))")

    def _close_new_window(self, created: Message) -> None:
        """Close a window that got past guard.js, as one from a form does."""
        if "openerId" in (target := created["targetInfo"]):
            self._devtools.start("Target.closeTarget", targetId=target["targetId"])

    def _note_report(self, call: Message) -> None:
        self._reports.append(call["payload"])
        self._page_asked_to_reload |= call["payload"] == "reload"

    def _note_navigation(self, navigation: Message) -> None:
        self._is_reloading = navigation["navigationType"].startswith("reload")

    def _note_new_page(self, navigated: Message) -> None:
        if self._is_reloading and not self._page_asked_to_reload and "parentId" not in navigated["frame"]:
            self._reports.append("interrupted")
        self._is_reloading = self._page_asked_to_reload = False
