"""Fixtures for every test: a real X server, a real browser, and an empty working folder."""

import signal
import subprocess
import sys

import pytest
from hypothesis import settings

from screenbot.stages.display import virtual_display

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def signals_reach_children():
    """Under `nohup` or `&`, children would inherit an ignored signal. They do not inherit a handler."""
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's files or touches the user's desktop."""
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def desktop(isolated, monkeypatch):
    """A private X server that stands in for the user's desktop."""
    with virtual_display((1280, 900)) as display:
        for name, value in display.items():
            monkeypatch.setenv(name, value)
        yield display


@pytest.fixture
def cli():
    """Runs the command as a user would, and gives the finished process."""

    def run(*arguments, timeout=180):
        command = [sys.executable, "-m", "screenbot", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
