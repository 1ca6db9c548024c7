"""The desktop is the user's: no key goes astray or stays down, and nothing is left running."""

import contextlib
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from Xlib import X, display

from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.launch import Launch
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game
from screenbot.store.genomes import write_genome
from tests.support import (
    BREEZE,
    breeze_genome,
    eventually,
    json_lines,
    keys_down,
    opened_by_user,
    started,
    still_running,
)


@contextlib.contextmanager
def playing(stage):
    """A bot in mid-game, and the processes that it has started."""
    write_genome(Path("steady.json"), breeze_genome())
    with started("play", BREEZE, "--genome", "steady.json", "--stage", stage, "--json") as bot:
        for _ in range(4):  # More presses than starting the game takes.
            eventually(keys_down)
            eventually(lambda: not keys_down())
        yield bot, psutil.Process(bot.pid).children(recursive=True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_no_key_down_and_no_process(desktop, number):
    with playing("window") as (bot, children):
        eventually(keys_down)
        bot.send_signal(number)
        assert bot.wait(30) == (-number if number == signal.SIGKILL else 0)
        eventually(lambda: not keys_down() and not still_running(children), 20)
        assert "Traceback" not in bot.stderr.read()


def test_the_stop_key_ends_the_game_cleanly(desktop):
    with playing("window") as (bot, _):
        subprocess.run(["xdotool", "key", "F8"], check=True)
        assert bot.wait(30) == 0
        assert "Press F8 to stop" in bot.stderr.read()
        assert not keys_down()


def test_on_wayland_the_game_is_played_in_a_nested_display_that_hears_the_stop_key(desktop, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")  # The desktop stands in for XWayland.
    write_genome(Path("steady.json"), breeze_genome())
    with started("play", BREEZE, "--genome=steady.json", "--episodes=999", "--seconds=1", "--json") as bot:
        assert json_lines(bot.stdout.readline())[0]["end"] in ("limit", "over")
        children = psutil.Process(bot.pid).children(recursive=True)
        assert "Xephyr" in [each.name() for each in psutil.Process(bot.pid).children()]
        subprocess.run(["xdotool", "mousemove", "5", "5", "key", "F8"], check=True)
        assert bot.wait(30) == 0
        assert "in the game's window" in bot.stderr.read()
        eventually(lambda: not still_running(children), 20)


def test_a_browser_closed_in_mid_game_is_a_lost_episode(desktop):
    with playing("window") as (bot, children):
        next(each for each in children if "chrom" in each.name()).kill()
        output, errors = bot.communicate(timeout=60)
        assert bot.returncode == 1
        assert json_lines(output)[0]["end"] == "lost"
        assert "closed" in errors.splitlines()[-1]
        eventually(lambda: not keys_down() and not still_running(children), 20)


def test_a_window_that_takes_the_focus_gets_no_keys_and_play_goes_on_afterwards(desktop):
    with (
        opened_by_user(load_game(BREEZE), desktop),
        playing("screen") as (bot, _),
        contextlib.closing(display.Display()) as x,
    ):
        game_window = x.get_input_focus().focus
        other = x.screen().root.create_window(
            1100, 700, 80, 80, 0, X.CopyFromParent, event_mask=X.KeyPressMask
        )
        other.map()
        other.set_input_focus(X.RevertToParent, X.CurrentTime)
        x.sync()
        assert any("another window has the focus" in line for line in bot.stderr)
        x.sync()
        while x.pending_events():  # One press may have been on its way.
            x.next_event()
        time.sleep(1)
        x.sync()
        assert not x.pending_events()
        assert not keys_down()

        x.set_input_focus(game_window, X.RevertToParent, X.CurrentTime)
        x.sync()
        assert any("Playing the episode again" in line for line in bot.stderr)
        eventually(keys_down)


def test_a_screen_lock_gets_no_keys_after_a_second_and_play_goes_on_afterwards(desktop):
    with playing("window") as (bot, _), contextlib.closing(display.Display()) as x:
        # A locker takes the keyboard, and leaves the focus where it is. This one leaves the game in sight.
        lock = x.screen().root.create_window(1100, 700, 80, 80, 0, X.CopyFromParent, override_redirect=True)
        lock.map()
        assert lock.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime) == X.GrabSuccess
        assert any("the screen is locked" in line for line in bot.stderr)
        x.sync()
        while x.pending_events():
            x.next_event()
        time.sleep(1)
        x.sync()
        assert not x.pending_events() and not keys_down()

        x.ungrab_keyboard(X.CurrentTime)
        x.sync()
        assert any("Playing the episode again" in line for line in bot.stderr)
        eventually(keys_down)


@pytest.mark.parametrize("stage", ["screen", "window"])
def test_another_tab_gets_no_keys(desktop, stage):
    user = opened_by_user(load_game(BREEZE), desktop) if stage == "screen" else contextlib.nullcontext()
    with user, playing(stage) as (bot, _):
        subprocess.run(["xdotool", "key", "ctrl+t"], check=True)
        assert any("another tab or page" in line for line in bot.stderr)
        time.sleep(0.5)
        assert not keys_down()
        subprocess.run(["xdotool", "key", "ctrl+w"], check=True)
        assert any("Playing the episode again" in line for line in bot.stderr)
        eventually(keys_down)


def test_a_game_whose_page_is_zoomed_is_found_again(desktop):
    game = load_game(BREEZE)
    with opened_by_user(game, desktop), open_stage(game.page, Launch(stage="screen")) as stage:
        stage.step(NO_INPUT, 0.5, ()), stage.step(NO_INPUT, 0.5, ())
        subprocess.run(["xdotool", "key", "ctrl+equal"], check=True)
        with pytest.raises(EpisodeInterruptedError, match="moved"):
            eventually(lambda: not stage.step(NO_INPUT, 0.1, ()), 20)
        assert stage.view.scale == pytest.approx(1.1, abs=0.02)


def test_a_stage_that_opened_a_window_looks_only_there(desktop):
    game = load_game(BREEZE)
    with opened_by_user(game, desktop) as users:
        place = users.devtools.call("Browser.getWindowForTarget")["windowId"]
        bounds = {"left": 620, "top": 450, "width": 640, "height": 440}
        users.devtools.call("Browser.setWindowBounds", windowId=place, bounds=bounds)
        # The user's own game is larger, and so would be found first.
        users.devtools.evaluate("document.body.style.zoom = 1.5; clicks = 0; onmousedown = () => clicks++")
        page = replace(game.page, source=game.page.source.model_copy(update={"viewport": (500, 280)}))
        with open_stage(page, Launch(stage="window")) as stage:
            assert (stage.view.scale, stage.view.left < 500) == (pytest.approx(1, abs=0.02), True)
        assert users.devtools.evaluate("clicks") == 0


@pytest.mark.parametrize(
    ("arguments", "environment", "words"),
    [
        (["--stage", "window"], {}, "no display"),
        (["--stage", "screen"], {"DISPLAY": "not a display"}, "Cannot open the display"),
        (["--stage", "screen"], {"WAYLAND_DISPLAY": "wayland-0"}, "--stage window"),
        (["--browser", "/no/such/browser"], {}, "no browser at"),
        pytest.param(["--browser", "false"], {}, "did not start", marks=pytest.mark.browser),
    ],
)
def test_what_is_missing_is_named_with_its_cure(cli, monkeypatch, arguments, environment, words):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    done = cli("play", "dino", *arguments)
    assert done.returncode == 1
    assert words in done.stderr.splitlines()[-1]


def test_an_empty_screen_has_no_game(cli, desktop):
    done = cli("play", "dino", "--stage", "screen")
    assert (done.returncode, done.stdout) == (1, "")
    assert "not found on the screen" in done.stderr
