"""Show a status line in the terminal while a person plays."""

import contextlib
import time
from collections.abc import Iterator
from datetime import timedelta

from rich.live import Live
from rich.text import Text

from screenbot.env.callbacks import Callback, StepInfo
from screenbot.ui.output import messages, results, say

_STALE_SECONDS = 0.7


class RecordingIndicator(Callback):
    """Shows the held keys, on a line that is red while they are being recorded."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._step: StepInfo | None = None
        self._seen = self._seconds = 0.0

    def on_step(self, step: StepInfo) -> None:
        self._seconds += max(0, step.time - self._step.time) if self._step else 0
        self._step, self._seen = step, time.monotonic()

    def __rich__(self) -> Text:
        clock = timedelta(seconds=int(self._seconds))
        if not self._step or time.monotonic() - self._seen > _STALE_SECONDS:
            return Text(f"\N{WHITE CIRCLE} Waiting for the game  {clock}", "dim")
        held = " ".join(sorted(self._step.action.buttons))
        return Text.assemble((f"\N{BLACK CIRCLE} {self._title}", "bold red"), f"  {clock}  {held}")


@contextlib.contextmanager
def showing_indicator(title: str) -> Iterator[RecordingIndicator]:
    """Show the indicator. Ctrl-C and the stop key are the usual ways to end, so they raise no error."""
    indicator = RecordingIndicator(title)
    try:
        with Live(
            indicator,
            console=messages,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=results.is_terminal,
        ):
            yield indicator
    except KeyboardInterrupt:
        say("Stopped.")
