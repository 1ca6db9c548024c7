"""A user's first commands on Windows Python. `.ci/wine` prepares for these, and runs them from Linux."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from screenbot.store.runs import find_runs
from tests.support import eventually, json_lines, still_running
from tests.terminal import Terminal

DISPLAY = os.environ["DISPLAY"]
CHECKOUT = Path(os.environ["SCREENBOT_WINE_CHECKOUT"])
SCREENBOT = ["wine", str(CHECKOUT / ".venv/Scripts/screenbot.exe")]
TRAIN = ["train", "dino", "--workers", "2", "--population", "4", "--seconds", "10"]
CTRL_C = "\x03"

pytestmark = pytest.mark.timeout(900)  # Wine starts processes slowly.


@pytest.fixture(autouse=True)
def leaves_no_process(isolated, monkeypatch):
    monkeypatch.setenv("DISPLAY", DISPLAY)
    monkeypatch.delenv("SCREENBOT_BROWSER")
    monkeypatch.setenv("SCREENBOT_TEST", str(Path.cwd()))
    yield
    eventually(lambda: not started_by_test(), 30)


def started_by_test():
    """Wine's processes are not our descendants, so they are known by a variable that they inherit."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            is_ours = re.search("python|screenbot|chrom", process.name()) and process.pid != os.getpid()
            if is_ours and process.environ().get("SCREENBOT_TEST") == str(Path.cwd()):
                found.append(process)
    return still_running(found)


def run(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=600)
    output, messages = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in messages, messages
    return subprocess.CompletedProcess(command, done.returncode, output, messages)


@contextlib.contextmanager
def in_terminal(*arguments):
    terminal = Terminal([*SCREENBOT, *arguments])
    with terminal.process, contextlib.closing(terminal.line):
        try:
            yield terminal
        finally:
            terminal.process.kill()


def test_doctor_passes_and_advises_windows_installers():
    done = run("wine", "cmd", "/c", r"C:\моя папка\screenbot\run.cmd", "screenbot", "doctor", "--json")
    findings = {each["check"]: each for each in json_lines(done.stdout)}
    assert done.returncode == 0, findings
    assert findings["browser"]["verdict"] == findings["recogniser"]["verdict"] == "ok"
    assert "winget" in findings["tesseract"]["detail"]


def test_doctor_warns_of_edge_and_the_game_that_it_offers_plays():
    shutil.copy(CHECKOUT.parents[1] / "Program Files/Google/Chrome/Application/chrome.exe", "msedge.exe")
    advice = run(*SCREENBOT, "doctor", "--browser", "msedge.exe").stdout
    offered = re.search(r"warning browser: .*no Dino.*`screenbot (.*?)`", advice)[1].split()
    played = run(*SCREENBOT, *offered, "--browser", "msedge.exe", "--stage", "stepped", "--seconds", "5")
    assert played.returncode == 0 and "Episode 1: score" in played.stdout


def test_training_stops_at_ctrl_c_and_is_resumed_and_reported():
    with in_terminal(*TRAIN, "--out", "runs/dino/моя игра") as terminal:
        terminal.shows("Generation 1: best")
        assert len(started_by_test()) > 6
        terminal.type(CTRL_C)
        terminal.shows("Resume it:", '"runs\\dino\\моя игра"')
        assert terminal.process.wait(30) == 0
        assert not re.search("Traceback|worker died", terminal.drawn())
    eventually(lambda: not started_by_test(), 30)

    (folder,) = find_runs("dino")
    total = folder.checkpoint().summary.generation + 1
    resumed = run(*SCREENBOT, "train", "dino", "--resume", "--workers=2", f"--generations={total}", "--json")
    assert (resumed.returncode, json_lines(resumed.stdout)[-1]["generation"]) == (0, total)

    reported = run(*SCREENBOT, "report", "latest")
    assert reported.stdout.strip() == r"runs\dino\моя игра\report.html"
    assert "image/webp" in (folder.folder / "report.html").read_text("utf-8")


def test_closing_the_console_leaves_no_process():
    with in_terminal(*TRAIN) as terminal:
        terminal.shows("Generation 1")
        terminal.line.close()
        eventually(lambda: not started_by_test(), 30)


def test_the_dashboard_trains():
    run(*SCREENBOT, *TRAIN, "--minutes", "60", "--generations", "1")
    with in_terminal("dashboard", "latest", "--workers=2") as terminal:
        terminal.shows("Ready")
        terminal.type("t")
        eventually(lambda: terminal.drawn() and [each for each in find_runs()[1:] if each.checkpoint()], 600)
        terminal.type("s")
        terminal.shows("Stopped.")
        terminal.type(CTRL_C)
        assert terminal.process.wait(30) == 0
        assert "Traceback" not in terminal.drawn()
