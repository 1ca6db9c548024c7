"""Pages as the web has them: redirects, frames of other sites, workers, storage and stalled trackers."""

import gzip
import time
from pathlib import Path

import brotli
import numpy as np
import pytest

from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.page import PageSpec
from screenbot.stages.browser.devtools import PageError
from screenbot.vision.images import sample, whole
from tests.sites import CANVAS

pytestmark = pytest.mark.browser

SIZE = (240, 160)
WHOLE = whole(SIZE)
TEAL = [0, 128, 128]
MOVER = f"""{CANVAS}<script>
  let [x, y, isHeld] = [0, Math.floor(120 * Math.random()), false];
  onkeydown = onkeyup = (event) => (isHeld = event.type === "keydown");
  requestAnimationFrame(function frame() {{
    for (const [colour, ...box] of [["teal", 0, 0, 240, 160], ["red", (x += 1 + isHeld), y, 10, 10]]) {{
      pen.fillStyle = colour;
      pen.fillRect(...box);
    }}
    requestAnimationFrame(frame);
  }});
</script>"""


def framing(address, more=""):
    size = 'width="240" height="160" style="display: block; border: 0"'
    return f'<!doctype html><body style="margin: 0"><iframe src="{address}" {size} {more}></iframe>'


@pytest.fixture
def show(open_page, sites):
    def open_(page, address="{A}/page.html", **files):
        sites.files |= {"page.html": page, "mover.html": MOVER} | {f"{n}.html": f for n, f in files.items()}
        stage = open_page(PageSpec.whole_window("page", SIZE), sites.filled(address))
        stage.reset(1)
        return stage

    return open_


def look(stage, seconds=0.1, held=NO_INPUT):
    return stage.step(held, seconds, [WHOLE]).pixels[WHOLE]


def red_x(picture):
    return np.nonzero((picture == (255, 0, 0)).all(axis=2))[1].min()


def assert_is_stepped(stage, begin=lambda: None):
    """The mover takes keys, stands still with our clock, shows as on the screen and repeats."""
    games = []
    for _ in range(2):
        stage.reset(1)
        begin()
        first = look(stage, 1)
        time.sleep(0.05)
        assert np.array_equal(look(stage, 0), first)
        taken = stage.pixel_reader.screenshots
        games.append(look(stage, 0.5, InputState.holding("a")))
        assert red_x(games[-1]) - red_x(first) == pytest.approx(58, abs=3)
        assert stage.pixel_reader.screenshots == taken
    assert np.array_equal(*games)
    assert np.array_equal(games[1], sample(stage.screenshot(), stage.view, WHOLE))


@pytest.mark.parametrize(
    ("page", "address"),
    [
        (MOVER, "{A}/page.html#play"),
        (lambda _: (301, "", {"Location": "{B}/mover.html"}), "{A}/page.html"),
        ('<meta http-equiv="refresh" content="0;url={B}/mover.html">Moved', "{A}/page.html"),
        ("<script>location.replace('{B}/mover.html')</script>", "{A}/page.html"),
        ("<script>setTimeout(() => (location = '{B}/mover.html'), 500)</script>", "{A}/page.html"),
        (framing("{B}/mover.html"), "{A}/page.html"),
        (framing("{B}/mover.html", 'sandbox="allow-scripts"'), "{A}/page.html"),
        (framing("{B}/inner.html"), "{A}/page.html"),
    ],
    ids=["fragment", "301", "meta", "script", "timer", "frame", "sandbox", "nested"],
)
def test_a_game_is_stepped_wherever_its_address_leads(show, page, address):
    assert_is_stepped(show(page, address, inner=framing("{C}/mover.html")))


@pytest.mark.parametrize("brings", ["body.innerHTML = `FRAME`", "body.lastChild.src = '{B}/mover.html'"])
def test_a_frame_that_a_click_brings_is_stepped(show, brings):
    frame = framing("{B}/mover.html").partition('0">')[2]
    stage = show(f"""<script>onclick = () => {{
      const {{ body }} = document;
      {brings.replace("FRAME", frame)};
      body.lastChild.style.visibility = "";
      body.lastChild.focus();
    }}</script>{framing("about:blank").replace("display: block", "visibility: hidden; display: block")}""")

    def click():
        stage.step(InputState.holding((100, 100)), 0.1, ())
        stage.step(NO_INPUT, 0.1, ())

    assert_is_stepped(stage, click)


def test_a_frame_that_comes_late_gets_the_keys(show):
    frame = framing("{B}/inner.html").partition('0">')[2]
    script = f"setTimeout(() => (document.body.innerHTML = `{frame}`), 300)"
    page = f'<body style="margin: 0"><script>{script}</script>'
    assert_is_stepped(show(page, inner=framing("{C}/mover.html")))


def test_what_lies_over_a_frame_is_in_the_pixels(show):
    stage = show(f'{framing("{B}/mover.html")}<p style="position: absolute; inset: 0; background: #00f8">')
    assert np.array_equal(look(stage), sample(stage.screenshot(), stage.view, WHOLE))
    assert look(stage)[80, 200].tolist() != TEAL


@pytest.mark.parametrize(("ending", "kind"), [("alert('Over')", "alert"), ("location.reload()", "reload")])
def test_a_frame_of_another_site_ends_its_game(show, ending, kind):
    stage = show(framing("{B}/inner.html"), inner=f"{CANVAS}<script>onkeyup = () => {ending}</script>")
    for _ in range(2):
        look(stage, held=InputState.holding("a"))
        assert stage.step(NO_INPUT, 0.1, [WHOLE]).ended == kind


def test_whatever_loads_answers_before_the_clock_goes_on(show, sites):
    def slow(_):
        time.sleep(0.05)
        return 200, "export const x = 1", {}

    sites.files |= {
        "module.js": slow,
        "outer.js": "import './module.js?inner'",
        "worker.js": "onmessage = async () => postMessage(await (await fetch('module.js')).text())",
    }
    stage = show(f"""{CANVAS}<script>
      var seen = {{}};
      const at = (name) => () => (seen[name] = performance.now() - 1000);
      setTimeout(() => {{
        indexedDB.open("save").onsuccess = at("IndexedDB");
        import("/outer.js").then(at("import"));
        const channel = new MessageChannel();
        channel.port1.onmessage = at("MessageChannel");
        channel.port2.postMessage(0);
        Object.assign(new FileReader(), {{ onload: at("FileReader") }}).readAsText(new Blob(["x"]));
        new AudioContext().audioWorklet.addModule("/module.js").then(at("worklet"));
        Object.assign(new Worker("worker.js"), {{ onmessage: at("worker") }}).postMessage(0);
        caches.open("files").then(at("caches"));
        fetch("module.js").then((response) => response.body.getReader().read()).then(at("stream"));
        canvas.toBlob(at("toBlob"));
      }}, 100);
    </script>""")
    stage.step(NO_INPUT, 2, ())
    seen = stage.devtools.evaluate("seen")
    assert seen == dict.fromkeys(seen, 100)
    assert len(seen) == 9


def test_a_picture_is_not_there_at_once_because_an_earlier_episode_loaded_it(show):
    stage = show(f"""{CANVAS}<script>setTimeout(() => {{
      const image = Object.assign(new Image(), {{ src: canvas.toDataURL() }});
      seen.push(image.complete);
      image.onload = () => seen.push(image.width);
    }}, 50)</script>""")
    for _ in range(2):
        look(stage)
        assert stage.devtools.evaluate("seen") == [False, 240]
        stage.reset(1)


def test_a_worker_that_never_returns_does_not_stop_the_page(show):
    worker = "new Worker(URL.createObjectURL(new Blob(['onmessage = () => { for (;;); }'])))"
    stage = show(f"{MOVER}<script>onkeydown = () => (window.busy ??= {worker}).postMessage(0)</script>")
    assert red_x(look(stage, 1, InputState.holding("a"))) == pytest.approx(60, abs=2)
    stage.devtools.evaluate("busy.terminate()")


def test_a_page_that_play_leads_to_comes_without_the_score_or_is_done_without(show, sites):
    sites.files["over"] = f"{CANVAS}<script>seen.push(location.search)</script>"
    leaves = "onkeyup = ({ key }) => (location = key === 'a' ? '/over?score=7' : '/gone?score=7')"
    stage = show(f"{CANVAS}<script>{leaves}</script>")
    for key, seen in (("a", ["?score=7"]), ("b", None)):
        stage.reset(1)
        look(stage, held=InputState.holding(key))
        look(stage)
        assert stage.devtools.evaluate("window.seen") == seen
    assert sites.log == ["GET /page.html", "GET /over", "GET /gone"]


def test_a_script_that_waits_for_the_clock_sees_it_move(show):
    stage = show(
        f"{CANVAS}<script>for (const end = Date.now() + 50; Date.now() < end; ); seen.push(1)</script>"
    )
    assert stage.devtools.evaluate("seen") == [1]


STORES = f"""{CANVAS}<script>
  seen.push(document.cookie, localStorage.length, sessionStorage.length, top === window && name);
  const store = () => (document.cookie = "level=2; max-age=99", localStorage.a = sessionStorage.a = name = 1);
  store();
  addEventListener("pagehide", store);
  (async () => {{
    const folder = await navigator.storage.getDirectory();
    const hasFile = await folder.getFileHandle("save").then(() => true, () => false);
    seen.push((await indexedDB.databases()).length, await caches.has("files"), hasFile);
    indexedDB.open("save"), caches.open("files"), folder.getFileHandle("save", {{ create: true }});
    top.postMessage(seen, "*");
  }})();
</script>"""


@pytest.mark.parametrize(
    "page", [STORES, lambda _: (302, "", {"Location": "{B}/inner.html"}), framing("{B}/inner.html")]
)
def test_each_episode_begins_with_nothing_stored(show, page):
    listening = "<script>onmessage = ({ data }) => (window.heard = data)</script>"
    stage = show(page + listening if isinstance(page, str) else page, inner=STORES + listening)
    for _ in range(3):
        look(stage)
        assert not any(heard := stage.devtools.evaluate("heard")) and len(heard) == 7
        stage.reset(1)


@pytest.mark.parametrize(
    "stalls",
    [
        '<img src="{B}/hang" width="1" height="1">',
        "<script>setInterval(() => fetch(`{B}/hang?${Math.random()}`), 200)</script>",
        "<script>setTimeout(() => document.body.append(Object.assign(document.createElement('iframe'),"
        " { src: 'about:blank', hidden: true })), 200)</script>",
        "<script>setTimeout(() => document.body.insertAdjacentHTML('beforeend',"
        " `<script src=ad.js></scr` + 'ipt>'), 200)</script>",
    ],
    ids=["pixel", "heartbeat", "blank frame", "script as markup"],
)
def test_what_never_answers_holds_up_no_episode(show, sites, stalls):
    stage = show(MOVER + stalls)
    began = time.monotonic()
    for seed in range(3):
        stage.reset(seed)
        assert look(stage, 3)[159, 0].tolist() == TEAL
    assert time.monotonic() - began < 10  # One wait for a load that never ends takes longer.
    assert sum("/hang" in each for each in sites.log) <= 1


@pytest.mark.parametrize(("suffix", "pack"), [("gz", gzip.compress), ("br", brotli.compress)])
def test_a_compressed_build_runs_from_a_folder_and_from_a_site(open_page, sites, suffix, pack):
    page, build = f'{CANVAS}<script src="build.framework.js.{suffix}"></script>', pack(b"seen.push('ran')")
    Path("page.html").write_text(page)
    Path(f"build.framework.js.{suffix}").write_bytes(build)
    headers = {"Content-Encoding": {"gz": "gzip", "br": "br"}[suffix]}
    sites.files = {"page.html": page, f"build.framework.js.{suffix}": lambda _: (200, build, headers)}
    for source in ("page.html", f"{sites.a}/page.html"):
        stage = open_page(PageSpec.whole_window("page", SIZE), source)
        assert stage.devtools.evaluate("seen") == ["ran"]
        stage.close()


def test_a_page_that_never_stops_loading_is_refused_with_its_picture(show, monkeypatch):
    monkeypatch.setattr("screenbot.stages.stepped.stage.LOAD_PATIENCE_SECONDS", 0.3)
    endless = "setTimeout(function again() { fetch('page.html').then(again) }, 2000)"
    stage = show(f"{CANVAS}<script>{endless}</script>")
    with pytest.raises(PageError, match=r"never stops loading.* See .*\.png"):
        for _ in range(10):
            look(stage, 1)
