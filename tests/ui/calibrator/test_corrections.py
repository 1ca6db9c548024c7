"""Corrections on the page, in one real browser. The recording is drawn, and the server is in-process."""

import contextlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from screenbot.api.calibrate import CalibrateResult
from screenbot.calibrate.capture import ScreenSource
from screenbot.calibrate.controls import steps_as_text
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.marking import kept_frames
from screenbot.calibrate.session import Session, calibrating
from screenbot.spec.images import encode_png
from screenbot.spec.launch import Launch
from screenbot.store.games import load_game
from screenbot.ui.calibrator.routes import Routes
from screenbot.ui.calibrator.server import guarded_server
from screenbot.ui.commands import calibrate as command
from tests import footage
from tests.calibrating import users_browser, visiting
from tests.footage import annotations, on_page, paddle_x, picture_of, session_of
from tests.support import ROOT, eventually

pytestmark = pytest.mark.browser

FOLDER = Path("calibration/drops")
PADDLE = on_page(paddle_x(20), 220)
FOUND = """title = "drops"
size = [320, 240]
score = "score.value"
actions = ["left"]
phases = [{phase = "over", probes = ["over"]}, {phase = "playing"}]
source = {url = "http://127.0.0.1/never-opened", viewport = [400, 300], at = [30, 20]}
sensors.score = {kind = "number", area = [230, 2, 80, 26]}
sensors.over = {kind = "probe", area = [0, 0, 70, 30], image = "over.png"}
buttons = {left = "left"}
steps = {restart = [{click = [160, 150]}]}
training = {learner = "q"}
"""
RELOADING = """<canvas width="200" height="250" style="background: teal"></canvas>
<script>onkeydown = () => location.reload()</script>"""
# This clicks the middle of the live picture while the next one loads.
CLICK_WHILE_LOADING = """() => new Promise((done) => {
  const { x, y, width, height } = picture.getBoundingClientRect();
  const place = { clientX: x + width / 2, clientY: y + height / 2, pointerId: 1 };
  new MutationObserver(async (_, observer) => {
    observer.disconnect();
    await null;  // The load begins in a later microtask.
    for (const type of ["pointerdown", "pointerup"]) picture.dispatchEvent(new PointerEvent(type, place));
    done();
  }).observe(frame, { attributeFilter: ["src"] });
})"""


@pytest.fixture(scope="module")
def browser():
    with users_browser() as browser:
        yield browser


@pytest.fixture
def visit(browser, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with contextlib.ExitStack() as stack:

        def visit(session):
            if not isinstance(session, Session):
                session = stack.enter_context(session)
            addresses = stack.enter_context(guarded_server(Routes(session).answer))
            return stack.enter_context(visiting(browser, addresses.page))

        yield visit


def marked(**changes):
    session = session_of()
    session.annotate(annotations(**{"score": "time"} | changes))
    return session


def reopened():
    return Session(Folder("drops"), ScreenSource(), None)


def saved(user, name="drops"):
    user.press("Save")
    assert "Saved in" in user.text("#next:visible"), user.text("#prompt")
    return load_game(name).calibration


def write_found():
    """Write a folder as the automatic calibration does, with the game's title as the ending's sign."""
    (FOLDER / "exploration").mkdir(parents=True)
    (FOLDER / "game.toml").write_text(FOUND)
    (FOLDER / "over.png").write_bytes(encode_png(picture_of(75)[22:48, 34:96]))
    for phase, index in (("playing", 30), ("over", 75)):
        (FOLDER / f"exploration/{phase}.png").write_bytes(encode_png(picture_of(index)))
    found = {"found": {"controls": "left"}, "doubts": {"ending": "It was seen once."}}
    (FOLDER / "exploration/found.json").write_text(json.dumps(found))
    return CalibrateResult("drops", FOLDER, FOLDER / "found.png", **found, checks=[], verified=False)


def test_what_was_found_is_shown_and_corrected_with_no_recording(visit):
    write_found()
    user = visit(calibrating("drops", Launch(stage="window")))
    assert "Unsure of the ending" in user.text("#phases.doubted")
    assert user.text("#reading") == "Frame 1 · over · score 343"
    assert "Found as the controls: left" in user.text("#keys")
    assert user.value("Restart") == "click 160 150"
    assert "when this shows at 0, 0" in user.text("#probes")
    assert user.page.locator("#overlay [data-probe=over]").get_attribute("x") == "30"

    user.press("over")
    user.press("Saved picture: playing")
    assert "playing" in user.text("#reading")
    first = user.text("#probes")
    user.press("Remove probe over_1")
    assert user.text("#probes") != first
    user.press("Restore what was removed")
    assert user.text("#probes") == first

    user.press("Drag out the game")
    user.drag((10, 0), (390, 290))
    user.enter("Score on this frame", "140")
    user.choose("Add a key", "mouse")
    user.tick("It moves the pointer")
    calibration = saved(user)
    assert user.text("#reading") == "Frame 0 · playing · score 140"
    assert (calibration.size, calibration.source.at) == ((380, 290), (10, 0))
    assert calibration.steps.restart[0].click == (180, 170)
    assert (calibration.pointer, calibration.actions) == (True, ("left", "mouse"))
    assert set(calibration.sensors) == {"score", "over_1"}
    assert not json.loads((FOLDER / "exploration/found.json").read_text())["doubts"]


def test_steps_are_saved_with_their_repeats_and_order_in_any_case(visit):
    write_found()
    user = visit(calibrating("drops", Launch(stage="window")))
    for steps in ("press enter, press enter, click 9 9", "click 9 9, press enter, click 9 9"):
        user.enter("Start", steps)
        assert steps_as_text(saved(user).model_dump(mode="json")["steps"]["start"]) == steps
    user.enter("Restart", "Press Enter, PRESS Left, Click 5 5, Until Ready Or Playing")
    user.press("Drag out the game")
    user.drag((10, 0), (390, 290))
    steps = saved(user).model_dump(mode="json")["steps"]
    assert steps_as_text(steps["start"]) == "click 29 29, press enter, click 29 29"
    assert steps_as_text(steps["restart"]) == "press enter, press left, click 25 25, until ready or playing"


def test_a_typed_score_stays_with_its_frame_and_can_be_removed(visit):
    session = marked(things=[])
    user = visit(session)
    user.scrub(30)
    user.page.get_by_label("Score on this frame").fill("140")
    user.page.get_by_label("Frame", exact=True).click()
    assert eventually(lambda: session.annotations.scores) == {30: "140"}
    user.press("140 on frame 30")
    assert user.value("Score on this frame") == "140"
    user.press("Remove the score on frame 30")
    assert not session.annotations.scores and not user.value("Score on this frame")


def test_a_small_game_fills_the_view_and_no_label_covers_its_score(visit):
    def box(selector):
        return user.page.locator(selector).bounding_box()

    def zoom():
        return box("#frame")["width"] / 1024

    write_found()
    # The game lies at the top of a large page, so there is no room for a label above its score.
    text = FOUND.replace("[400, 300], at = [30, 20]", "[1024, 720], at = [330, 0]")
    (FOLDER / "game.toml").write_text(text.replace("[0, 0, 70, 30]", "[0, 0, 320, 30]"))
    for phase, index in (("playing", 30), ("over", 75)):
        page = np.pad(picture_of(index)[20:], ((0, 440), (300, 324), (0, 0)), "edge")
        (FOLDER / f"exploration/{phase}.png").write_bytes(encode_png(page))
    user = visit(calibrating("drops", Launch(stage="window")))
    fitted, stage = zoom(), box("#stage")
    assert fitted > 2
    left = box("#frame")["x"] + 330 * fitted
    assert stage["x"] < left < left + 320 * fitted < stage["x"] + stage["width"]
    user.press("Zoom in")
    assert zoom() > fitted
    user.press("Whole page")
    assert zoom() < 1
    assert user.page.locator("#overlay text").all_text_contents() == ["score"]
    assert box("#overlay text")["y"] >= box("#frame")["y"] + 28 * zoom()
    user.press("Fit the game")
    assert zoom() == fitted


def test_a_doubt_opens_the_page_only_for_a_person(monkeypatch):
    result, opened = write_found(), []
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setattr("screenbot.desktop.connection.has_display", lambda: True)
    monkeypatch.setattr(command, "_PATIENCE_SECONDS", 0)
    command.offer_page(result, {})
    assert not opened
    monkeypatch.setattr(command, "has_terminal", lambda: True)
    command.offer_page(result, {})
    eventually(lambda: opened)


def test_a_released_calibration_opens_with_its_parts_and_a_click_adds_to_them(visit):
    shutil.copytree(ROOT / "tests/released/calibration/rain", "calibration/rain")
    before = load_game("rain").calibration
    source = str(ROOT / "tests/games/rain/game.html")
    user = visit(calibrating("rain", Launch(stage="window", source=source)))
    assert user.text("#size") == "400 × 280"  # noqa: RUF001
    assert "playing" in user.text("#reading")
    assert "(the player)" in user.text("#saved-things") and "thing" in user.text("#saved-things")
    assert "press enter" in user.value("Start")
    user.press("Click things")
    user.click((50, 48))
    after = saved(user, "rain")
    assert after.sensors.items() > before.sensors.items() and "thing2" in after.sensors
    assert after.training == before.training

    user.press("Remove thing")
    assert not {"thing", "thing_dx"} & saved(user, "rain").sensors.keys()


def test_a_bundled_game_says_so_and_is_edited_with_no_picture(visit):
    user = visit(calibrating("pong", Launch(stage="window")))
    assert user.text("#base") == "This changes the bundled game pong."
    assert user.text("#probes") and user.text("#saved-things")
    user.enter("Weight of seconds", "2")
    calibration = saved(user, "pong")
    assert (calibration.extends, calibration.training.fitness["seconds"]) == ("pong", 2)


def test_things_keep_their_roles_names_and_weights(visit):
    user = visit(marked())
    user.scrub(30)
    user.press("Remove paddle")
    assert "Click the player too" in user.text("#things .problem")
    user.press("Click things")
    user.click(PADDLE)
    user.enter("Weight of near_drop_x", "3")
    user.enter("Name of drop", "player")
    assert user.text("#prompt") == "The name player is taken. Choose another."
    user.enter("Name of drop", "a b")
    assert user.text("#prompt") == "A name is up to 50 letters, digits, - and _."
    user.enter("Name of left", "right")
    assert (user.value("Name of left"), user.value("Name of right")) == ("left", "right")

    # The answer to the first name arrives while the second is half typed, and then after a click.
    user.page.get_by_label("Name of drop").fill("rain")
    user.page.get_by_label("Name of player").fill("ba")
    user.page.wait_for_selector("[aria-label='Name of rain']")
    user.page.keyboard.type("t")
    calibration = saved(user)
    assert calibration.player == "bat.x"
    assert calibration.training.fitness["near_rain_x"] == 3
    assert calibration.training.learner == "cma"


def test_a_typo_costs_nothing_and_two_tabs_add_up_and_the_marks_outlast_the_command(visit, browser):
    user = visit(marked(things=[]))
    user.enter("Start", "pres space")
    assert "is no step" in user.text("#keys .problem")
    assert user.text("#actions kbd") == "left right"
    user.enter("Restart", "click 900 10")
    with visiting(browser, user.page.url) as other:
        user.enter("Start", "press ArrowUp")
        assert user.text("#keys .problem") == "Restart: 900 10 is outside the game, which is 320x240."
        other.enter("Restart", "press space")
        assert other.value("Start") == "press ArrowUp"

    user = visit(reopened())
    assert (user.frames, user.value("Restart")) == (95, "press space")
    calibration = saved(user)
    assert (calibration.steps.start[0].press, calibration.training.learner) == ("up", "model")
    assert calibration.actions == ("left", "right")
    box = user.page.get_by_role("button", name="Save", exact=True).bounding_box()
    assert box["y"] + box["height"] <= 800 and user.page.evaluate("document.body.scrollHeight") == 800

    user.page.on("dialog", lambda dialog: dialog.accept())
    user.press("Discard")
    assert not reopened().frame_log
    assert user.text("#actions kbd") == "left right"


def test_a_mended_phase_leaves_no_false_fixture(visit):
    session = marked(things=[], phases={"playing": [30], "won": [75]})
    session.save()
    assert (FOLDER / "fixtures/won-1.png").exists()
    user = visit(reopened())
    user.scrub(75)
    user.press("over")
    saved(user)
    expected = json.loads((FOLDER / "fixtures/expected.json").read_text())
    assert {*expected} == {each.name for each in FOLDER.glob("fixtures/*.png")}
    assert {*expected} == {"playing-1.png", "over-1.png"}
    assert expected["over-1.png"]["region"] == list(footage.REGION)


def test_each_key_and_click_is_recorded_once_and_in_place_though_the_game_reloads_itself(visit):
    Path("game.html").write_text(RELOADING)
    launch = Launch(stage="window", source=str(Path("game.html").absolute()))
    user = visit(calibrating("again", launch, viewport=(240, 200)))
    user.page.evaluate("record.click(), record.click()")  # Both come before the server's answer.
    user.page.wait_for_selector("#picture.live #frame[src]")
    user.page.dispatch_event("#record", "click", {"detail": 2})  # A slower double click must not stop it.
    user.page.evaluate(CLICK_WHILE_LOADING)
    for _ in range(8):
        user.hold("Space", 0.02)
        user.linger(2)
    user.stop()
    pressed = [event.target for event in kept_frames(Folder("again")).events if event.kind == "down"]
    assert pressed == [(120, 100), *["space"] * 8]
    assert not user.text("#prompt.problem")
    assert user.frames > 3 and user.text("#size").startswith("200")
    assert kept_frames(Folder("again")).content[0] < 240, "the page has a scrollbar"
