"""A file through which a training process reports its progress to other processes."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Literal

from screenbot.spec.base import Model
from screenbot.spec.errors import BadInputError
from screenbot.spec.runs import Evaluation
from screenbot.store.files import read_model
from screenbot.store.runs import Run

_FILE = ".heartbeat.json"
_INTERVAL_SECONDS = 0.5


class Heartbeat(Model):
    format: Literal["screenbot-heartbeat"] = "screenbot-heartbeat"
    version: Literal[1] = 1
    process: int
    generation: int | None = None
    episodes_done: int = 0
    episodes: int = 0
    latest: Evaluation | None = None


@contextlib.contextmanager
def writing_heartbeats(run: Run) -> Iterator[Callable[[int, int, int, Evaluation], None]]:
    """Yield a function that takes the fields of `Heartbeat` after `process`. Call it after each episode."""
    path, temporary = run.folder / _FILE, run.folder / f"{_FILE}.part"
    due = 0.0

    def write(heartbeat: Heartbeat) -> None:
        # The file is not synced and errors are ignored, so that it cannot slow or stop training.
        with contextlib.suppress(OSError):
            temporary.write_text(heartbeat.model_dump_json(), "utf-8")
            temporary.replace(path)

    def report(generation: int, done: int, episodes: int, latest: Evaluation) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _INTERVAL_SECONDS
            write(
                Heartbeat(
                    process=os.getpid(),
                    generation=generation,
                    episodes_done=done,
                    episodes=episodes,
                    latest=latest,
                )
            )

    write(Heartbeat(process=os.getpid()))
    try:
        yield report
    finally:
        with contextlib.suppress(OSError):
            path.unlink()


def read_heartbeat(run: Run) -> Heartbeat | None:
    """Return the run's heartbeat, or None if no process is training it.

    This does not test the run's lock, as doing so could keep a trainer from starting.
    """
    try:
        heartbeat = read_model(Heartbeat, run.folder / _FILE)
    except BadInputError:
        return None
    import psutil  # Most runs have no heartbeat, so this is rarely needed.

    return heartbeat if psutil.pid_exists(heartbeat.process) else None
