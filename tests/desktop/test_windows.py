"""Keys, clicks and windows on Windows. They use the real desktop, so only `.ci/wine` runs them."""

import contextlib
import os
import subprocess
import sys
import time

import pytest

from screenbot.desktop.focus import FocusGuard
from screenbot.desktop.sender import InputSender
from screenbot.spec.inputs import InputState
from screenbot.stages.live.game_input import GameInput
from tests.support import eventually

pytestmark = pytest.mark.skipif(
    sys.platform != "win32" or not os.environ.get("SCREENBOT_WINE_DISPLAY"), reason="It needs .ci/wine"
)

WINDOW = """
import sys, tkinter
window = tkinter.Tk()
window.geometry(f"200x200+{sys.argv[1]}+100")
window.bind("<KeyPress>", lambda event: print("down", flush=True))
window.bind("<KeyRelease>", lambda event: print("up", flush=True))
window.wait_visibility()
window.focus_force()
window.update()
print(flush=True)
window.mainloop()
"""


@contextlib.contextmanager
def window(left):
    with subprocess.Popen([sys.executable, "-c", WINDOW, str(left)], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


# These share the one keyboard, so they are one test.
def test_a_window_is_claimed_by_its_place_hears_repeats_and_is_missed_when_closed():
    focus, sender = FocusGuard({}), InputSender({})
    with window(100) as game:
        eventually(lambda: focus.claim((200, 200)) or focus.is_ours())
        keys = GameInput(sender, ["left"], None)
        deadline = time.monotonic() + 2
        while time.monotonic() < deadline:
            keys.hold(InputState.holding("left"))
            time.sleep(0.02)
        keys.release_all()
        heard = list(iter(lambda: game.stdout.readline().strip(), b"up"))
        assert 5 < len(heard) <= 40

        with window(500):
            eventually(lambda: not focus.is_ours())
            focus.claim((200, 200))  # As after a click that did not bring the game forward.
            assert not focus.is_ours()
        assert not focus.is_gone()
    eventually(focus.is_gone, 10)
