"""A page gets the same mouse events live and stepped."""

from pathlib import Path

import pytest

from screenbot.spec.geometry import Area
from screenbot.spec.inputs import MOUSE, NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages.factory import open_stage
from tests.support import eventually

pytestmark = pytest.mark.browser

PAGE = """<!doctype html>
<html id="html"><body id="body" style="margin: 0; height: 240px; background: #00f">
<style>div { position: absolute; top: 20px; width: 100px; height: 100px; background: #f00 }</style>
<div id="a" style="left: 20px"></div><div id="b" style="left: 140px"></div>
<div id="slider" style="left: 260px"></div>
<style>p, input { position: absolute; left: 0; margin: 0; font: 14px/16px monospace }</style>
<p style="top: 130px">Some words of the page</p><p id="host" style="top: 148px"></p>
<input id="entry" style="top: 166px" value="Some typed words">
<p style="top: 190px" contenteditable>Some edited words</p>
<script>
  var events = [];
  const types = ["down", "up", "move", "over", "out", "enter", "leave"]
    .flatMap((each) => [`pointer${each}`, `mouse${each}`]);
  for (const type of [...types, "click", "gotpointercapture", "lostpointercapture"]) {
    document.documentElement.addEventListener(type, (e) => {
      events.push([e.type, e.target.id, e.clientX, e.clientY, e.button, e.buttons, e.offsetX, e.offsetY]);
    }, true);
  }
  host.attachShadow({ mode: "open" }).innerHTML = "<span>Some words in a shadow</span>";
  slider.onpointerdown = (event) => slider.setPointerCapture(event.pointerId);
</script>"""
SIZE = (400, 240)
AREA = Area(18, 30, 4, 1, colour=True)


def at(x, y):
    return InputState.holding(pointer=(x, y))


def pressed_at(x, y):
    return InputState.holding(MOUSE, pointer=(x, y))


def drag_along(y):
    return [at(5, y), pressed_at(5, y), pressed_at(40, y), pressed_at(100, y), at(100, y)]


GESTURES = {
    "first move": [at(200, 200)],
    "hover": [at(30, 30), at(40, 50), at(150, 50)],
    "drag": [at(30, 30), pressed_at(30, 30), pressed_at(60, 40), pressed_at(160, 60), at(170, 70)],
    "press in place": [InputState.holding(MOUSE), NO_INPUT],
    "captured drag": [pressed_at(270, 30), pressed_at(150, 40), at(150, 40), at(155, 45)],
    "outside": [at(-50, 900), pressed_at(5000, -3), NO_INPUT],
    "fixed clicks": [InputState.holding((50, 90)), InputState.holding((200, 90)), NO_INPUT],
    "over text": drag_along(138),
    "over shadow text": drag_along(156),
    "in an input": drag_along(176),
    "in editable text": drag_along(198),
}


def events_on(stage_name):
    """Open the page with no calibration, and return each gesture's events, and those that select text."""
    launch = Launch(stage=stage_name, source=str(Path("page.html").absolute()))
    with open_stage(PageSpec.whole_window("page", SIZE), launch) as stage:
        stage.reset(1)
        assert stage.view.region[2:] == SIZE
        expected = [[[0, 0, 255]] * 2 + [[255, 0, 0]] * 2]
        eventually(lambda: stage.step(NO_INPUT, 0.1, [AREA]).pixels[AREA].tolist() == expected, 10)
        devtools = stage._tab.browser.devtools if stage.realtime else stage.devtools
        devtools.evaluate("events.length = 0")
        found, selecting = {}, []
        for name, states in GESTURES.items():
            for state in states:
                stage.step(state, 0.12, [AREA])
                if stage.realtime:  # A browser merges the moves that arrive within one frame.
                    devtools.evaluate(
                        "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
                    )
            found[name] = devtools.evaluate("events.splice(0)")
            if devtools.evaluate("String(getSelection())"):
                selecting.append(name)
        return found, selecting


def mouse_events(events):
    return [
        tuple(event[:4]) for event in events if event[0] in ("mousedown", "mousemove", "mouseup", "click")
    ]


def test_an_uncalibrated_page_gets_the_same_mouse_events_live_and_stepped():
    Path("page.html").write_text(PAGE)
    (live, selecting_live), (stepped, selecting_stepped) = events_on("virtual"), events_on("stepped")
    assert selecting_live == selecting_stepped == ["in an input", "in editable text"]
    kinds = [event[0] for event in mouse_events(stepped["over text"])]
    assert kinds == ["mousemove", "mousedown", "mousemove", "mousemove", "mouseup", "click"]
    for name in stepped:
        assert stepped[name] == live[name], name
    assert mouse_events(stepped["drag"]) == [
        ("mousemove", "a", 30, 30),
        ("mousedown", "a", 30, 30),
        ("mousemove", "a", 60, 40),
        ("mousemove", "b", 160, 60),
        ("mousemove", "b", 170, 70),
        ("mouseup", "b", 170, 70),
        ("click", "body", 170, 70),
    ]
    assert {event[2:] for event in mouse_events(stepped["outside"])} == {(0, 239), (399, 0)}
    clicks = [event[1:] for event in mouse_events(stepped["fixed clicks"]) if event[0] == "click"]
    assert clicks == [("a", 50, 90), ("b", 200, 90)]
