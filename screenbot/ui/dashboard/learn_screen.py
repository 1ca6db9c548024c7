"""The screen that takes a new game's address, and calibrates the game before it is trained."""

import time
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Footer, Input, RichLog, Static

from screenbot.spec.launch import LaunchOptions
from screenbot.ui.dashboard.colours import GREEN, GREY, LEVEL_COLOURS
from screenbot.ui.dashboard.link import Link
from screenbot.ui.dashboard.messages import Calibrated, CalibrateOrder, Note
from screenbot.ui.output import plain

_POLL_SECONDS = 0.2


class LearnScreen(Screen[None]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", "Stop, or go back")]

    class Ready(Message):
        def __init__(self, calibrated: Calibrated) -> None:
            super().__init__()
            self.calibrated = calibrated

    def __init__(self, launch: LaunchOptions) -> None:
        super().__init__()
        self._launch, self._began = launch, 0.0
        self._link: Link | None = None
        self._calibrated: Calibrated | None = None
        self._state = Static(id="top")
        self._address = Input(str(launch.get("source") or ""), "A web address, an HTML file, or demo")
        self._lines = RichLog(min_width=20, wrap=True, classes="panel")

    def compose(self) -> ComposeResult:
        yield from (self._state, self._address, self._lines, Footer())

    def on_mount(self) -> None:
        self._lines.border_title = "Log"
        self._ticker = self.set_interval(_POLL_SECONDS, self._handle_events, pause=True)
        self._show_state()

    def on_unmount(self) -> None:
        if self._link:
            self._link.close()

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        if self._link or not (source := submitted.value.strip()):
            return
        self._link, self._began = Link(CalibrateOrder(source=source, launch=self._launch)), time.monotonic()
        self._calibrated, self._address.disabled = None, True
        self._ticker.resume()
        self._show_state()

    def action_back(self) -> None:
        if self._link:
            self._link.stop()
        else:
            self.dismiss()

    def _handle_events(self) -> None:
        if not (link := self._link):
            return
        status = link.poll()
        for event in link.new_events():
            if isinstance(event, Note):
                self._say(event)
            elif isinstance(event, Calibrated):
                self._calibrated = event
        if status is not None:
            was_stopped = link.is_stopping
            link.close()
            self._ticker.pause()
            self._link, self._address.disabled = None, False
            self._address.focus()
            if was_stopped:
                self._say(Note(text="Stopped."))
            elif self._calibrated:
                self.post_message(self.Ready(self._calibrated))
            elif status < 0:
                self._say(Note(text=f"The job was killed by signal {-status}.", level="error"))
        self._show_state()

    def _say(self, note: Note) -> None:
        self._lines.write(Text(plain(note.text), LEVEL_COLOURS[note.level]))

    def _show_state(self) -> None:
        if self._link:
            seconds = f" {time.monotonic() - self._began:.0f} s. Training starts when it has been explored."
            self._state.update(Text.assemble(("▶ Exploring the game", f"bold {GREEN}"), (seconds, GREY)))
        else:
            self._state.update(
                Text.assemble(("Learn a new game", "bold"), "  Type its address, and press Enter.")
            )
