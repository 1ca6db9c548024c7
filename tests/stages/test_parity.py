"""A page sees the same browser, live and stepped."""

import contextlib
import io
import wave

import pytest

from screenbot.spec.inputs import MOUSE, NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages.factory import open_stage
from screenbot.vision.images import whole
from tests.sites import CANVAS
from tests.support import eventually

pytestmark = [pytest.mark.browser, pytest.mark.parametrize("stage_name", ["stepped", "virtual"])]

SIZE = (240, 160)


class Player:
    def __init__(self, stage):
        self.stage, self.endings = stage, []
        self.evaluate = (stage._tab.browser.devtools if stage.realtime else stage.devtools).evaluate

    def hold(self, state=NO_INPUT):
        if ended := self.stage.step(state, 0.1, [whole(SIZE)]).ended:
            self.endings.append(ended)

    def tap(self, button, pointer=None):
        self.hold(InputState.holding(button, pointer=pointer))
        self.hold()

    def wait_for(self, condition):
        return eventually(lambda: self.hold() or self.evaluate(condition), 20)


@contextlib.contextmanager
def playing(sites, stage_name, page):
    sites.files["page.html"] = page
    launch = Launch(stage=stage_name, source=f"{sites.a}/page.html", muted=True)
    with open_stage(PageSpec.whole_window("page", SIZE), launch) as stage:
        stage.reset(1)
        yield Player(stage)


def test_devices_cookies_animations_and_sounds(sites, stage_name):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(4800))
    sites.files["tone.wav"] = sound.getvalue()
    page = f"""{CANVAS}<style>@keyframes grow {{ to {{ width: 9px }} }}</style>
    <p id="box" style="transition: opacity 0.2s; height: 5px"></p><script>
      var heard = [], tone = new Audio("tone.wav");
      const note = (list) => (event) => list.at(-1) === event.type || list.push(event.type);
      for (const type of ["transitionend", "webkitTransitionEnd", "animationstart"]) {{
        box.addEventListener(type, (event) => seen.push(event.type));
      }}
      for (const type of ["play", "playing", "timeupdate", "pause", "ended"]) {{
        tone.addEventListener(type, note(heard));
      }}
      onkeydown = () => {{
        Object.assign(box.style, {{ opacity: 0, animation: "grow 0.2s" }});
        box.animate({{ height: "6px" }}, 600).onfinish = note(seen);
        tone.play();
      }};
      document.cookie = `consent=yes; expires=${{new Date(Date.now() + 365 * 864e5).toUTCString()}}`;
    </script>"""
    with playing(sites, stage_name, page) as player:
        player.tap("a")
        player.wait_for("tone.ended && heard.includes('ended') && seen.includes('finish')")
        assert player.evaluate("seen") == ["animationstart", "transitionend", "finish"]
        assert player.evaluate("heard") == ["play", "playing", "timeupdate", "pause", "ended"]
        assert player.evaluate("""[
          tone.currentTime, tone.paused, new AudioContext({ sampleRate: 22050 }).sampleRate, document.cookie,
          matchMedia("(hover: hover) and (pointer: fine)").matches, screen.width,
          /Headless/.test(navigator.userAgent),
          !!document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true }),
        ]""") == [pytest.approx(0.6), True, 22050, "consent=yes", True, 1920, False, True]


def test_a_locked_pointer_tells_how_far_it_moves(sites, stage_name):
    page = f"""{CANVAS}<script>
      canvas.onclick = () => canvas.requestPointerLock();
      var moved = 0;
      onmousemove = (event) => (moved += document.pointerLockElement === canvas ? event.movementX : 0);
      document.onpointerlockchange = () => seen.push("locked");
    </script>"""
    with playing(sites, stage_name, page) as player:
        player.tap(MOUSE, (50, 50))
        player.wait_for("seen.includes('locked')")
        player.hold(InputState(pointer=(90, 50)))
        assert player.wait_for("moved") == 40


def test_the_mouse_is_a_finger_only_where_nothing_listens_for_a_mouse(sites, stage_name):
    page = f"""{CANVAS}<p id="both" style="position: absolute; inset: 0 0 0 200px; margin: 0"></p><script>
      const note = (event) => seen.push(`${{event.type}} ${{(event.changedTouches?.[0] ?? event).clientX}}`);
      canvas.ontouchstart = both.onmousedown = note;
      for (const type of ["touchmove", "touchend"]) canvas.addEventListener(type, note);
      both.addEventListener("touchstart", note);
    </script>"""
    with playing(sites, stage_name, page) as player:
        player.hold(InputState.holding(MOUSE, pointer=(20, 20)))
        player.tap(MOUSE, (60, 20))
        player.tap(MOUSE, (220, 20))
        player.wait_for("seen.length >= 4")
        assert player.evaluate("seen") == ["touchstart 20", "touchmove 60", "touchend 60", "mousedown 220"]


def test_the_click_for_the_focus_chooses_no_item_of_a_menu(sites, stage_name):
    page = """<body style="margin: 0"><script>var seen = []</script>
      <p tabindex="1" style="margin: 60px 0; height: 40px" onfocus="seen.push('focus')"
         onmouseover="seen.push('over')" onmousemove="seen.push('move')"></p>"""
    with playing(sites, stage_name, page) as player:
        player.tap("a")
        assert player.evaluate("seen") == []
        player.hold(InputState(pointer=(30, 80)))
        player.wait_for("seen.includes('move')")


def test_a_frame_of_another_site_is_guarded(sites, stage_name):
    sites.files["inner.html"] = f"""{CANVAS}<script>
      onmousedown = () => parent.postMessage("saw the click for the focus", "*");
      onkeydown = ({{ key }}) => key === " " && (alert("Game over"), parent.postMessage("alerted", "*"));
    </script>"""
    page = """<body style="margin: 0; height: 3000px">
      <iframe src="{B}/inner.html" width="220" height="150"></iframe>
      <script>var seen = []; onmessage = ({ data }) => seen.push(data)</script>"""
    with playing(sites, stage_name, page) as player:
        player.tap("down")
        player.tap("space")
        player.wait_for("seen.length")
        eventually(lambda: player.hold() or player.endings, 20)
        assert (player.endings, player.evaluate("[seen, scrollY]")) == (["alert"], [["alerted"], 0])


def test_a_saved_game_does_not_reach_the_next_episode(sites, stage_name):
    page = f"""{CANVAS}<script>
      seen.push(localStorage.length, sessionStorage.length, document.cookie);
      setInterval(() => (localStorage.t = sessionStorage.t = document.cookie = "t=1"), 5);
    </script>"""
    with playing(sites, stage_name, page) as player:
        for _ in range(2):
            player.wait_for("localStorage.t")
            assert player.stage.reset(1)
            assert player.evaluate("seen") == [0, 0, ""]
        assert sites.counts() == {"GET /page.html": 1}
