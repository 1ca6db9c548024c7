import shutil
from pathlib import Path

import pytest

from screenbot.api.calibrate import calibrate
from screenbot.doctor.game import check_game
from screenbot.spec.images import decode
from screenbot.store.games import load_game
from tests.support import ROOT, json_lines

PORTAL = """<!doctype html><body style="margin: 0; font: 20px sans-serif">
<p style="margin: 10px">Score of the day: <b id="rising">0</b></p>
<iframe src="demo.html" width="520" height="450" style="border: 0; position: absolute; left: 30px; top: 50px">
</iframe><script>setInterval(() => rising.textContent++, 900)</script>"""


@pytest.fixture(autouse=True)
def private_folders(monkeypatch, tmp_path):
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.mark.browser
@pytest.mark.timeout(600)
def test_a_game_in_a_frame_is_learned_from_its_address(cli):
    Path("site").mkdir()
    shutil.copy(ROOT / "screenbot/pages/demo.html", "site")
    Path("site/index.html").write_text(PORTAL)
    # The name is that of a bundled game, which must not be extended.
    done = cli(
        "learn",
        "site",
        "--name",
        "pong",
        "--viewport",
        "580x510",
        "--minutes",
        0.01,
        "--workers",
        1,
        "--json",
    )
    assert done.returncode == 0, done.stderr
    assert json_lines(done.stdout)[-1]["generation"] >= 1
    assert "Unsure" not in done.stderr

    calibration = load_game("pong").calibration
    assert (calibration.extends, calibration.source.at, calibration.size) == (None, (50, 74), (480, 400))
    assert calibration.actions == ("left", "right")
    assert [rule.phase for rule in calibration.phases] == ["over", "ready", "playing"]
    left, top, width, _ = calibration.sensors["score"].area
    assert 200 < left < 420 < left + width and top < 20, "it is Score, and not Best"
    assert decode(Path("calibration/pong/exploration/found.png").read_bytes()).std() > 0
    seen = cli("see", "pong", "calibration/pong/exploration/over.png", "--json")
    assert [json_lines(seen.stdout)[0][key] for key in ("phase", "region")] == ["over", [50, 74, 480, 400]]

    shutil.copytree("site", "mirror")
    findings = check_game("pong", {"source": "mirror"}, seconds=20)
    verdicts = {finding.check: finding.verdict for finding in findings}
    assert {"starts", "score", "ends", "restarts"} <= {check for check in verdicts if verdicts[check] == "ok"}
    assert "failed" not in verdicts.values()


@pytest.mark.browser
def test_a_page_with_no_game_is_told_so_with_a_picture_and_its_link_is_left_alone(cli):
    link = '<a href="away.html" style="position: fixed; inset: 30%; font: 30px sans-serif">Play now</a>'
    Path("page.html").write_text(link)
    Path("away.html").write_text('<body style="background: red">')
    done = cli("calibrate", "nothing", "--source", "page.html", "--auto", "--viewport", "300x200")
    assert done.returncode == 1
    assert "shows no game" in done.stderr and "--buttons" in done.stderr
    assert Path(done.stderr.split()[-1]).is_file()
    assert not Path("calibration").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("calibrate", "mine", "--auto", "--source", "page.html"), "exists"),
        (("learn", "page.html", "--name", "mine"), "exists"),
        (("calibrate", "new", "--auto"), "--source"),
        (("calibrate", "new", "--auto", "--source", "page.html", "--from", "pong"), "--from"),
        (("calibrate", "new", "--source", "page.html", "--buttons", "left"), "--auto"),
        (("learn", "page.html", "--buttons", "left,shift"), "shift"),
        (("learn", "page.html", "--minutes", "0"), "--minutes"),
        (("learn", "page.html", "--out", "calibration"), "not empty"),
        (("learn", "page.html", "--name", "../up"), "cannot name"),
        (("learn", "page.html", "--stage", "screen"), "--source"),
        (("learn", "missing.html"), "no such file"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(cli, arguments, cause):
    Path("page.html").touch()
    own = Path("calibration/mine/game.toml")
    own.parent.mkdir(parents=True)
    own.write_text('extends = "pong"')
    done = cli(*arguments)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert [*Path("calibration").rglob("*")] == [own.parent, own] and own.read_text() == 'extends = "pong"'


SMALL_GAME = """<body style="margin: 0"><canvas id="board" width="320" height="200"></canvas><script>
const g = board.getContext("2d");
let frame = 0, score = 0, shot = 0, x = 150;
function draw(message) {
  g.fillStyle = "#123"; g.fillRect(0, 0, 320, 200);
  g.fillStyle = "#fff"; g.font = "bold 22px sans-serif";
  g.fillText("Score: " + score, 10, 30); g.fillText(message, 90, 100);
  g.fillRect(x, 180 - shot, 20, 10); g.fillRect(frame * 2 % 320, 130, 10, 10);
}
const steer = (event) => (x += { ArrowLeft: -5, ArrowRight: 5 }[event.key] ?? 0);
RULES</script>"""
RESTARTS_AT_ONCE = """
onkeydown = (event) => {
  if (event.key === " " && frame >= 300) frame = score = 0;
  else if (event.key === " " && (RAPID || !event.repeat)) (shot = 30), (score += 10);
  else if (frame < 300) steer(event);
};
setInterval(() => {
  frame = Math.min(frame + 1, 300);
  shot = Math.max(shot - 1, 0);
  draw(frame < 300 ? "" : "GAME OVER");
}, 16);
"""
PAUSES_BETWEEN_WAVES = """
let clock = 0;
const pauses = () => clock % 600 > 200 || clock > 1200;
onkeydown = (event) => pauses() || steer(event);
setInterval(() => { clock++; if (!pauses()) { frame++; score += 10 * (clock % 50 === 0); draw("") } }, 16);
"""


def calibrated(rules):
    Path("page.html").write_text(SMALL_GAME.replace("RULES", rules))
    calibrate("small", "page.html", viewport=(320, 200))
    return load_game("small").calibration


@pytest.mark.browser
@pytest.mark.parametrize(("fires_on_repeats", "spare_key"), [("false", "j"), ("true", None)])
def test_a_fire_key_that_restarts_gets_a_spare_key_unless_its_repeats_matter(fires_on_repeats, spare_key):
    calibration = calibrated(RESTARTS_AT_ONCE.replace("RAPID", fires_on_repeats))
    assert (calibration.actions, calibration.spare_key) == (("left", "right", "space"), spare_key)


@pytest.mark.browser
def test_a_pause_between_waves_is_shorter_than_the_standstill_that_ends_a_game():
    calibration = calibrated(PAUSES_BETWEEN_WAVES)
    assert calibration.sensors["still"].after > 400 * 0.016
    assert calibration.spare_key is None
