"""A game's page in a browser that we started, on the real clock."""

import time
from concurrent.futures import Future

from screenbot.spec.page import PageSpec
from screenbot.stages.browser.devtools import Message
from screenbot.stages.browser.entering import Entrance
from screenbot.stages.browser.failures import showing_failure
from screenbot.stages.browser.process import Browser

_FRESH_SECONDS = 0.2


class Tab:
    def __init__(self, page: PageSpec, browser: Browser, address: str) -> None:
        self._page, self.browser, self.address = page, browser, address
        self._entrance = Entrance(browser, address, lambda: browser.open(address), time.sleep)
        self._is_open = False
        self._focus_reply: Future[Message] | None = None
        self._focus_asked = 0.0
        self._has_had_focus = self._has_focus = False

    def load(self) -> None:
        """Load the page with empty storage, and uncover its game."""
        browser = self.browser
        with showing_failure(browser.devtools, self._page.name):
            if self._is_open:
                browser.guard.prepare_to_leave()
                browser.devtools.load("about:blank")  # A running page would go on storing.
                browser.storage.empty()
            self._is_open = True
            self._entrance.enter(self._page.source.uncover)
        browser.guard.forget()
        self._focus_reply, self._has_had_focus = None, False

    def has_lost_focus(self) -> bool:
        """Return whether another tab or the address bar has taken the focus.

        In play the answer is that to the last call's question, so that no decision waits for the page.
        """
        devtools, reply = self.browser.devtools, self._focus_reply
        is_stale = time.monotonic() - self._focus_asked > _FRESH_SECONDS
        if reply is None or reply.done():
            self._focus_reply = devtools.start("Runtime.evaluate", expression="document.hasFocus()")
            self._focus_asked = time.monotonic()
            if is_stale and devtools.is_answered(self._focus_reply, _FRESH_SECONDS):
                reply = self._focus_reply
        if reply and reply.done() and not reply.exception():
            self._has_focus = reply.result()["result"].get("value") is True
            self._has_had_focus |= self._has_focus
        return self._has_had_focus and not self._has_focus
