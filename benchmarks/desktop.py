"""Times how soon the bot stops its input after a signal, and after another window takes the focus.

python -m benchmarks.desktop
"""

import contextlib
import random
import signal
import time

import psutil
from Xlib import X, display

from screenbot.desktop.connection import connecting_to
from screenbot.stages.display import virtual_display
from tests.support import eventually, keys_down, started, still_running


@contextlib.contextmanager
def in_mid_game(stage):
    with started("play", "dino", "--stage", stage, "--episodes", 100) as bot:
        time.sleep(12)
        if stage != "virtual":
            eventually(keys_down)
        yield bot


def seconds_to_clean_up(stage, number):
    with in_mid_game(stage) as bot:
        processes = [psutil.Process(bot.pid), *psutil.Process(bot.pid).children(recursive=True)]
        bot.send_signal(number)
        began = time.monotonic()
        eventually(lambda: not keys_down() and not still_running(processes))
        return time.monotonic() - began


def milliseconds_of_stray_presses(times):
    """Give another window the focus repeatedly, and yield how long it still received key presses."""
    with in_mid_game("window"), contextlib.closing(display.Display()) as x:
        game = x.get_input_focus().focus
        other = x.screen().root.create_window(
            1100, 700, 80, 80, 0, X.CopyFromParent, event_mask=X.KeyPressMask
        )
        other.map()
        for _ in range(times):
            other.set_input_focus(X.RevertToParent, X.CurrentTime)
            x.sync()
            began = last = time.monotonic()
            while time.monotonic() - began < 1:
                while x.pending_events():
                    last = time.monotonic() if x.next_event().type == X.KeyPress else last
                time.sleep(0.001)
            yield round(1000 * (last - began))
            x.set_input_focus(game, X.RevertToParent, X.CurrentTime)
            x.sync()
            time.sleep(random.uniform(4, 8))


def main():
    with virtual_display((1280, 900)) as desktop, connecting_to(desktop):
        for stage in ("window", "virtual"):
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
                print(f"{stage}, {number.name}: clean after {seconds_to_clean_up(stage, number):.2f} s")
        print("last stray press, ms (0 for none):", *milliseconds_of_stray_presses(10))


if __name__ == "__main__":
    main()
