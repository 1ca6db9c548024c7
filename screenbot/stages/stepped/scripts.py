"""Installs our clock in each page, frame and worker, before its own scripts run."""

import contextlib
import functools
import json
from importlib import resources

from screenbot.stages.browser.devtools import DevTools, Message
from screenbot.stages.browser.guard import add_script


class ClockScripts:
    def __init__(self, devtools: DevTools) -> None:
        self._devtools = devtools
        self._script_id: str | None = None
        self._settings: Message = {}
        self._listening = contextlib.ExitStack()
        self._listening.enter_context(devtools.listening("Target.attachedToTarget", self._on_worker))
        self._listening.enter_context(devtools.listening("Debugger.paused", self._on_workers_script))
        self._starting: set[str] = set()
        devtools.call("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True)

    def install(self, settings: Message) -> None:
        """Use these settings of page.js in all that loads from now on."""
        self._remove()
        self._settings = settings
        self._script_id = add_script(self._devtools, _calling("install", settings))

    def close(self) -> None:
        self._remove()
        self._devtools.call("Target.setAutoAttach", autoAttach=False, waitForDebuggerOnStart=False)
        self._listening.close()

    def _remove(self) -> None:
        if self._script_id:
            self._devtools.call("Page.removeScriptToEvaluateOnNewDocument", identifier=self._script_id)
        self._script_id = None

    def _on_worker(self, attached: Message) -> None:
        """Let a new worker run until its script is about to. Before that it has no timers to replace."""
        start_in, session = self._devtools.start_in, attached["sessionId"]
        if attached["targetInfo"]["type"] == "worker":
            self._starting.add(session)
            start_in(session, "Debugger.enable")
            start_in(
                session, "Debugger.setInstrumentationBreakpoint", instrumentation="beforeScriptExecution"
            )
        start_in(session, "Runtime.runIfWaitingForDebugger")

    def _on_workers_script(self, paused: Message) -> None:
        start_in, session = self._devtools.start_in, paused["session"]
        if session not in self._starting:
            return
        self._starting.remove(session)
        source = _calling("installInWorker", self._settings)
        installed = start_in(session, "Runtime.evaluate", expression=source, disableBreaks=True)
        installed.add_done_callback(lambda _: start_in(session, "Debugger.disable"))


def _calling(function: str, settings: Message) -> str:
    # Outside strict mode, a frame's call of a replaced global would get the top window as `this`.
    return f"(() => {{ 'use strict'; {_library()}; {function}({json.dumps(settings)}); }})()"


@functools.cache
def _library() -> str:
    files = sorted(resources.files(__package__).iterdir(), key=lambda file: file.name)
    return "\n".join(file.read_text("utf-8") for file in files if file.name.endswith(".js"))
