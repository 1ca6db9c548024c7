"""Speaks the DevTools protocol over a pipe. Unlike a port, a pipe is not open to other users."""

import json
import math
import os
import select
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from screenbot.spec.errors import StageLostError

Message = dict[str, Any]

_PATIENCE_SECONDS = 30
_LOAD_SECONDS = 25


class PageError(StageLostError):
    """The page is at fault, and the browser may still answer."""

    has_been_shown = False


def lost_browser(hung: bool) -> StageLostError:
    if hung:
        return PageError("The page stopped answering, as when one of its scripts never returns.")
    return StageLostError("The browser was closed or crashed. Run the command again.")


def page_failure(description: str) -> PageError:
    cause = description.partition("\n")[0]
    return PageError(f"The page failed: {cause}.")


class DevTools:
    """Makes calls to a browser, and to its page once `attach` has been called."""

    def __init__(self, commands: int, replies: int, kill: Callable[[], None]) -> None:
        self._commands, self._replies, self._kill = commands, replies, kill
        self._unread = b""
        self._number = 0
        self._session: dict[str, str] = {}
        self._awaited: dict[int, tuple[str, Message | None]] = {}
        self._waiting_since = math.inf
        self._hung = False
        self._closed = threading.Event()
        self.patience: float = _PATIENCE_SECONDS
        self.listeners: dict[str, Callable[[Message], object]] = {
            "Page.javascriptDialogOpening": lambda _: self.send("Page.handleJavaScriptDialog", accept=True)
        }
        """What to call with the parameters of each kind of event."""
        # A read from a pipe cannot time out on Windows, so a hung browser is killed to end the read.
        threading.Thread(target=self._kill_when_hung, daemon=True).start()

    def attach(self, frames_on_demand: bool) -> None:
        if frames_on_demand:
            pages = [self.call("Target.createTarget", url="about:blank", enableBeginFrameControl=True)]
        else:
            while not (
                pages := [t for t in self.call("Target.getTargets")["targetInfos"] if t["type"] == "page"]
            ):
                time.sleep(0.05)
        self._session = self.call("Target.attachToTarget", targetId=pages[0]["targetId"], flatten=True)
        self.call("Page.enable")
        self.call("Inspector.enable")

    def call(self, method: str, **params: Any) -> Message:
        return self.result(self.start(method, **params))

    def send(self, method: str, **params: Any) -> int:
        """Make a call whose reply is of no interest, and return its number."""
        self._number += 1
        request = json.dumps({"id": self._number, "method": method, "params": params, **self._session})
        unsent = request.encode() + b"\0"
        try:
            while unsent:
                unsent = unsent[os.write(self._commands, unsent) :]
        except OSError:
            raise lost_browser(self._hung) from None
        return self._number

    def start(self, method: str, **params: Any) -> int:
        """Make a call, and return the number by which to ask for its result."""
        number = self.send(method, **params)
        self._awaited[number] = method, None
        return number

    def is_answered(self, number: int, seconds: float) -> bool:
        return self.wait_until(lambda: self._awaited[number][1], seconds)

    def result(self, number: int) -> Message:
        while not (reply := self._awaited[number][1]):
            self._receive()
        method, _ = self._awaited.pop(number)
        if "error" in reply:
            raise StageLostError(f"The browser refused {method}: {reply['error']['message']}.")
        result: Message = reply["result"]
        return result

    def wait_until(self, is_done: Callable[[], object], seconds: float) -> bool:
        """Handle the browser's messages until `is_done()`. Return False if `seconds` pass first."""
        deadline = time.monotonic() + seconds
        while not is_done():
            if b"\0" not in self._unread and not _is_readable(self._replies, deadline):
                return False
            self._receive()
        return True

    def evaluate(self, expression: str) -> Any:
        reply = self.call(
            "Runtime.evaluate",
            expression=expression,
            returnByValue=True,
            awaitPromise=True,
            disableBreaks=True,
        )
        if details := reply.get("exceptionDetails"):
            raise page_failure(details.get("exception", {}).get("description", details["text"]))
        return reply["result"].get("value")

    def load(self, url: str) -> str | None:
        """Open a page and wait until it has loaded. Return the network error, if there is one."""
        loads: list[Message] = []
        self.listeners["Page.loadEventFired"] = loads.append
        seconds = min(_LOAD_SECONDS, self.patience)
        if self.is_answered(navigation := self.start("Page.navigate", url=url), seconds):
            error: str | None = self.result(navigation).get("errorText")
            # After an abort, as for a download, no page ever loads.
            if error == "net::ERR_ABORTED" or self.wait_until(lambda: loads, seconds):
                return error
        raise PageError(
            f"The page did not load in {seconds:g} s: it waits for a file, or a script never returns."
        )

    def close(self) -> None:
        self._closed.set()
        os.close(self._commands)
        os.close(self._replies)

    def _receive(self) -> None:
        self._waiting_since = time.monotonic()
        try:
            chunks = [self._unread]
            while b"\0" not in chunks[-1]:
                chunks.append(os.read(self._replies, 1 << 16))
                if not chunks[-1]:
                    raise lost_browser(self._hung)
        finally:
            self._waiting_since = math.inf
        text, _, self._unread = b"".join(chunks).partition(b"\0")
        message: Message = json.loads(text)
        method = message.get("method")
        if method in ("Inspector.targetCrashed", "Inspector.detached"):
            raise StageLostError("The game's page crashed or was closed. Run the command again.")
        if method in self.listeners:
            self.listeners[method](message["params"])
        elif (number := message.get("id")) in self._awaited:
            self._awaited[number] = self._awaited[number][0], message

    def _kill_when_hung(self) -> None:
        while not self._closed.wait(1):
            if time.monotonic() - self._waiting_since > self.patience:
                self._hung = True
                self._kill()
                return


def _is_readable(pipe: int, deadline: float) -> bool:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        try:
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0]:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.0005)
        except OSError:
            pass  # The pipe is closed, which reading it will report.
        return True
    return bool(select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0])
