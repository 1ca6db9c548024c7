"""The code for macOS, against a model of Quartz in which the pointer's reported place lags behind."""

import sys
from types import SimpleNamespace

import pytest

from screenbot.desktop import focus, windows
from screenbot.desktop.mouse import QuartzMouse

OLD_PLACE = (5, 5)


def window(number, left, layer=0):
    bounds = {"X": left, "Y": 0, "Width": 100, "Height": 100}
    return {"kCGWindowNumber": number, "kCGWindowLayer": layer, "kCGWindowBounds": bounds}


@pytest.fixture
def quartz(monkeypatch):
    kinds = ("MouseMoved", "LeftMouseDown", "LeftMouseDragged", "LeftMouseUp")
    model = SimpleNamespace(
        posted=[],
        windows=[],
        **{f"kCGEvent{kind}": kind for kind in kinds},
        kCGMouseButtonLeft=0,
        kCGHIDEventTap=0,
        kCGWindowListOptionOnScreenOnly=1,
        kCGWindowListOptionIncludingWindow=8,
        session={},
        CGSessionCopyCurrentDictionary=lambda: model.session,
        CGEventCreate=lambda source: None,
        CGEventGetLocation=lambda event: OLD_PLACE,
        CGEventCreateMouseEvent=lambda source, kind, point, button: (kind, point),
        CGEventPost=lambda tap, event: model.posted.append(event),
        CGWindowListCopyWindowInfo=lambda option, number: [
            each for each in model.windows if option == 1 or each["kCGWindowNumber"] == number
        ],
    )
    monkeypatch.setitem(sys.modules, "Quartz", model)
    return model


def test_a_press_a_drag_and_a_release_happen_where_they_were_sent(quartz):
    mouse = QuartzMouse()
    mouse.move((200, 100))
    mouse.press((200, 100))
    mouse.move((250, 100))
    mouse.release()
    assert quartz.posted == [
        ("MouseMoved", (200, 100)),
        ("LeftMouseDown", (200, 100)),
        ("LeftMouseDragged", (250, 100)),
        ("LeftMouseUp", (250, 100)),
    ]


def test_the_game_is_the_window_under_the_click_even_if_another_has_the_focus(quartz, monkeypatch):
    monkeypatch.setattr(focus, "Windows", windows._QuartzWindows)
    overlay, terminal, game = window(1, 200, layer=25), window(2, 0), window(3, 200)
    quartz.windows = [overlay, terminal, game]
    guard = focus.FocusGuard({})
    guard.claim((250, 50))
    assert not guard.is_ours()
    quartz.windows = [overlay, game, terminal]
    assert guard.is_ours()
    quartz.windows = [overlay, terminal]
    assert guard.is_gone()


def test_a_locked_screen_is_noticed(quartz):
    listed = windows._QuartzWindows()
    assert not listed.is_keyboard_taken(None)
    quartz.session["CGSSessionScreenIsLocked"] = True
    assert listed.is_keyboard_taken(None)
