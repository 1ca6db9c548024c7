"""Small pages of our own behave on the stepped stage as they do in a browser that runs by itself."""

import base64
import io
import re
import wave
from pathlib import Path

import numpy as np
import pytest

from screenbot.spec.geometry import Area
from screenbot.spec.images import encode_png
from screenbot.spec.inputs import MOUSE, NO_INPUT, InputState
from screenbot.spec.page import PageSpec
from screenbot.vision.images import sample, whole

pytestmark = pytest.mark.browser

SIZE = (240, 160)
WHOLE, THINNED, CORNER = whole(SIZE), Area(0, 0, *SIZE, 4, 4, colour=True), Area(0, 0, 60, 20)
CANVAS = """<div id="box"><canvas id="canvas" width="240" height="160" style="display: block"></canvas></div>
<script>
  const pen = canvas.getContext("2d");
  for (const [colour, ...box] of [["teal", 0, 0, 240, 120], ["orange", 20, 20, 40, 40]]) {
    pen.fillStyle = colour;
    pen.fillRect(...box);
  }
</script>"""


@pytest.fixture
def show(open_page):
    def open_(html):
        Path("page.html").write_text(
            f'<!doctype html><body style="margin: 0"><script>var seen = []</script>{html}'
        )
        stage = open_page(PageSpec.whole_window("page", SIZE), "page.html")
        stage.reset(1)
        return stage

    return open_


def look(stage, seconds=0.1, area=WHOLE):
    return stage.step(NO_INPUT, seconds, [area]).pixels[area]


def tap(stage, *buttons, pointer=None):
    stage.step(InputState.holding(*buttons, pointer=pointer), 0.06, ())
    return stage.step(NO_INPUT, 0.06, [WHOLE])


def seen(stage):
    return stage.devtools.evaluate("seen.splice(0)")


def share_unlike_the_screen(stage, pixels):
    return (np.abs(pixels.astype(int) - sample(stage.screenshot(), stage.view, WHOLE)) > 3).any(axis=2).mean()


def test_sounds_load_and_web_audio_ends_by_the_games_clock(show):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(4000))
    stage = show(f"""<script>
      const note = (name) => () => seen.push([name, performance.now() - 1000]);
      setTimeout(() => {{
        const sound = document.createElement("audio");
        sound.addEventListener("canplaythrough", note("loaded"));
        sound.setAttribute("src", "data:audio/wav;base64,{base64.b64encode(sound.getvalue()).decode()}");
        const missing = Object.assign(new Audio("none.wav"), {{ oncanplaythrough() {{}} }});
        missing.onerror = () => (window.failedAt = performance.now() - 1000);
        const context = new AudioContext();
        const source = new AudioBufferSourceNode(context, {{ buffer: context.createBuffer(1, 4000, 8000) }});
        const tone = context.createOscillator();
        [source.onended, tone.onended] = [note("buffer"), note("tone")];
        source.start(), tone.start(), tone.stop(0.2);
      }}, 100);
    </script>""")
    look(stage, 1)
    assert seen(stage) == [["loaded", 100], ["tone", 300], ["buffer", 600]]
    assert stage.devtools.evaluate("failedAt") == 100


def test_timer_numbers_identifiers_and_dates_keep_to_the_seed_and_the_clock(show):
    stage = show("<script>clearInterval(`${setInterval(() => seen.push('tick'), 10)}`)</script>")

    def values(seed):
        stage.reset(seed)
        look(stage)
        return stage.devtools.evaluate("""[
          crypto.randomUUID(), seen, `${globalThis.Temporal?.Now.plainDateISO("UTC") ?? "2025-01-01"}`,
          new Intl.DateTimeFormat("en", { timeZone: "UTC" }).format(),
        ]""")

    identifier, *rest = values(1)
    assert rest == [[], "2025-01-01", "1/1/2025"]
    assert re.fullmatch(r"\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}", identifier)
    assert values(1)[0] == identifier != values(2)[0]


def test_input_is_trusted_and_a_second_click_is_a_double_click(show):
    stage = show("""<div style="height: 160px"></div><script>
      for (const type of ["keydown", "keypress", "keyup", "mousedown", "click", "dblclick"]) {
        addEventListener(type, (event) => seen.push(event.isTrusted && type));
      }
    </script>""")
    tap(stage, "a")
    assert seen(stage) == ["keydown", "keypress", "keyup"]
    tap(stage, MOUSE, pointer=(20, 20))
    tap(stage, MOUSE, pointer=(20, 20))
    look(stage, 1)
    tap(stage, MOUSE, pointer=(20, 20))
    assert seen(stage) == ["mousedown", "click", "mousedown", "click", "dblclick", "mousedown", "click"]


def test_input_has_its_default_actions_and_hover_styles_but_never_scrolls(show):
    stage = show("""<style>p { margin: 0; height: 900px } p:hover { background: red }</style>
      <input id="field" autofocus style="display: block; height: 20px"><p id="block">""")
    tap(stage, "h")
    tap(stage, "i")
    assert stage.devtools.evaluate("field.value") == "hi"
    assert tap(stage, pointer=(5, 5)).pixels[WHOLE][100, 100].tolist() == [255, 255, 255]
    assert tap(stage, MOUSE, pointer=(50, 100)).pixels[WHOLE][100, 100].tolist() == [255, 0, 0]
    stage.devtools.evaluate("block.innerHTML = '<a href=#>a</a>'; block.firstChild.focus()")
    tap(stage, "space")
    tap(stage, "down")
    assert stage.devtools.evaluate("scrollY") == 0


@pytest.mark.parametrize(
    "style",
    [
        "canvas.style.cssText += 'transition: 0.3s; transform: scale(1.5) translate(20px, 10px)'",
        "box.style.cssText = 'transition: 0.3s; transform: rotate(180deg)'",
        "box.style.cssText = 'transition: 0.3s; opacity: 0.5'",
        "box.style.cssText = 'filter: invert(1) brightness(0.8); background: red'",
        "canvas.style.filter = 'blur(4px)'",
    ],
)
def test_a_canvas_is_seen_as_its_styles_show_it(show, style):
    stage = show(CANVAS)
    before = look(stage)
    stage.devtools.evaluate(style)
    for _ in range(6):
        after = look(stage)
    assert not np.array_equal(before, after)
    assert share_unlike_the_screen(stage, after) < 0.02  # The edges of a zoomed canvas are not smoothed.


def test_changed_text_beside_and_over_a_canvas_is_in_the_pixels(show):
    stage = show(f'{CANVAS}<b id="text" style="position: absolute; left: 100px; top: 50px">0</b>')
    for score in (1, 20, 1):
        stage.devtools.evaluate(f"text.textContent = {score}")
        look(stage)
        assert share_unlike_the_screen(stage, look(stage)) == 0


def test_a_page_hears_of_the_pointer_at_the_same_time_whether_its_scenery_is_known_or_not(show):
    stage = show(f"""{CANVAS}<p id="cover" style="position: fixed; inset: 0; margin: 0">Play</p>
    <p style="position: fixed; top: 0">Score</p><script>
      cover.onclick = () => setTimeout(() => cover.remove(), 80);
      canvas.onmouseover = () => seen.push(performance.now());
    </script>""")

    def times():
        stage.reset(1)
        tap(stage, MOUSE, pointer=(100, 100))
        look(stage), look(stage)
        stage.screenshot()
        return seen(stage)

    first = times()
    assert first
    assert times() == first


COVERS = {
    "a colour": "pen.fillStyle = 'navy'; pen.fillRect(0, 0, 240, 160)",
    "a faint colour": "pen.fillStyle = '#00008080'; pen.fillRect(0, 0, 240, 160)",
    "a faded colour": "pen.globalAlpha = 0.5; pen.fillRect(0, 0, 240, 160)",
    "a moved colour": "pen.translate(30, 0); pen.fillRect(0, 0, 240, 160)",
    "a clipped colour": "pen.rect(40, 40, 15, 15); pen.clip(); pen.fillRect(0, 0, 240, 160)",
    "a blend": "pen.globalCompositeOperation = 'multiply'; pen.fillRect(0, 0, 240, 160)",
    "a picture": "pen.drawImage(await picture(2), 0, 0, 240, 160)",
    "a picture with a hole": "pen.drawImage(await picture(1), 0, 0, 240, 160)",
}


def test_a_canvas_keeps_all_that_shows_through_what_is_drawn_over_the_whole_of_it(show):
    stage = show("""<script>
      async function picture(rows) {
        const [image, canvas] = [new Image(), document.createElement("canvas")];
        canvas.width = canvas.height = 2;
        canvas.getContext("2d").fillRect(0, 0, 2, rows);
        image.src = canvas.toDataURL();
        return image.decode().then(() => image);
      }
      async function drawn(canvas, cover) {
        const pen = Object.assign(canvas, { width: 240, height: 160 }).getContext("2d");
        pen.fillStyle = "teal";
        pen.fillRect(10, 10, 200, 140);
        pen.fillStyle = "orange";
        await cover(pen);
        return pen.getImageData(0, 0, 240, 160).data.join();
      }
    </script>""")
    for name, cover in COVERS.items():
        # The stage leaves an offscreen canvas as it is.
        both = f"""[document.createElement("canvas"), new OffscreenCanvas(1, 1)]
          .map((canvas) => drawn(canvas, async (pen) => {{ {cover} }}))"""
        assert stage.devtools.evaluate(f"Promise.all({both}).then(([a, b]) => a === b)"), name


def test_small_text_is_exact_beside_a_thinned_picture_and_a_still_page_costs_no_screenshot(show):
    stage = show("""<small id="score" style="font-size: 9px">0</small><p id="block" style="height: 80px"></p>
      <script>onkeydown = () => (score.textContent++, (block.style.background = "navy"))</script>""")
    for _ in range(10):
        stage.step(InputState.holding("a"), 0.06, ())
        pixels = stage.step(NO_INPUT, 0.06, [THINNED, CORNER]).pixels
        screen = stage.screenshot()
        assert np.array_equal(pixels[CORNER], sample(screen, stage.view, CORNER))
        assert pixels[THINNED][20, 30].tolist() == [0, 0, 128]
    look(stage, area=THINNED)
    taken = stage.pixel_reader.window.count
    for _ in range(3):
        look(stage, area=THINNED)
    assert stage.pixel_reader.window.count == taken


def test_pictures_that_are_loaded_one_after_another_take_no_time_also_from_the_cache(show):
    for number in range(5):
        Path(f"{number}.png").write_bytes(encode_png(np.full((2, 2, 3), number, np.uint8)))
    stage = show("""<script>
      function load(number) {
        const image = new Image();
        image.onload = () => (number < 9 ? load(number + 1) : seen.push(performance.now() - 1000));
        image.src = `${number % 5}.png`;
      }
      setTimeout(() => load(0), 100);
    </script>""")
    for _ in range(2):
        look(stage, 1)
        assert seen(stage) == [pytest.approx(100, abs=1)]
        stage.reset(1)


def test_a_page_that_waits_for_an_observer_or_a_decoded_image_goes_on(show):
    stage = show("""<p id="block"></p><script>
      new ResizeObserver(() => seen.push(block.offsetHeight)).observe(block);
      setTimeout(async () => {
        await Object.assign(new Image(), { src: document.createElement("canvas").toDataURL() }).decode();
        block.style.height = "30px";
      }, 50);
    </script>""")
    stage.step(NO_INPUT, 0.2, ())
    assert seen(stage) == [0, 30]


@pytest.mark.parametrize(("ending", "kind"), [("alert('Over')", "alert"), ("location.reload()", "reload")])
def test_a_dialog_or_a_reload_is_an_ending_with_the_last_picture(show, ending, kind):
    stage = show(f"""<script>onkeydown = () => {{
      document.body.style.background = "red";
      setTimeout(() => (document.body.style.background = "blue"), 5);
      {ending};
    }}</script>""")
    assert stage.step(NO_INPUT, 0.1, [WHOLE]).ended is None
    frame = tap(stage, "a")
    assert (frame.ended, frame.pixels[WHOLE][50, 50].tolist()) == (kind, [255, 0, 0])
    assert stage.step(NO_INPUT, 0.1, [WHOLE]).ended is None


def test_a_game_in_a_frame_that_reloads_itself_has_ended_and_gets_keys_again(show):
    Path("inner.html").write_text("<script>addEventListener('keydown', () => location.reload())</script>")
    stage = show('<input autofocus><iframe src="inner.html" width="200" height="120"></iframe>')
    assert [tap(stage, "a").ended for _ in range(2)] == ["reload", "reload"]
