"""How a trainer tells onlookers in other processes how far it has come."""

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
_BEAT_SECONDS = 0.5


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
    """A function to call after each episode, with the fields of `Heartbeat` that follow `process`."""
    path, draft = run.folder / _FILE, run.folder / f"{_FILE}.part"
    due = 0.0

    def write(heartbeat: Heartbeat) -> None:
        # Not synced to the disk, and no error: training must neither wait nor fail for an onlooker.
        with contextlib.suppress(OSError):
            draft.write_text(heartbeat.model_dump_json(), "utf-8")
            draft.replace(path)

    def beat(generation: int, done: int, episodes: int, latest: Evaluation) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _BEAT_SECONDS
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
        yield beat
    finally:
        with contextlib.suppress(OSError):
            path.unlink()


def read_heartbeat(run: Run) -> Heartbeat | None:
    """None unless a process is training the run. Trying the run's lock could keep a trainer from starting."""
    try:
        heartbeat = read_model(Heartbeat, run.folder / _FILE)
    except BadInputError:
        return None
    import psutil  # Late, as most runs have no heartbeat.

    return heartbeat if psutil.pid_exists(heartbeat.process) else None
