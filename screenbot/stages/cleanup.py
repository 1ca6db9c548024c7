"""Cleans up after a process that was killed outright.

The cleanup is a second process. It is told of each chore that a clean exit would do, and does those that
are still open when its standard input closes, which the system sees to however its parent dies.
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

_numbers = itertools.count()
_lock = threading.Lock()


def kill_tree(pid: int) -> None:
    """End a process that was started in a session of its own, with its children."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def terminate(pid: int) -> None:
    """Let a process tidy up, as an X server must to remove its socket."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)


def remove_folder(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)


def release_keys(desktop: Mapping[str, str], keys: list[str]) -> None:
    from screenbot.desktop.sender import InputSender

    InputSender(desktop).force_release(keys)


_CHORES: dict[str, Callable[..., None]] = {
    chore.__name__: chore for chore in (kill_tree, terminate, remove_folder, release_keys)
}


@contextlib.contextmanager
def if_killed(chore: Callable[..., None], *arguments: Any) -> Iterator[None]:
    """Have a chore done if this process dies inside the block."""
    number = next(_numbers)
    _tell([number, chore.__name__, arguments])
    try:
        yield
    finally:
        _tell([number, None, None])


@contextlib.contextmanager
def afterwards(chore: Callable[..., None], *arguments: Any) -> Iterator[None]:
    """Have a chore done however the block ends."""
    with if_killed(chore, *arguments):
        try:
            yield
        finally:
            chore(*arguments)


@functools.cache
def _janitor() -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(
        command, bufsize=0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )


def _tell(message: list[Any]) -> None:
    with _lock, contextlib.suppress(OSError):
        pipe = _janitor().stdin
        assert pipe
        pipe.write(json.dumps(message).encode() + b"\n")


def _serve(messages: IO[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    chores = {}
    for number, name, arguments in map(json.loads, messages):
        if name:
            chores[number] = functools.partial(_CHORES[name], *arguments)
        else:
            del chores[number]
    for chore in reversed(chores.values()):
        with contextlib.suppress(Exception):  # One that fails must not keep the rest from being done.
            chore()


if __name__ == "__main__":
    _serve(sys.stdin)
