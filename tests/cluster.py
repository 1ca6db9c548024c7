"""A real Dask cluster on loopback."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support import eventually

# Without these, Dask listens on every interface.
_ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def skip_under_wine():
    if os.environ.get("SCREENBOT_WINE_DISPLAY"):
        pytest.skip("Dask's scheduler does not start under Wine.")


@contextlib.contextmanager
def _dask(role, *arguments, **environment):
    command = [
        sys.executable,
        "-P",
        "-m",
        f"distributed.cli.dask_{role}",
        *_ON_LOOPBACK,
        *map(str, arguments),
    ]
    with subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def scheduler(folder, *flags):
    """Start a scheduler, and yield its address and its process."""
    skip_under_wine()
    note = folder / "scheduler.json"

    def address():
        with contextlib.suppress(OSError, ValueError):
            return json.loads(note.read_text())["address"]

    with _dask("scheduler", "--port", 0, "--scheduler-file", note, *flags) as process:
        yield eventually(address, 60), process


def worker(address, *flags, **environment):
    return _dask("worker", address, "--no-nanny", "--nthreads", 1, *flags, **environment)


def browsers_of(process):
    browsers = []
    with contextlib.suppress(psutil.NoSuchProcess):
        for child in process.children():
            with contextlib.suppress(psutil.Error):
                if "--remote-debugging-pipe" in child.cmdline():
                    # Debian starts the headless shell from a script, which stays as its parent.
                    is_script = Path(child.exe()).name in ("sh", "dash", "bash")
                    browsers += browsers_of(child) if is_script else [child]
    return browsers
