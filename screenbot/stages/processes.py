"""Starts our own helper processes apart from the terminal, and gives them their parent's messages."""

import os
import subprocess
import sys
from typing import IO, Any


def detached(shares_console: bool = False) -> dict[str, Any]:
    """Return the arguments of `Popen` that keep Ctrl-C and a closing terminal from a process.

    On Windows a process that `shares_console` can print there, and ends when the console closes.
    """
    if sys.platform == "win32":
        # Windows ignores `start_new_session`. With no console at all, a venv's launcher would open a window.
        own_console = 0 if shares_console else subprocess.CREATE_NO_WINDOW
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | own_console}
    return {"start_new_session": True}


def start_module(name: str, *, stdout: int, stderr: int | None) -> subprocess.Popen[bytes]:
    """Run a module in a new process with a pipe for its input. With `stderr=None`, it shares ours."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", name],
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONIOENCODING": "utf-8"},
        **detached(shares_console=stderr is None),
    )


def take_input() -> IO[bytes]:
    """Return the pipe from the parent, and leave the null device as standard input.

    On Windows, the Fortran library in SciPy and NumPy examines standard input as it loads. That would
    wait for as long as another thread is reading the pipe.
    """
    pipe, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return os.fdopen(pipe, "rb", closefd=False)
