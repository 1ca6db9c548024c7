"""What the terminal shows while a person plays."""

import contextlib
import time
from collections.abc import Iterator
from datetime import timedelta

from rich.live import Live
from rich.text import Text

from screenbot.episode.watch import Moment, Watcher
from screenbot.ui.output import messages, results, say

_STALE_SECONDS = 0.7


class Lamp(Watcher):
    """A line that is red while the person's keys are being kept, and shows which."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._moment: Moment | None = None
        self._seen = self._seconds = 0.0

    def see(self, moment: Moment) -> None:
        self._seconds += max(0, moment.time - self._moment.time) if self._moment else 0
        self._moment, self._seen = moment, time.monotonic()

    def __rich__(self) -> Text:
        clock = timedelta(seconds=int(self._seconds))
        if not self._moment or time.monotonic() - self._seen > _STALE_SECONDS:
            return Text(f"\N{WHITE CIRCLE} Waiting for the game  {clock}", "dim")
        held = " ".join(sorted(self._moment.action))
        return Text.assemble((f"\N{BLACK CIRCLE} {self._title}", "bold red"), f"  {clock}  {held}")


@contextlib.contextmanager
def lit(title: str) -> Iterator[Lamp]:
    """Ctrl-C and the stop key are the usual ways out, so they end it quietly."""
    lamp = Lamp(title)
    try:
        with Live(
            lamp, console=messages, transient=True, refresh_per_second=8, redirect_stdout=results.is_terminal
        ):
            yield lamp
    except KeyboardInterrupt:
        say("Stopped.")
