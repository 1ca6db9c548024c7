import shutil
from pathlib import Path

import gymnasium
import pytest

import screenbot
from screenbot.api.calibrate import calibrate
from screenbot.calibrate.settings import UNMARKED_TRAINING
from screenbot.env.episode import Episode
from screenbot.env.study import Amount
from screenbot.spec.images import decode
from screenbot.spec.protocols import NO_ACTION, Action
from screenbot.spec.training import Round
from screenbot.stages.factory import open_stage
from screenbot.stages.launch import make_launch
from screenbot.store.games import load_game
from tests.portal import portal_files
from tests.support import ROOT, json_lines


@pytest.fixture(autouse=True)
def private_folders(monkeypatch, tmp_path):
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.mark.browser
@pytest.mark.timeout(600)
def test_a_game_behind_a_portal_is_learned_from_its_address_in_one_visit(cli, sites, monkeypatch):
    monkeypatch.setitem(UNMARKED_TRAINING, "seconds", 4)
    monkeypatch.setattr("screenbot.env.study.STUDY", Amount(steps=700, games=8, seconds=4))
    monkeypatch.setattr("screenbot.env.study.OWN_PLAY", Amount(steps=100, games=1, seconds=4))
    monkeypatch.setattr("screenbot.learning.model.algorithm._FIRST_ROUNDS", (Round(),))
    monkeypatch.setattr("screenbot.learning.rl.algorithm._RULE_ROUNDS", (Round(seconds=1),))
    monkeypatch.setattr("screenbot.world.objects.motion_fit._GENERATIONS", 25)
    monkeypatch.setitem(UNMARKED_TRAINING, "trials", 1)
    demo = (ROOT / "screenbot/pages/demo.html").read_text()
    sites.files = portal_files("demo.html", (580, 470)) | {"demo.html": demo}
    # The name is that of a bundled game, which must not be extended.
    flags = ["--name", "pong", "--viewport", "580x510", "--minutes", 0.01, "--workers", 2, "--json"]
    done = cli("learn", f"{sites.a}/portal.html", *flags)
    assert done.returncode == 0, done.stderr
    assert json_lines(done.stdout)[-1]["generation"] >= 1
    assert json_lines(done.stdout)[-1]["verdict"] in ("learned", "chance", "unknown")
    assert "passed its checks" in done.stderr
    assert 'press "Reject all", then "Run game"' in done.stderr
    assert sites.counts() == {
        f"GET /{name}": 1 for name in ("portal.html", "consent.html", "embed?game=7", "demo.html")
    }

    calibration = load_game("pong").calibration
    assert (calibration.extends, calibration.source.at, calibration.size) == (None, (50, 64), (480, 400))
    assert calibration.actions == ("left", "right")
    assert [rule.phase for rule in calibration.phases] == ["over", "ready", "playing"]
    left, top, width, _ = calibration.sensors["score"].area
    assert 200 < left < 420 < left + width and top < 20, "it is Score, and not Best"
    assert decode(Path("calibration/pong/exploration/found.png").read_bytes()).std() > 0
    seen = cli("see", "pong", "calibration/pong/exploration/over.png", "--json")
    assert [json_lines(seen.stdout)[0][key] for key in ("phase", "region")] == ["over", [50, 64, 480, 400]]

    # The same address names that calibration in Python too. A fresh run with the least study shows that.
    monkeypatch.setattr("screenbot.env.study.STUDY", Amount(steps=1, games=1, seconds=1))
    monkeypatch.setattr("screenbot.learning.rl.scene_fit._WATCHED_SECONDS", 2)
    monkeypatch.setattr("screenbot.learning.rl.scene_fit._BRANCH_SECONDS", (0.2,))
    monkeypatch.setattr("screenbot.learning.rl.choices._MOST_RULES", 2)
    again = screenbot.learn(f"{sites.a}/portal.html", name="pong", minutes=0.01, workers=1, seed=1)
    assert (again.game, again.generation) == ("pong", 1)
    with gymnasium.make(
        "screenbot.gym:screenbot/page-v0", source=f"{sites.a}/portal.html", name="pong"
    ) as env:
        assert env.reset(seed=1)[0].shape == (400, 480, 3)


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
        (("learn",), "--window"),
        (("learn", "--window", "Rocks"), "--show"),
        (("learn", "page.html", "--window", "Rocks", "--show"), "no address"),
        (("calibrate", "new", "--source", "page.html", "--json"), "--auto"),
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


# Nothing says that the time is up, and the picture goes on moving.
RUNS_OUT_OF_TIME = """
let seconds = 6;
onkeydown = steer;
setInterval(() => ((score += seconds ? 10 : 0), (seconds = Math.max(0, seconds - 1))), 1000);
setInterval(() => (frame++, draw(""), g.fillText(seconds, 280, 24)), 16);
"""


@pytest.mark.browser
def test_a_game_with_no_message_is_over_when_its_clock_runs_out():
    calibration = calibrated(RUNS_OUT_OF_TIME)
    assert calibration.sensors["time_up"].of == "clock.value"
    [game] = screenbot.play("small", genome="random", stage="stepped", episodes=1, seconds=20)
    assert (game.end, game.score) == ("over", 60)


PAYWALL = """<div style="position: absolute; left: 330px; top: 0; line-height: 40px">
<button>Continue for $0.99</button><br><button>Delete my save</button><br><button>Submit score</button>
<form method="post"><input value="me" size="6"> <button>Play again</button></form></div>
<script>addEventListener("click", ({ target }) => target === board || fetch("/pressed"), true)</script>"""
CLICKER = """
board.onmousedown = ({ offsetX }) => {
  if (frame >= 300) frame = score = 0;
  else if (Math.abs(offsetX - x) < 80) (score += 10), (x = 300 * Math.random());
};
setInterval(() => ((frame = Math.min(frame + 1, 300)), draw(frame < 300 ? "" : "GAME OVER")), 16);
"""


@pytest.mark.browser
def test_a_pause_button_among_the_targets_is_never_clicked_in_play():
    calibration = calibrated(CLICKER + 'setInterval(() => g.fillText("Pause", 240, 30), 16);')
    on_it, beside_it = (Action(frozenset(["mouse"]), point) for point in ((270, 22), (270, 120)))
    assert not calibration.input_state(on_it).mouse_down
    assert calibration.input_state(beside_it).mouse_down


@pytest.mark.browser
def test_exploring_presses_nothing_beside_the_game(sites, monkeypatch):
    monkeypatch.setattr("screenbot.stages.network.pacing.LOAD_SECONDS", 0)
    sites.files["page.html"] = SMALL_GAME.replace("RULES", CLICKER) + PAYWALL
    # Online, whatever is pressed shows in the site's log.
    calibrate("small", f"{sites.a}/page.html#play", viewport=(520, 200), online=True)
    calibration = load_game("small").calibration
    assert (calibration.size, calibration.pointer) == ((320, 200), True)
    assert set(sites.counts()) == {"GET /page.html"}


@pytest.mark.browser
def test_a_script_that_is_missing_is_named(cli):
    Path("page.html").write_text('<canvas></canvas><script src="engine/game.js"></script>')
    done = cli("calibrate", "nothing", "--source", "page.html", "--auto", "--viewport", "300x200")
    assert done.returncode == 1
    assert "engine/game.js was not loaded: the answer was 404." in done.stderr


def copy_of(page):
    return Path(shutil.copy(Path(__file__).with_name(page), page))


@pytest.mark.browser
def test_a_race_is_won_by_the_lower_time_and_each_check_is_reported(cli):
    done = cli(
        "calibrate", "race", "--source", copy_of("race.html"), "--auto", "--viewport", "460x300", "--json"
    )
    (result,) = json_lines(done.stdout)
    assert (result["verified"], result["doubts"], result["found"]["goal"]) == (True, {}, "lower is better")
    verdicts = {each["check"]: each["verdict"] for each in result["checks"]}
    assert {
        verdicts[check] for check in ("starts", "keys", "score", "ends", "over", "restarts", "resets")
    } == {"ok"}
    calibration = load_game("race").calibration
    assert (calibration.training.fitness, calibration.phases[0].phase) == ({"score": -1}, "won")


RECORD_FIRST = """
let best = 0, mode = "play";
onkeydown = (event) => {
  if (event.key === "Enter" && mode === "over") (mode = "play"), (frame = score = 0);
  else if (event.key === "ArrowDown" && mode === "play") mode = "menu";
  else if (event.key === "ArrowUp" && mode === "menu") mode = "play";
  else if (mode === "play") steer(event);
};
setInterval(() => {
  if (mode === "play" && ++frame % 40 === 0) score += 1 + Math.floor(9 * Math.random());
  best = Math.max(best, score);
  if (frame >= 300) mode = "over";
  draw({ play: "", menu: "Opcions", over: "Fi de la partida" }[mode]);
  g.fillStyle = "#123"; g.fillRect(0, 0, 320, 40);
  g.fillStyle = "#fff"; g.fillText(score, 240, 30); g.font = "bold 30px sans-serif"; g.fillText(best, 20, 32);
}, 16);
"""


@pytest.mark.browser
def test_with_no_known_word_a_record_is_told_from_the_score_and_a_menu_key_from_a_control():
    calibration = calibrated(RECORD_FIRST)
    assert calibration.actions == ("left", "right")
    assert calibration.sensors["score"].x > 200
    assert [step.press for step in calibration.steps.restart if hasattr(step, "press")] == ["enter"]


SCORES_LATE = """
let lost = false;
onkeydown = (event) => {
  if (event.key === "Enter" && lost) (lost = false), (frame = score = 0), (x = 150);
  else if (!lost) steer(event);
};
setInterval(() => {
  if (!lost && ++frame % 120 === 0) x === 150 ? (lost = true) : (score++, (x = 150));
  draw(lost ? "GAME OVER" : "");
  if (!score) (g.fillStyle = "#123"), g.fillRect(0, 0, 320, 40);
}, 16);
"""


@pytest.mark.browser
def test_a_score_that_shows_only_from_the_first_point_on_is_0_before_that():
    assert calibrated(SCORES_LATE).score_starts_hidden
    with open_stage((game := load_game("small")).page, make_launch({}, "stepped")) as stage:
        episode = Episode(game, stage)
        episode.reset(0)
        while not episode.end:
            episode.step(NO_ACTION)
    assert (episode.end, episode.score) == ("over", 0)


SCORES_AT_THE_END = """
const last = 90 + Math.floor(90 * Math.random());
onkeydown = (event) => frame < last && steer(event);
setInterval(() => {
  score = frame = Math.min(frame + 1, last);
  draw(frame < last ? "" : "GAME OVER");
  if (frame < last) (g.fillStyle = "#123"), g.fillRect(0, 0, 320, 40);
}, 16);
"""


@pytest.mark.browser
def test_a_score_that_shows_only_on_the_ending_is_read_there():
    calibrated(SCORES_AT_THE_END)
    with open_stage((game := load_game("small")).page, make_launch({}, "stepped")) as stage:
        episode = Episode(game, stage)
        episode.reset(0)
        while not episode.end:
            episode.step(NO_ACTION)
        assert (episode.end, episode.score) == ("over", stage.devtools.evaluate("last"))


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(cli):
    Path("page.html").touch()
    Path("calibration").write_text("a file")
    done = cli("calibrate", "new", "--auto", "--source", "page.html")
    assert (done.returncode, "Cannot write" in done.stderr) == (2, True), done.stderr
