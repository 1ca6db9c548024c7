"""Ctrl-C at the worst moment: while a request to the X server waits for its answer."""

import select
import signal
import threading

import pytest

from screenbot.desktop.focus import FocusGuard
from screenbot.desktop.sender import InputSender
from screenbot.spec.inputs import InputState
from tests.support import keys_down


def interrupt(monkeypatch, call):
    real = select.select

    def interrupted_once(*arguments):
        monkeypatch.setattr(select, "select", real)
        signal.raise_signal(signal.SIGINT)
        return real(*arguments)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(select, "select", interrupted_once)
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def returns(call):
    thread = threading.Thread(target=call, daemon=True)
    thread.start()
    thread.join(20)
    return not thread.is_alive()


def test_keys_are_released_after_an_interrupted_press(desktop, monkeypatch):
    sender = InputSender(desktop)
    interrupt(monkeypatch, lambda: sender.hold(InputState.holding("left")))
    assert returns(sender.release_all)
    assert not keys_down()
    sender.close()


@pytest.mark.parametrize("question", ["claim", "is_ours", "is_gone", "has_moved"])
def test_the_focus_guard_answers_after_an_interrupted_question(desktop, monkeypatch, question):
    guard = FocusGuard(desktop)
    guard._game_window = guard._windows._root.id
    interrupt(monkeypatch, getattr(guard, question))
    assert returns(guard.is_ours)
    guard.close()
