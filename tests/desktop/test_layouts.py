"""A game gets the same keys under every keyboard layout, and the user's layout is left as it was."""

import contextlib
import logging
import subprocess
from dataclasses import replace

import pytest
from Xlib import X, display
from Xlib.ext import xtest

from screenbot.desktop.listener import listening_to_game_input
from screenbot.desktop.sender import InputSender
from screenbot.spec.inputs import KEYS, NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.stages.live.game_input import GameInput
from screenbot.stages.live.launchers import live_stage
from screenbot.store.games import load_game
from tests.support import BREEZE, eventually, keys_down

GAME_KEYS = ("w", "a", "1", "enter", "up")
LOG_KEYS = """window.heard = []; window.repeats = 0;
for (const type of ["keydown", "keyup"])
  addEventListener(type, e => e.repeat ? repeats++ : heard.push([type, e.key, e.code, e.keyCode]), true)"""


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def tap(keycode):
    """Tap a key as a person does. xdotool would switch layouts as it goes."""
    with contextlib.closing(display.Display()) as connection:
        for kind in (X.KeyPress, X.KeyRelease):
            xtest.fake_input(connection, kind, keycode)
        connection.sync()


@contextlib.contextmanager
def layout(name):
    """Set a layout. `caps` turns Caps Lock on, and `us,ru` is switched to its second part."""
    tap(50)  # The first XTEST key brings that device's own layout with it.
    run("setxkbmap", "-option", "", "-option", "grp:sclk_toggle", *name.replace("caps", "us").split())
    toggle = {"caps": 66, "us,ru": 78}.get(name)
    if toggle:
        tap(toggle)
    yield
    if toggle:
        tap(toggle)


def test_our_browser_gets_the_keys_of_a_us_keyboard_under_any_layout(desktop):
    page = replace(load_game(BREEZE).page, buttons={key: key for key in GAME_KEYS})
    expected = [[kind, *KEYS[key]] for key in GAME_KEYS for kind in ("keydown", "keyup")]
    with live_stage(page, Launch(stage="window", muted=True)) as stage:
        evaluate = stage._tab.browser.devtools.evaluate
        evaluate(LOG_KEYS)

        def heard():
            return [
                each for each in evaluate("heard") if each[2] not in ("ShiftLeft", "CapsLock", "ScrollLock")
            ]

        def repeats():
            stage.step(InputState.holding("w"), 0.02, ())
            return evaluate("repeats") > 1

        for name in ("us", "ru", "fr", "ru,us", "us,ru", "caps"):
            with layout(name):
                before = run("xkbcomp", desktop["DISPLAY"], "-")
                evaluate("heard = []")
                for key in GAME_KEYS:
                    stage.step(InputState.holding(key), 0, ())
                    stage.step(NO_INPUT, 0, ())
                eventually(lambda: len(heard()) >= len(expected))
                assert heard() == expected, name
                assert run("xkbcomp", desktop["DISPLAY"], "-") == before
        with layout("ru"):
            evaluate("repeats = 0")
            eventually(repeats)


@pytest.mark.parametrize(
    ("name", "keycode", "words"),
    [
        ("us", 25, None),
        ("ru", 25, "layout ru differs from the US one at W."),
        ("us,ru", 25, "layout ru differs"),
        ("fr", 52, "layout fr differs"),
        ("us dvorak", 59, "layout us dvorak differs"),
        ("caps", 25, "Caps Lock is on"),
    ],
)
def test_another_program_gets_the_nearest_key_and_a_person_is_heard(desktop, caplog, name, keycode, words):
    with layout(name), contextlib.closing(InputSender(desktop)) as sender:
        with caplog.at_level(logging.WARNING):
            game_input = GameInput(sender, ["w"], None)
            for _ in range(2):
                game_input.hold(InputState.holding("w"))
                assert sender._keyboard._display.query_keymap()[keycode // 8] == 1 << keycode % 8
                game_input.release_all()
        assert [words in message for message in caplog.messages] == ([True] if words else [])
        with listening_to_game_input(desktop, ["w"], clicks=False) as listener:

            def is_heard(keycode):
                tap(keycode)
                return listener.take().keys == {"w"}

            for each in (keycode, 25):  # The key is known by its character, and by its place.
                eventually(lambda each=each: is_heard(each))
                eventually(lambda: not listener.take().keys)


def test_a_key_is_released_after_the_layout_has_changed(desktop):
    with contextlib.closing(InputSender(desktop)) as sender:
        sender.hold(InputState.holding("w"))
        run("setxkbmap", "fr")
        sender.release_all()
    assert not keys_down()
