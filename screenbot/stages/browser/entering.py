"""Takes a browser from an address to a page whose game is in sight, in the same way on every stage."""

import logging
from collections.abc import Callable, Sequence

from screenbot.stages.browser.elements import Element, is_pressable, page_elements
from screenbot.stages.browser.frames import in_frames
from screenbot.stages.browser.process import Browser

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_QUIET_SECONDS = 0.75
_LONGEST_VISIT_SECONDS = 10
_APPEAR_SECONDS = 6
_FRAME_POLL_SECONDS = 0.01


class Entrance:
    """`load` opens the page, and `wait` lets its time pass, on whichever clock the stage has."""

    def __init__(
        self, browser: Browser, address: str, load: Callable[[], None], wait: Callable[[float], None]
    ) -> None:
        self._browser, self._address, self._load, self._wait = browser, address, load, wait
        self._absent: set[str] = set()

    def enter(self, uncover: Sequence[str]) -> None:
        """Load the page, and press the buttons with these words."""
        gate = self._browser.gate
        with gate.visiting(self._address) as is_first:
            downloads = gate.downloads
            self._load()
            if is_first and gate.downloads > downloads:
                self._wait_until_quiet()
        for count, words in enumerate(uncover, start=1):
            if words in self._absent or not (button := self._await_button(words)):
                continue
            with gate.visiting(f"{self._address} {uncover[:count]}", after_a_press=True) as is_first:
                self._browser.click(button.centre, "uncover")
                self._await_frames()
                if is_first:
                    self._wait_until_quiet()

    def _wait_until_quiet(self) -> None:
        """Let the visit last until the page has asked for nothing new for a while."""
        gate, waited, quiet = self._browser.gate, 0.0, 0.0
        while quiet < _QUIET_SECONDS and waited < _LONGEST_VISIT_SECONDS:
            downloads = gate.downloads
            self._wait(_POLL_SECONDS)
            self._browser.await_requests()
            was_busy = gate.downloads > downloads
            waited, quiet = waited + _POLL_SECONDS, 0 if was_busy else quiet + _POLL_SECONDS

    def _await_frames(self) -> None:
        """Wait no longer than the frames that a press brings take to load, as a game may start by itself."""
        before = None
        for _ in range(round(_APPEAR_SECONDS / _FRAME_POLL_SECONDS)):
            self._wait(_FRAME_POLL_SECONDS)
            self._browser.await_requests()
            frames = in_frames(self._browser.devtools, "document.readyState === 'complete' && location.href")
            if frames == before and all(frames.values()):
                return
            before = frames

    def _await_button(self, words: str) -> Element | None:
        """Return the button once it can be pressed. A banner may not come, as not every visitor gets it."""
        devtools = self._browser.devtools
        for _ in range(round(_APPEAR_SECONDS / _POLL_SECONDS)):
            for element in page_elements(devtools):
                if element.words.casefold() == words.casefold() and is_pressable(devtools, element):
                    return element
            self._wait(_POLL_SECONDS)
        log.warning('The page shows no button "%s" to press. Going on without it.', words)
        self._absent.add(words)
        return None
