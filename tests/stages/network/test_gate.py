"""A site sees one visit."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import screenbot
from screenbot.spec.errors import NotFoundError
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages.browser.devtools import PageError
from screenbot.stages.factory import open_stage
from screenbot.stages.network import folder, gate
from screenbot.vision.images import whole
from tests.sites import CANVAS
from tests.support import BREEZE, eventually

pytestmark = pytest.mark.browser

SIZE = (240, 160)
REPORTS = """() => {
  const score = 120 + Math.floor(100 * Math.random());
  document.cookie = `best=${score}`;
  fetch("/post", { method: "POST", body: score }).then((reply) => seen.push(reply.status));
  fetch("{B}/put", { method: "PUT", headers: { "X-Score": score } }).catch(() => {});
  navigator.sendBeacon("{B}/beacon", score);
  fetch(`/query?score=${score}`), fetch(`/path/${score}`);
  new Image().src = `{B}/pixel?score=${score}`;
  document.body.append(Object.assign(document.createElement("script"), { src: `/jsonp?score=${score}` }));
  new EventSource(`/events?score=${score}`);
  new WebSocket("{A}/socket".replace("http", "ws"));
  new Worker("worker.js").postMessage(score);
  const frame = Object.assign(document.createElement("iframe"), { name: "sink", hidden: true });
  const form = Object.assign(document.createElement("form"), { method: "post", action: "/form" });
  form.target = "sink";
  document.body.append(frame, form), form.submit();
  fetch(`level2.json?score=${score}`).then((reply) => reply.json()).then((level) => seen.push(level.name));
}"""
WORKER = """onmessage = ({ data }) => {
  fetch("/from-worker", { method: "POST", body: data });
  new WebSocket("{A}/socket".replace("http", "ws"));
}"""


@contextlib.contextmanager
def opened(source, stage="stepped", **options):
    with open_stage(
        PageSpec.whole_window("page", SIZE), Launch(stage=stage, source=source, **options)
    ) as opened:
        opened.evaluate = (
            opened._tab.browser.devtools.evaluate if opened.realtime else opened.devtools.evaluate
        )
        yield opened


def tap(stage):
    stage.step(InputState.holding("a"), 0.1, ())
    stage.step(NO_INPUT, 0.1, [whole(SIZE)])


@pytest.mark.parametrize("stage_name", ["stepped", "virtual"])
def test_nothing_that_play_causes_is_sent_and_late_files_arrive(sites, stage_name):
    cookies = []

    def level(request):
        cookies.append(request.headers["Cookie"])
        return 200, '{"name": "cave"}', {}

    page = f"{CANVAS}<script>fetch(`/config?_=${{Math.random()}}`); onkeydown = {REPORTS}</script>"
    sites.files = {
        "page.html": lambda _: (200, page, {"Set-Cookie": "session=7"}),
        "config": "{}",
        "worker.js": WORKER,
        "level2.json": level,
    }
    with opened(f"{sites.a}/page.html", stage_name) as stage:
        for seed in range(3):
            stage.reset(seed)
            tap(stage)
            eventually(lambda: sorted(map(str, stage.evaluate("seen"))) == ["503", "cave"], 20)
    counts = {name.partition("?_=")[0]: count for name, count in sites.counts().items()}
    assert counts == {f"GET /{name}": 1 for name in sites.files}
    assert cookies == ["session=7"]


def test_online_the_page_reaches_its_server_and_its_loads_are_paced(sites, monkeypatch):
    monkeypatch.setattr("screenbot.stages.network.pacing.LOAD_SECONDS", 0.5)
    sites.files = {"page.html": f"{CANVAS}<script>onkeydown = {REPORTS}</script>", "worker.js": WORKER}
    began = time.monotonic()
    with opened(f"{sites.a}/page.html", online=True) as stage:
        for seed in range(7):
            stage.reset(seed)
        assert time.monotonic() - began >= 2
        tap(stage)
        eventually(lambda: {"POST /post", "POST /beacon", "GET /socket", "POST /form"} <= set(sites.log), 20)
    assert sites.counts()["GET /page.html"] == 8


@pytest.mark.parametrize("online", [False, True])
def test_a_busy_site_is_left_alone_for_as_long_as_it_asks(sites, caplog, online):
    times = []

    def busy_at_first(_):
        times.append(time.monotonic())
        return (429, "Slow down", {"Retry-After": "2"}) if len(times) == 1 else (200, CANVAS, {})

    sites.files["page.html"] = busy_at_first
    with opened(f"{sites.a}/page.html", online=online) as stage:
        assert stage.evaluate("seen") == []
    assert len(times) == 2 and times[1] - times[0] >= 1.9
    assert "as it asks" in caplog.text


def test_all_the_workers_of_a_run_share_one_copy_which_goes_with_the_run(sites, monkeypatch, tmp_path):
    monkeypatch.setattr(folder.tempfile, "tempdir", str(tmp_path))
    sites.files["game.html"] = (BREEZE / "game.html").read_text()
    screenbot.train(BREEZE, source=f"{sites.a}/game.html", generations=1, seconds=0.2, workers=2, out="run")
    assert sites.counts() == {"GET /game.html": 1}
    assert folder._users or not list(tmp_path.glob("screenbot-sites-*"))


def test_a_game_that_reports_as_it_runs_by_itself_does_not_keep_its_visit_open(sites):
    script = "let score = 0; setInterval(() => fetch(`/progress?score=${++score}`), 600)"
    sites.files["page.html"] = f"{CANVAS}<script>{script}</script>"
    with opened(f"{sites.a}/page.html") as stage:
        stage.reset(1)
        stage.step(NO_INPUT, 20, [whole(SIZE)])
    assert len(sites.log) <= 3


def test_online_the_last_report_of_a_game_arrives(sites):
    sites.files["page.html"] = f"{CANVAS}<script>onkeyup = () => navigator.sendBeacon('/last')</script>"
    with opened(f"{sites.a}/page.html", online=True) as stage:
        tap(stage)
    assert "POST /last" in sites.log


def test_a_site_that_redirects_to_set_a_cookie_is_entered(sites):
    sites.files = {
        "page.html": lambda it: (200, CANVAS, {}) if it.headers["Cookie"] else (302, "", {"Location": "/in"}),
        "in": lambda _: (302, "", {"Location": "/page.html", "Set-Cookie": "in=1"}),
    }
    with opened(f"{sites.a}/page.html") as stage:
        stage.reset(1)
        assert stage.evaluate("location.pathname") == "/page.html"
    assert sites.counts() == {"GET /page.html": 2, "GET /in": 1}


def test_a_local_page_loads_its_engine_once_and_reports_to_no_one(sites):
    sites.files["engine@3"] = lambda _: (200, "seen.push('ran')", {"Content-Type": "text/javascript"})
    page = f'{CANVAS}<script src="{{B}}/engine@3?min"></script><img src="{{B}}/visit?from=disk">'
    Path("page.html").write_text(sites.filled(page))
    with opened("page.html") as stage:
        for seed in range(2):
            stage.reset(seed)
            assert stage.evaluate("seen") == ["ran"]
    assert sites.counts() == {"GET /engine@3?min": 1}


def test_a_public_site_does_not_reach_this_network(sites, monkeypatch):
    monkeypatch.setattr(gate, "is_private", lambda host: host == "localhost")
    sites.files["page.html"] = f'{CANVAS}<img src="{{B}}/router.png">'
    with opened(f"{sites.a}/page.html"):
        assert sites.counts() == {"GET /page.html": 1}


def test_a_large_file_comes_whole(sites):
    page = (
        "fetch('{B}/big.data').then((reply) => reply.arrayBuffer()).then((all) => seen.push(all.byteLength))"
    )
    sites.files = {"page.html": f"{CANVAS}<script>{page}</script>", "big.data": bytes(90_000_000)}
    with opened(f"{sites.a}/page.html") as stage:
        assert stage.evaluate("seen") == [90_000_000]


@pytest.mark.parametrize(
    ("limit", "script", "words"),
    [
        ("gate.MAX_FILE_BYTES", "fetch('big.data')", r"big\.data is larger than"),
        (
            "gate.MAX_FILES",
            "let n = 0; setInterval(() => fetch(`${n++}.json`), 5)",
            "fetches more than 50 files",
        ),
    ],
)
def test_a_page_past_a_limit_is_refused_with_its_picture(sites, monkeypatch, limit, script, words):
    monkeypatch.setattr(f"screenbot.stages.network.{limit}", 50 if "FILES" in limit else 10_000)
    sites.files = {"page.html": f"{CANVAS}<script>{script}</script>", "big.data": bytes(20_000)}
    with pytest.raises(PageError, match=rf"{words}.* See .*\.png"), opened(f"{sites.a}/page.html"):
        pass
    assert len(sites.log) < 70


def test_a_missing_page_is_named_by_its_status(sites):
    with (
        pytest.raises(NotFoundError, match=r"nope\.html: the site answered 404"),
        opened(f"{sites.a}/nope.html"),
    ):
        pass


def test_a_missing_or_blocked_script_and_an_error_are_named(sites):
    page = f"""{CANVAS}<script src="gone.js"></script><script src="{{B}}/engine.js"></script>
      <script>Engine.start()</script>"""
    sites.files["page.html"] = lambda _: (
        200,
        page,
        {"Content-Security-Policy": "script-src 'self' 'unsafe-inline'"},
    )
    with opened(f"{sites.a}/page.html") as stage:
        problems = stage.problems()
    assert set(problems.missing) == {
        f"{sites.a}/gone.js was not loaded: the answer was 404",
        f"{sites.b}/engine.js was not loaded: the browser blocked it, by the site's own rules",
    }
    assert problems.errors == ("ReferenceError: Engine is not defined",)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the runtime's files are not under HOME.")
def test_the_recognisers_runtime_keeps_no_telemetry(tmp_path):
    code = "import numpy, screenbot.vision.text as text; text.read_line(numpy.zeros((20, 60), 'uint8'))"
    own = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    (home := tmp_path / "home").mkdir()
    subprocess.run([sys.executable, "-c", code], env=own | {"HOME": str(home)}, check=True)
    assert not [each for each in home.rglob("*") if "microsoft" in str(each).lower()]
