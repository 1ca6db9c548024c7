"""Speaks the DevTools protocol over a pipe. Unlike a port, a pipe is not open to other users."""

import contextlib
import itertools
import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

from screenbot.spec.errors import StageLostError

Message = dict[str, Any]
Listener = Callable[[Message], object]
BROWSER = ""
"""The session of the browser itself, which covers all its pages and workers."""

_PATIENCE_SECONDS = 30
_FROZEN_SECONDS = 3
# On Windows, Ctrl-C cannot interrupt a wait for a lock.
_WAIT_SECONDS = 0.2
_POLL_SECONDS = 0.05


class PageError(StageLostError):
    """The page is at fault, and the browser may still answer."""

    has_been_shown = False


class RefusedError(StageLostError):
    """The browser refused a call, as it does when the frame or request that it concerns has gone."""


def lost_browser(hung: bool) -> StageLostError:
    if hung:
        return PageError("The page stopped answering, as when one of its scripts never returns.")
    return StageLostError("The browser was closed or crashed. Run the command again.")


def page_failure(description: str) -> PageError:
    cause = description.partition("\n")[0]
    return PageError(f"The page failed: {cause}.")


class DevTools:
    """Makes calls to a browser, and to its page once `attach` has been called. Any thread may call.

    A thread reads the pipe at all times, as the page's requests wait for our answers.
    """

    def __init__(self, commands: int, replies: int, kill: Callable[[], None]) -> None:
        self._commands, self._kill = commands, kill
        self._numbers = itertools.count(1)
        self._session = BROWSER
        self._awaited: dict[int, tuple[str, Future[Message]]] = {}
        self._listeners: defaultdict[str, list[Listener]] = defaultdict(list)
        self._writing = threading.Lock()
        self._loss: StageLostError | None = None
        self.patience: float = _PATIENCE_SECONDS
        self.top_frame = ""
        self.on("Page.javascriptDialogOpening", self._accept_dialog)
        threading.Thread(target=self._read, args=(replies,), daemon=True).start()

    def attach(self, frames_on_demand: bool) -> None:
        if frames_on_demand:
            pages = [self.call("Target.createTarget", url="about:blank", enableBeginFrameControl=True)]
        else:
            while not (
                pages := [t for t in self.call("Target.getTargets")["targetInfos"] if t["type"] == "page"]
            ):
                time.sleep(_POLL_SECONDS)
        self.top_frame = pages[0]["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=self.top_frame, flatten=True)["sessionId"]
        self.call("Page.enable")
        self.call("Inspector.enable")

    def on(self, event: str, listener: Listener) -> None:
        """Pass each such event to `listener`, with the `session` that it came from.

        The listener runs in the reading thread, so it may wait for no call.
        """
        self._listeners[event] = [*self._listeners[event], listener]

    @contextlib.contextmanager
    def listening(self, event: str, listener: Listener) -> Iterator[None]:
        self.on(event, listener)
        try:
            yield
        finally:
            self._listeners[event] = [each for each in self._listeners[event] if each is not listener]

    def call(self, method: str, **params: Any) -> Message:
        return self.result(self.start(method, **params))

    def start(self, method: str, **params: Any) -> Future[Message]:
        """Make a call to the page, without waiting for its result."""
        return self.start_in(self._session, method, **params)

    def start_in(self, session: str, method: str, /, **params: Any) -> Future[Message]:
        number, reply = next(self._numbers), Future[Message]()
        request = {"id": number, "method": method, "params": params}
        if session != BROWSER:
            request["sessionId"] = session
        self._awaited[number] = method, reply
        self._write(json.dumps(request).encode() + b"\0")
        if self._loss:
            self._fail_all(self._loss)
        return reply

    def is_answered(self, reply: Future[Any], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not reply.done() and (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(TimeoutError):
                reply.exception(min(left, _WAIT_SECONDS))
            self.check_alive()
        return reply.done()

    def result(self, reply: Future[Message]) -> Message:
        """Wait for a call. If only the page hangs, the browser is left running to give its picture."""
        if self.is_answered(reply, self.patience):
            return reply.result()
        if not self.is_answered(self.start_in(BROWSER, "Browser.getVersion"), _FROZEN_SECONDS):
            self._kill()
        raise lost_browser(hung=True)

    def check_alive(self) -> None:
        if self._loss:
            raise StageLostError(*self._loss.args)

    def evaluate(self, expression: str, **where: Any) -> Any:
        reply = self.call(
            "Runtime.evaluate",
            expression=expression,
            returnByValue=True,
            awaitPromise=True,
            disableBreaks=True,
            **where,
        )
        if details := reply.get("exceptionDetails"):
            raise page_failure(details.get("exception", {}).get("description", details["text"]))
        return reply["result"].get("value")

    def load(self, url: str, is_patient: Callable[[float], bool] | None = None) -> str | None:
        """Open a page and wait until it has loaded. Return the network error, if there is one.

        Raise `TimeoutError` once `is_patient` returns False for the seconds that have passed.
        """
        if "#" in url:  # From the same address, the page would only scroll.
            self.load("about:blank")
        began, loaded = time.monotonic(), Future[None]()

        def wait_for(reply: Future[Any]) -> None:
            while not self.is_answered(reply, _POLL_SECONDS):
                seconds = time.monotonic() - began
                if not (is_patient(seconds) if is_patient else seconds < self.patience):
                    raise TimeoutError

        def note_load(_: Message) -> None:
            if not loaded.done():
                loaded.set_result(None)

        with self.listening("Page.loadEventFired", note_load):
            navigation = self.start("Page.navigate", url=url)
            wait_for(navigation)
            error: str | None = navigation.result().get("errorText")
            # After an abort, as for a download, no page ever loads.
            if error != "net::ERR_ABORTED":
                wait_for(loaded)
        return error

    def close(self) -> None:
        self._kill()  # This frees a thread that is writing to a frozen browser.
        with self._writing:
            self._fail_all(lost_browser(hung=False))
            os.close(self._commands)

    def _accept_dialog(self, _: Message) -> None:
        self.start("Page.handleJavaScriptDialog", accept=True)

    def _write(self, request: bytes) -> None:
        if not self._writing.acquire(timeout=_PATIENCE_SECONDS):
            self._kill()
            return
        try:
            unsent = memoryview(request)
            while unsent and not self._loss:
                unsent = unsent[os.write(self._commands, unsent) :]
        except OSError:
            self._fail_all(lost_browser(hung=False))
        finally:
            self._writing.release()

    def _read(self, replies: int) -> None:
        unfinished: list[bytes] = []
        with contextlib.suppress(OSError):
            while chunk := os.read(replies, 1 << 20):
                *endings, rest = chunk.split(b"\0")
                for ending in endings:
                    self._dispatch(json.loads(b"".join([*unfinished, ending])))
                    unfinished.clear()
                unfinished.append(rest)
        os.close(replies)
        self._fail_all(lost_browser(hung=False))

    def _dispatch(self, message: Message) -> None:
        event = message.get("method", "")
        if event in ("Inspector.targetCrashed", "Inspector.detached"):
            if message.get("sessionId") == self._session:
                self._fail_all(
                    StageLostError("The game's page crashed or was closed. Run the command again.")
                )
        elif event:
            for listener in self._listeners.get(event, ()):
                listener({"session": message.get("sessionId", BROWSER), **message["params"]})
        elif awaited := self._awaited.pop(message.get("id", 0), None):
            method, reply = awaited
            if error := message.get("error"):
                reply.set_exception(RefusedError(f"The browser refused {method}: {error['message']}."))
            else:
                reply.set_result(message["result"])

    def _fail_all(self, loss: StageLostError) -> None:
        self._loss = self._loss or loss
        with contextlib.suppress(KeyError):
            while True:
                _, (_, reply) = self._awaited.popitem()
                reply.set_exception(StageLostError(*self._loss.args))
