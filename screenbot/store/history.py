"""Reading the progress of a run that another process may be training."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from screenbot.spec.errors import BadInputError
from screenbot.spec.runs import GenerationFile, Summary
from screenbot.store.heartbeat import Heartbeat, read_heartbeat
from screenbot.store.runs import Run, find_runs, is_run

_GENERATIONS_AT_ONCE = 200


def find_run(folder: Path) -> Run:
    """Return the run in a folder. `latest` means the one under `./runs` that was trained last."""
    if str(folder) != "latest" or is_run(folder):
        return Run(folder)
    if not (runs := find_runs()):
        raise BadInputError("There is no run under ./runs. Name a run's folder.")
    return runs[-1]


class History:
    """A run's summaries so far. It only reads, and each generation only once."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.summaries: list[Summary] = []
        self.heartbeat: Heartbeat | None = None
        self._unread: Iterator[GenerationFile] = iter(())
        self._saved_at: list[int] = []

    def catch_up(self) -> bool:
        """Read a batch of new generations. Return True if none are left."""
        self.heartbeat = read_heartbeat(self.run)
        saved_at = [path.stat().st_mtime_ns for path in self.run.folder.glob("checkpoint.json")]
        if saved_at != self._saved_at:
            self._saved_at, self._unread = saved_at, self.run.generations(after=len(self.summaries))
        read = [each.summary for each in itertools.islice(self._unread, _GENERATIONS_AT_ONCE)]
        self.summaries += read
        return len(read) < _GENERATIONS_AT_ONCE
