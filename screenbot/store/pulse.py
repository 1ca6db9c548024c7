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

_FILE = ".pulse.json"
_BEAT_SECONDS = 0.5


class Pulse(Model):
    format: Literal["screenbot-pulse"] = "screenbot-pulse"
    version: Literal[1] = 1
    process: int
    generation: int | None = None
    episodes_done: int = 0
    episodes: int = 0
    latest: Evaluation | None = None


@contextlib.contextmanager
def pulsing(run: Run) -> Iterator[Callable[[int, int, int, Evaluation], None]]:
    """A function to call after each episode, with the fields of `Pulse` that follow `process`."""
    path, draft = run.folder / _FILE, run.folder / f"{_FILE}.part"
    due = 0.0

    def write(pulse: Pulse) -> None:
        # Not synced to the disk, and no error: training must neither wait nor fail for an onlooker.
        with contextlib.suppress(OSError):
            draft.write_text(pulse.model_dump_json(), "utf-8")
            draft.replace(path)

    def beat(generation: int, done: int, episodes: int, latest: Evaluation) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _BEAT_SECONDS
            write(
                Pulse(
                    process=os.getpid(),
                    generation=generation,
                    episodes_done=done,
                    episodes=episodes,
                    latest=latest,
                )
            )

    write(Pulse(process=os.getpid()))
    try:
        yield beat
    finally:
        with contextlib.suppress(OSError):
            path.unlink()


def read_pulse(run: Run) -> Pulse | None:
    """None unless a process is training the run. Trying the run's lock could keep a trainer from starting."""
    try:
        pulse = read_model(Pulse, run.folder / _FILE)
    except BadInputError:
        return None
    import psutil  # Late, as most runs have no pulse.

    return pulse if psutil.pid_exists(pulse.process) else None
