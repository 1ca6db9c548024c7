"""A person at a real X server, played by xdotool."""

import contextlib
import subprocess
import time
from pathlib import Path

import pytest
from Xlib import X, display

from screenbot.spec.errors import BadInputError
from screenbot.store.recordings import open_recording
from tests.catch import copy_of_catch
from tests.support import eventually, keys_down, started


def xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], check=True, capture_output=True).stdout


def kept():
    """Return the buttons of each step that has been written so far."""
    with contextlib.suppress(BadInputError):
        episodes = open_recording(Path("recording")).episodes
        return [
            step.action.buttons
            for episode in episodes
            for step in episode.snapshots()
            if step.action is not None
        ]
    return []


def press_until_kept(action, *command):
    before = kept().count({action})
    eventually(lambda: (xdotool(*command), time.sleep(0.5), kept().count({action}) > before)[-1], 120)


def test_only_the_games_keys_are_kept_and_only_while_it_has_the_focus(desktop):
    game = copy_of_catch()
    with (
        started("record", game, "--out", "recording") as recorder,
        contextlib.closing(display.Display()) as x,
    ):
        press_until_kept("left", "key", "Left")
        assert xdotool("search", "--name", "Recording Catch")
        xdotool("type", "secret")

        game_window = x.get_input_focus().focus
        other = x.screen().root.create_window(1100, 700, 80, 80, 0, X.CopyFromParent)
        other.map()
        other.set_input_focus(X.RevertToParent, X.CurrentTime)
        x.sync()
        xdotool("key", "--repeat", 20, "--delay", 20, "Right")
        assert any("another window has the focus" in line for line in recorder.stderr)
        x.set_input_focus(game_window, X.RevertToParent, X.CurrentTime)
        x.sync()
        press_until_kept("left", "key", "Left")

        xdotool(
            "key", "ctrl+l", "sleep", 2, "key", "--repeat", 20, "--delay", 20, "Right"
        )  # The address bar.
        press_until_kept("left", "mousemove", 500, 500, "click", 1, "key", "Left")
    # Leaving the block killed it, as a crash would.
    assert set(kept()) == {frozenset(), frozenset(["left"])}


def test_a_click_in_the_game_is_kept_as_its_button(desktop):
    game = copy_of_catch(changes={'right = "right"': "right = [150, 60]"})
    with started("record", game, "--out", "recording") as recorder:
        eventually(kept, 120)
        outside = ["mousemove_relative", 0, 200, "click", "--repeat", 10, "--delay", 100, 1]
        xdotool(*outside, "sleep", 1, "mousemove_relative", "--", 0, -200)
        assert {"right"} not in kept()
        press_until_kept("right", "click", 1)
        xdotool("key", "F8")
        assert recorder.wait(60) == 0
        assert "--learner imitate --from recording" in recorder.stderr.read()


def test_the_double_plays_its_own_keys_and_learns_from_the_persons(desktop):
    with started("double", "pong", "--out", "me.json", "--record", "recording") as double:
        press_until_kept("left", "key", "Left")
        eventually(keys_down)
        # A person who stays in the corner soon loses two points.
        xdotool("keydown", "Left")
        eventually(Path("me.json").exists, 150)
        xdotool("keyup", "Left", "key", "F8")
        assert double.wait(60) == 0
        assert "Meet it again: screenbot double pong --genome me.json" in double.stderr.read()
    assert set(kept()) == {frozenset(), frozenset(["left"])}
    assert not keys_down()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["record", "pong"], 1, "no display"),
        (["record", "pong", "--stage", "stepped"], 2, "Use --stage window"),
        (["double", "dino"], 2, "for one player"),
        (["double", "pong", "--out", "."], 2, "never overwritten"),
    ],
)
def test_what_stands_in_the_way_is_named(cli, arguments, status, words):
    done = cli(*arguments)
    assert done.returncode == status
    assert words in done.stderr
    assert not list(Path().iterdir())
