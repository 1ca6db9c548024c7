"""A person shows a desktop game, on a real X server."""

import contextlib
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.arcade import shower
from screenbot.desktop.focus import FocusGuard
from screenbot.env.replay import Replay
from screenbot.spec.errors import NotFoundError
from screenbot.spec.protocols import NO_NEEDS
from screenbot.store.games import load_game
from screenbot.store.recordings import open_recording
from tests.support import eventually, json_lines

pytestmark = pytest.mark.browser
pytest.importorskip("tkinter")


@pytest.fixture
def open_game(desktop):
    with contextlib.ExitStack() as stack:
        windows = stack.enter_context(contextlib.closing(FocusGuard(desktop)))

        def is_open(title):
            with contextlib.suppress(NotFoundError):
                return windows.window_titled(title).title == title

        def open_game(title):
            game = stack.enter_context(
                subprocess.Popen([sys.executable, Path(__file__).with_name("catcher.py"), title])
            )
            stack.callback(game.kill)
            eventually(lambda: is_open(title))

        yield open_game


def test_a_window_is_calibrated_from_a_showing_and_then_played_with_no_flag(
    open_game, desktop, cli, monkeypatch
):
    open_game("Catcher 1.0")
    monkeypatch.setattr(shower, "RESTART_SECONDS", 3.5)
    command = [
        sys.executable,
        "-m",
        "screenbot",
        "calibrate",
        "mine",
        "--window",
        "catcher",
        "--show",
        "--json",
    ]
    entry = {"start": ["press space"], "keys": ["left", "right"]}
    done, _ = shower.run_shown(command, entry, desktop, seconds=12)
    assert done.returncode == 0, done.stderr
    found = json_lines(done.stdout)[0]["found"]
    assert (found["start"], found["controls"], found["restart"]) == (
        "press space",
        "left, right",
        "press space",
    )
    recording = json_lines(done.stdout)[0]["demonstration"]
    shown = Replay(load_game("mine"), open_recording(Path(recording)).episodes[0], NO_NEEDS)
    assert {name for each in shown.decisions() for name in each.action.buttons} == {"left", "right"}
    assert (shown.episode.end, shown.episode.score) == ("over", 5)
    assert load_game("mine").calibration.source.window == "catcher"
    played = json_lines(cli("play", "mine", "--genome", "random", "--episodes", 1, "--json").stdout)[0]
    assert (played["end"], played["score"]) == ("over", 5)


@pytest.mark.parametrize(("title", "cause"), [("rocks", "No window"), ("catcher", "Several windows")])
def test_a_title_that_names_no_one_window_lists_them(open_game, cli, title, cause):
    for each in ("Catcher 1.0", "Catcher 2.0"):
        open_game(each)
    done = cli("learn", "--window", title, "--show")
    assert done.returncode == 1
    assert cause in done.stderr and '"Catcher 1.0"' in done.stderr and '"Catcher 2.0"' in done.stderr
