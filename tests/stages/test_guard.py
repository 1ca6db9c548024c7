"""A page that misbehaves, or needs more of the browser, is treated alike live and stepped."""

import contextlib
from dataclasses import replace
from pathlib import Path

import pytest

from screenbot.spec.images import decode
from screenbot.spec.inputs import MOUSE, NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages.browser.devtools import PageError
from screenbot.stages.browser.find import find_browser
from screenbot.stages.factory import open_stage
from screenbot.vision.images import whole
from tests.support import eventually, json_lines

pytestmark = pytest.mark.browser

SIZE = (400, 240)
WHOLE = whole(SIZE)
UNRULY = """<!doctype html><body style="margin: 0; height: 2000px">
<canvas id="canvas" width="300" height="200" style="display: block"></canvas>
<button autofocus onclick="seen.push('start')">Start</button>
<script>
  var seen = [];
  const gl = canvas.getContext("webgl");
  (function paint() {
    gl.clearColor(0, 1, 0, 1), gl.clear(gl.COLOR_BUFFER_BIT), requestAnimationFrame(paint);
  })();
  canvas.onmousedown = () => seen.push("mouse");
  onbeforeunload = (event) => event.preventDefault();
  const follow = (link) => Object.assign(document.createElement("a"), link).click();
  onkeydown = ({ key }) => {
    if (key === "a") alert("Game over");
    if (key === "r") location.reload();
    if (key === "f") for (;;) alert("Again");
    if (key !== "w") return;
    open("page.html");
    follow({ href: "page.html", target: "_blank" });
    follow({ href: "page.html", download: "saved.html" });
    location = `http://127.0.0.1:${location.port}/`;
    seen.push("tried");
  };
</script>"""


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@contextlib.contextmanager
def opened(html, stage="stepped", browser=None):
    Path("page.html").write_text(html)
    launch = Launch(stage=stage, source=str(Path("page.html").absolute()), browser=browser)
    with open_stage(PageSpec.whole_window("page", SIZE), launch) as stage:
        stage.reset(1)
        yield stage


def picture_of(error):
    return decode(Path(str(error).rpartition(" See ")[2]).read_bytes())


def tap(stage, button, pointer=None):
    stage.step(InputState.holding(button, pointer=pointer), 0.08, ())
    stage.step(NO_INPUT, 0.08, ())


@pytest.mark.parametrize("way", ["virtual", "stepped", "stepped in the whole browser"])
def test_an_unruly_webgl_page_stays_on_its_game_and_reports_its_endings(way):
    with opened(UNRULY, way.split()[0], str(find_browser()) if "whole" in way else None) as stage:
        devtools = stage._tab.browser.devtools if stage.realtime else stage._browser.devtools

        def step():
            return stage.step(NO_INPUT, 0.05, [WHOLE])

        eventually(lambda: step().pixels[WHOLE][9, 9].tolist() == [0, 255, 0], 10)
        assert (stage.view.scale, stage.view.region[2:]) == (1, SIZE)  # The page has a scroll bar.

        # Our click for the focus was not seen, and left the focus on the button.
        for key in ("enter", "down", "w"):
            tap(stage, key)
        tap(stage, MOUSE, (9, 9))
        eventually(lambda: step() and devtools.evaluate("seen") == ["start", "tried", "mouse"], 10)
        targets = devtools.call("Target.getTargets")["targetInfos"]
        assert [each["type"] for each in targets if "page.html" in each["url"]] == ["page"]
        assert devtools.evaluate("scrollY") == 0

        for key, ending in (("a", "alert"), ("r", "reload")):
            tap(stage, key)
            eventually(lambda ending=ending: step().ended == ending, 10)
        assert stage.reset(2)
        tap(stage, "f")
        with pytest.raises(PageError, match="dialogs without end") as flood:
            eventually(lambda: step() is None, 10)
        assert picture_of(flood.value)[9, 9].tolist() == [0, 255, 0]


def test_a_live_game_that_starts_by_itself_is_loaded_anew_once_it_has_the_focus():
    Path("page.html").write_text("<script>seen = []; onkeydown = (event) => seen.push(event.key)</script>")
    page = replace(PageSpec.whole_window("page", SIZE), starts_on_load=True)
    with open_stage(page, Launch(stage="virtual", source="page.html")) as stage:
        evaluate = stage._tab.browser.devtools.evaluate
        evaluate("seen.push('the first load')")
        assert stage.reset(0)
        tap(stage, "w")
        eventually(lambda: evaluate("seen[0]") == "w", 10)


def test_the_headless_shell_draws_text_as_the_whole_browser_does():
    pictures = []
    for browser in (None, str(find_browser())):
        with opened("<p>Score: 1234567890<h1 style='font-family: sans-serif'>42", browser=browser) as stage:
            pictures.append(stage.step(NO_INPUT, 0.1, [WHOLE]).pixels[WHOLE])
    assert pictures[0].min() == 0
    assert (pictures[0] == pictures[1]).all()


def test_a_page_that_hangs_gives_an_error_with_its_picture():
    page = """<script>
      onkeydown = () => { document.body.style.background = "red"; for (;;); };
    </script>"""
    with opened(page) as stage:
        stage.devtools.patience = 2
        with pytest.raises(PageError, match="stopped answering") as hung:
            stage.step(InputState.holding("a"), 0.1, [WHOLE])
    assert picture_of(hung.value)[200, 380].tolist() == [255, 0, 0]


def test_a_page_that_never_loads_gives_an_error_with_its_picture(monkeypatch):
    monkeypatch.setattr("screenbot.stages.browser.process._STALLED_SECONDS", 3)
    page = '<body style="background: red"><script>onload = () => { for (;;); }</script>'
    with pytest.raises(PageError, match="did not load in 3 s") as failed, opened(page):
        pass
    assert picture_of(failed.value)[9, 9].tolist() == [255, 0, 0]


def test_the_users_language_and_a_long_temporary_folder_change_nothing(cli_process, monkeypatch, tmp_path):
    (long := tmp_path / ("x" * 80)).mkdir()
    for name, value in {"LANGUAGE": "ar", "LANG": "ar_EG.UTF-8", "TMPDIR": str(long)}.items():
        monkeypatch.setenv(name, value)
    done = cli_process("play", "dino", "--stage", "stepped", "--seconds", 5, "--json")
    assert json_lines(done.stdout)[0]["score"] == pytest.approx(48, abs=1)
