"""Cleans up after a process that was killed.

A second process is told of each task that a clean exit would run. Its standard input closes however the
parent dies, and it then runs the tasks that are still registered.
"""

import contextlib
import functools
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any

from screenbot.stages.processes import start_module

_EXIT_SECONDS = 3
_numbers = itertools.count()
_lock = threading.Lock()


def kill_tree(pid: int) -> None:
    """End a process that was started `detached`, with its children."""
    if sys.platform == "win32":
        import psutil

        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(pid)
            family = [parent, *parent.children(recursive=True)]
            for process in family:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            psutil.wait_procs(family, _EXIT_SECONDS)  # Their files cannot be removed until they have gone.
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def terminate(pid: int) -> None:
    """Ask a process to exit, so that an X server can remove its socket."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)


def remove_folder(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)


def release_keys(desktop: Mapping[str, str], keys: list[str]) -> None:
    from screenbot.desktop.sender import InputSender

    InputSender(desktop).force_release(keys)


_TASKS: dict[str, Callable[..., None]] = {
    task.__name__: task for task in (kill_tree, terminate, remove_folder, release_keys)
}


@contextlib.contextmanager
def if_killed(task: Callable[..., None], *arguments: Any) -> Iterator[None]:
    """Run a task if this process dies inside the block."""
    number = next(_numbers)
    _send([number, task.__name__, arguments])
    try:
        yield
    finally:
        _send([number, None, None])


@contextlib.contextmanager
def afterwards(task: Callable[..., None], *arguments: Any) -> Iterator[None]:
    """Run a task when the block ends, even if this process is killed."""
    with if_killed(task, *arguments):
        try:
            yield
        finally:
            task(*arguments)


@functools.cache
def _cleanup_process() -> subprocess.Popen[bytes]:
    return start_module(__name__, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _send(message: list[Any]) -> None:
    with _lock, contextlib.suppress(OSError):
        pipe = _cleanup_process().stdin
        assert pipe
        pipe.write(json.dumps(message).encode() + b"\n")
        pipe.flush()


def _serve(messages: IO[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tasks = {}
    for number, name, arguments in map(json.loads, messages):
        if name:
            tasks[number] = functools.partial(_TASKS[name], *arguments)
        else:
            del tasks[number]
    for task in reversed(tasks.values()):
        with contextlib.suppress(Exception):  # A task that fails must not stop the others.
            task()


if __name__ == "__main__":
    _serve(sys.stdin)
