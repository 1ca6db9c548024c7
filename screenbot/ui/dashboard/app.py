"""The dashboard's application, which opens the picker and then the run screen."""

import asyncio
import signal
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen

from screenbot.spec.errors import BadInputError
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome
from screenbot.ui.dashboard.catalog import Entry
from screenbot.ui.dashboard.colours import THEME
from screenbot.ui.dashboard.messages import Mode, Note
from screenbot.ui.dashboard.picker import Picker
from screenbot.ui.dashboard.plan import Flags, Plan

if TYPE_CHECKING:
    from screenbot.ui.dashboard.learn_screen import LearnScreen


class Dashboard(App[None]):
    TITLE = "screenbot"
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, flags: Flags, first: Screen[None] | None = None) -> None:
        super().__init__()
        self._flags, self._first = flags, first
        self.register_theme(THEME)
        self.theme = THEME.name

    def get_default_screen(self) -> Screen[None]:
        return Picker()

    def on_mount(self) -> None:
        if sys.platform != "win32" and not self.is_headless:
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, self.exit)
        if self._first:
            self.push_screen(self._first)

    def on_picker_picked(self, picked: Picker.Picked) -> None:
        if not isinstance(self.screen, Picker):  # This is the second click of a double click.
            return
        try:
            self.push_screen(run_screen_for(picked.game, picked.entry, self._flags, picked.start))
        except BadInputError as error:
            self.screen.show_problem(str(error))

    def action_learn(self) -> None:
        from screenbot.ui.dashboard.learn_screen import LearnScreen  # The picker opens sooner without it.

        self.push_screen(LearnScreen(self._flags.launch))

    def on_learn_screen_ready(self, ready: "LearnScreen.Ready") -> None:
        game, findings = ready.calibrated.game, ready.calibrated.findings
        # The calibration names its own source, which may not be the one on the command line.
        flags = replace(self._flags, launch=self._flags.launch | {"source": None})
        self.switch_screen(run_screen_for(game, Entry(game, "new"), flags, "train", findings))


def run_screen_for(
    game: str, entry: Entry, flags: Flags, start: Mode | None = None, notes: Sequence[Note] = ()
) -> Screen[None]:
    from screenbot.ui.dashboard.run_screen import RunScreen  # The picker opens sooner without it.

    loaded = load_game(game)
    if entry.path and not entry.run:  # A run may be followed even if its champion no longer fits.
        load_genome(entry.path, loaded)
    plan = Plan(game, entry, flags)
    if start == "train":
        plan.mode = start
    return RunScreen(plan, loaded.calibration.size, start is not None, notes)
