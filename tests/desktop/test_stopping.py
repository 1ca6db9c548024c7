"""No call holds the stop key or a signal back for long."""

import contextlib
import signal
import subprocess
import sys
import time

import pytest

from screenbot.desktop import connection
from screenbot.desktop.listener import stop_key

STUCK = """
import sys
from screenbot.desktop.sender import InputSender
from screenbot.spec.inputs import InputState
from screenbot.stages.live.screen import Screen
from screenbot.ui.cli import _prepare_process

_prepare_process()
sender, screen = InputSender({}), Screen({})
print(flush=True)
sys.stdin.readline()
try:
    print(flush=True)
    CALL
finally:
    sender.hold(InputState.holding("left"))
"""


def test_a_block_that_is_stuck_defers_no_signal(monkeypatch):
    monkeypatch.setattr(connection, "_LONGEST_DEFERRAL_SECONDS", 0)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with connection.uninterrupted(), pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)


def test_the_stop_key_interrupts_a_long_call(desktop):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    pressing = subprocess.Popen(["xdotool", "key", "--repeat", "300", "--repeat-delay", "200", "F8"])
    try:
        with pytest.raises(KeyboardInterrupt), stop_key(desktop):
            time.sleep(60)
    finally:
        pressing.kill()
        pressing.wait()
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("call", ["screen.picture()", "sender.hold(InputState.holding('w'))"])
def test_a_signal_ends_the_command_while_the_display_does_not_answer(desktop, call):
    from Xlib import display

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with (
        subprocess.Popen([sys.executable, "-c", STUCK.replace("CALL", call)], text=True, **pipes) as process,
        contextlib.closing(display.Display()) as other,
    ):
        process.stdout.readline()
        other.grab_server()
        other.sync()
        print(file=process.stdin, flush=True)
        process.stdout.readline()
        process.terminate()
        assert process.wait(30) == 1
        assert "does not answer" in process.stderr.read()
