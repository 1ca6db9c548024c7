"""Speaks the DevTools protocol over a pipe. Unlike a port, a pipe is not open to other users."""

import json
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from screenbot.spec.errors import StageLostError

_PATIENCE_SECONDS = 30
_EVENTS_KEPT = 200


def lost_browser(hung: bool) -> StageLostError:
    what = "stopped answering" if hung else "was closed or crashed"
    return StageLostError(f"The browser {what}. Run the command again.")


def page_failure(description: str) -> StageLostError:
    cause = description.partition("\n")[0]
    return StageLostError(f"The page failed: {cause}.")


class DevTools:
    """Makes blocking calls to a browser, and to its page once `attach` has been called."""

    def __init__(self, commands: int, replies: int, kill: Callable[[], None]) -> None:
        self._commands, self._replies, self._kill = commands, replies, kill
        self._unread = b""
        self._number = 0
        self._session: dict[str, str] = {}
        self._events: deque[dict[str, Any]] = deque(maxlen=_EVENTS_KEPT)
        self._waiting_since = math.inf
        self._hung = False
        self._closed = threading.Event()
        self.patience: float = _PATIENCE_SECONDS
        # A read from a pipe cannot time out on Windows, so a hung browser is killed to end the read.
        threading.Thread(target=self._kill_when_hung, daemon=True).start()

    def attach(self) -> None:
        while not (
            pages := [t for t in self.call("Target.getTargets")["targetInfos"] if t["type"] == "page"]
        ):
            time.sleep(0.05)
        self._session = self.call("Target.attachToTarget", targetId=pages[0]["targetId"], flatten=True)
        self.call("Page.enable")
        self.call("Inspector.enable")

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        self._number += 1
        request = json.dumps({"id": self._number, "method": method, "params": params, **self._session})
        unsent = request.encode() + b"\0"
        try:
            while unsent:
                unsent = unsent[os.write(self._commands, unsent) :]
        except OSError:
            raise lost_browser(self._hung) from None
        while (message := self._receive()).get("id") != self._number:
            self._events.append(message)
        if "error" in message:
            raise StageLostError(f"The browser refused {method}: {message['error']['message']}.")
        result: dict[str, Any] = message["result"]
        return result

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
        self._events.clear()
        error: str | None = self.call("Page.navigate", url=url).get("errorText")
        if error != "net::ERR_ABORTED":  # After an abort, as for a download, no page ever loads.
            while not any(event.get("method") == "Page.loadEventFired" for event in self._events):
                self._events.append(self._receive())
        return error

    def close(self) -> None:
        self._closed.set()
        os.close(self._commands)
        os.close(self._replies)

    def _receive(self) -> dict[str, Any]:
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
        message: dict[str, Any] = json.loads(text)
        if message.get("method") in ("Inspector.targetCrashed", "Inspector.detached"):
            raise StageLostError("The game's page crashed or was closed. Run the command again.")
        return message

    def _kill_when_hung(self) -> None:
        while not self._closed.wait(1):
            if time.monotonic() - self._waiting_since > self.patience:
                self._hung = True
                self._kill()
                return
