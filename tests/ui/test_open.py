import contextlib
import subprocess
import sys
import time
from pathlib import Path

import pytest

from screenbot.desktop.sender import InputSender
from screenbot.env.screenshot import read_picture
from screenbot.spec.inputs import InputState
from screenbot.stages.live.screen import Screen
from screenbot.store.games import load_game


def await_phase(screen, phase):
    game, deadline = load_game("lander"), time.monotonic() + 90
    while read_picture(game, Path(), screen.picture())[0].phase != phase:
        assert time.monotonic() < deadline, f"the game never showed as {phase}"
        time.sleep(0.3)


def test_a_person_can_play_without_a_click_and_closing_the_window_ends_it(desktop):
    from pynput.keyboard import Controller, Key

    command = [sys.executable, "-m", "screenbot", "open", "lander"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process,
        contextlib.closing(Screen(desktop)) as screen,
        contextlib.closing(InputSender(desktop)) as sender,
    ):
        try:
            assert "Lander is open" in process.stderr.readline()
            await_phase(screen, "ready")
            sender.hold(InputState.holding("space"))
            sender.release_all()
            await_phase(screen, "over")
            keyboard = Controller()
            with keyboard.pressed(Key.ctrl):
                keyboard.tap(Key.f4)
            del keyboard  # It hangs up when collected, and must do so while the display is there.
            assert process.wait(60) == 0
        finally:
            process.terminate()


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display.")
def test_with_no_display_it_says_so(cli):
    done = cli("open", "lander")
    assert done.returncode == 1
    assert "no display" in done.stderr
