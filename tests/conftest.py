"""Fixtures for every test: a real X server, a real browser, and an empty working folder."""

import logging
import os
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

from screenbot.desktop.connection import ENDING_SIGNALS
from screenbot.stages.display import virtual_display
from screenbot.ui.cli import main
from tests.memory_stage import memory_stage
from tests.sites import serving_sites

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# These modules import Xlib, or a terminal that Windows lacks. `.ci/wine` prepares for the tests in wine/.
collect_ignore = [] if os.environ.get("SCREENBOT_WINE_CHECKOUT") and sys.platform == "linux" else ["wine"]
if sys.platform != "linux":
    collect_ignore += ["desktop/test_layouts.py", "stages/test_desktop.py", "ui/test_record.py"]
if sys.platform == "win32":
    collect_ignore += ["ui/dashboard/test_app.py", "ui/dashboard/test_terminal.py"]


@pytest.fixture(autouse=True, scope="session")
def signals_reach_children():
    """Under `nohup` or `&`, children would inherit an ignored signal. They do not inherit a handler."""
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, monkeypatch):
    """No test sees the user's files or touches the user's desktop."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("screenbot.store.failures.failures_folder", lambda: tmp_path / "failures")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "PYTHONIOENCODING"):
        monkeypatch.delenv(name, raising=False)
    if not request.node.get_closest_marker("browser"):
        monkeypatch.setenv("SCREENBOT_BROWSER", "this-test-lacks-the-browser-marker")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "desktop" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.fixture
def in_memory(monkeypatch):
    """The stepped stage is Breeze in memory, and training uses one worker in this process."""
    monkeypatch.setattr("screenbot.stages.factory.stepped_stage", memory_stage)
    monkeypatch.setattr("screenbot.workers.factory.affordable_workers", lambda: 1)


@pytest.fixture
def desktop(isolated, monkeypatch):
    """A private X server that stands in for the user's desktop."""
    if sys.platform != "linux":
        pytest.skip("Only Linux has private displays.")
    with virtual_display((1280, 900)) as display:
        for name, value in display.items():
            monkeypatch.setenv(name, value)
        yield display


@pytest.fixture
def sites():
    with serving_sites() as sites:
        yield sites


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process, and gives its status and output as a finished process has them."""
    log = logging.getLogger("screenbot")

    def run(*arguments):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "argv", ["screenbot", *map(str, arguments)])
            # The command sets these up for the life of its process.
            patch.setattr("screenbot.ui.cli._prepare_process", lambda: None)
            for name in ("handlers", "propagate", "level"):
                patch.setattr(log, name, getattr(log, name))
            capsys.readouterr()
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def cli_process():
    """Runs the command in a new process, as a user would, and gives the finished process."""

    def run(*arguments, timeout=180):
        command = [sys.executable, "-m", "screenbot", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
