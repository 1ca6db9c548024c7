"""Which browser is chosen, and what a user with only Edge is told."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from screenbot.stages.browser import find

EDGE_AND_CHROME = {
    "win32": (
        "PROGRAMFILES(X86)/Microsoft/Edge/Application/msedge.exe",
        "LOCALAPPDATA/Google/Chrome/Application/chrome.exe",
    ),
    "darwin": (
        "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "Applications/Chromium.app/Contents/MacOS/Chromium",
    ),
    "linux": ("microsoft-edge", "google-chrome"),
}


def install(name):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


@pytest.mark.parametrize("system", sorted({"win32", sys.platform} - {"darwin"}))
def test_edge_is_used_only_where_there_is_no_chrome(system, tmp_path, monkeypatch):
    monkeypatch.setattr(find, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(find, "_SNAP", tmp_path / "snap")
    monkeypatch.delenv("SCREENBOT_BROWSER")
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / name))
    edge = install(EDGE_AND_CHROME[system][0])
    assert find.find_browser() == edge
    chrome = install(EDGE_AND_CHROME[system][1])
    assert find.find_browser() == chrome


@pytest.mark.parametrize("system", EDGE_AND_CHROME)
def test_edge_is_known_by_its_name(system):
    assert [find.is_edge(Path(name)) for name in EDGE_AND_CHROME[system]] == [True, False]


@pytest.mark.parametrize("command", ["play dino", "open dino", "train dino --workers 1", "doctor dino"])
def test_dino_in_edge_is_refused_with_a_game_that_works(cli, command):
    done = cli(*command.split(), "--browser", install("msedge.exe"))
    assert done.returncode == 1
    assert "get Chrome" in done.stdout + done.stderr
    assert "screenbot play flappy" in done.stdout + done.stderr
