import json
from pathlib import Path

import cv2
import pytest

import screenbot
from screenbot.calibrate.annotations import Annotations
from screenbot.calibrate.capture import PageSource
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.session import Session
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import encode_png
from screenbot.spec.launch import Launch
from screenbot.store.games import load_game
from screenbot.store.listing import is_unused
from tests import footage
from tests.footage import BLUE, ORANGE, annotations, box, on_page, session_of
from tests.support import symlink

FILE = Path("calibration/drops/game.toml")
PLAYER = {"is_player": True}


def annotated(drawing=None, **changes):
    session = session_of(**drawing or {})
    session.annotate(annotations(**changes))
    return session


def values(session, index):
    return session.read(index)[0].values


def test_a_few_annotations_make_a_calibration_that_reads_the_game_at_another_place_and_size():
    session = annotated()
    assert session.builder.clip.view.region == footage.REGION
    assert session.builder.timeline == ["ready"] * 10 + ["playing"] * 50 + ["over"] * 30 + ["playing"] * 5
    assert [session.read(i)[0].score for i in footage.PLAYING[::3]] == list(range(0, 350, 21))
    session.save()

    calibration = load_game("drops").calibration
    assert (calibration.actions, load_game("drops").page.keys) == (
        ("left", "right"),
        ["left", "right", "space"],
    )
    assert calibration.steps.model_dump(exclude_defaults=True) == {
        "start": ({"press": "space"}, {"until": ("playing",)}),
        "restart": ({"wait": 1.5}, {"click": (160, 150)}, {"until": ("playing",)}),
    }
    larger = cv2.resize(footage.picture_of(44), None, fx=1.5, fy=1.5)
    Path("desktop.png").write_bytes(
        encode_png(cv2.copyMakeBorder(larger, 50, 0, 70, 0, cv2.BORDER_REPLICATE))
    )
    seen = screenbot.see("drops", "desktop.png")
    assert (seen.phase, seen.score) == ("playing", 7 * 34)
    assert seen.sensors["drop_dx.value"] == pytest.approx(
        footage.drop_at(34)[0] - footage.paddle_x(34), abs=3
    )

    expected = json.loads((FILE.parent / "fixtures/expected.json").read_text())
    assert {name: each["phase"] for name, each in expected.items()} == {
        f"{phase}-1.png": phase for phase in ("ready", "playing", "over")
    }
    assert screenbot.see("drops", FILE.parent / "fixtures/over-1.png").score == 7 * 49


def test_a_coloured_patch_is_enough_to_tell_the_phases():
    def patch(picture, phase):
        box(picture, {"ready": (0, 255, 0), "over": (255, 0, 0)}[phase], 120, 14, 12, 12)

    def play(picture, tick):
        footage.catching(picture, tick)
        box(picture, (255, 255, 0), 120, 14, 12, 12)

    timeline = annotated({"message": patch, "play": play}, score="time").builder.timeline
    assert timeline[:90] == ["ready"] * 10 + ["playing"] * 50 + ["over"] * 30


def test_a_scrollbar_is_never_the_sign_of_a_phase():
    def bar(picture, phase):
        footage.write(picture, "< ||| === ||| >", 20, 190)

    def probe_top(name, content):
        session = session_of(name, message=bar)
        session.frame_log.content = content
        session.annotate(annotations(things=[], phases={"ready": [3], "playing": [30]}, score="time"))
        return session.builder.draft.get("sensors.ready_1.area", [0] * 4)[1]

    assert probe_top("scrolls", on_page(320, 180)) < 170 < probe_top("fits", None)


def test_a_game_that_shows_no_ending_is_over_once_it_stands_still():
    phases = {"playing": [30], "over": [75]}
    session = annotated({"message": lambda picture, phase: None}, phases=phases, score="time")
    timeline = session.builder.timeline
    assert (set(timeline[12:65]), set(timeline[71:90]), timeline[91]) == ({"playing"}, {"over"}, "playing")
    assert "stands still" in session.builder.draft.notes["phases"][0]


def test_the_key_that_a_still_game_waited_for_is_not_taken_for_a_restart():
    session = session_of(message=lambda picture, phase: None, presses=[(10.5, "up"), (30, "left")])
    session.frame_log.times[:11] = [index / 5 - 1 for index in range(11)]
    session.annotate(annotations(phases={"playing": [30], "over": [75]}, score="time"))
    assert session.builder.timeline[10:12] == ["over", "playing"]
    assert not session.builder.draft.get("steps.restart")


def test_a_game_with_no_ending_is_judged_by_its_best_score():
    assert "best_score" in annotated(phases={"playing": [30]}).builder.draft.get("training.fitness")


def test_the_head_of_an_object_that_grows_is_followed_round_a_corner():
    path = [(20 + 8 * min(step, 25), 40 + 8 * max(step - 25, 0)) for step in range(50)]

    def snake(picture, tick):
        for place in path[max(0, tick - 3 - tick // 4) : tick + 1]:
            box(picture, ORANGE, *place, 8, 8)

    head = {"name": "snake", "frame": 20, "at": on_page(*path[9]), "grows": True, "is_player": True}
    session = annotated({"play": snake}, things=[head], score="time")
    for tick in (15, 28, 45):
        seen = values(session, 10 + tick)
        assert (seen["snake.x"], seen["snake.y"]) == pytest.approx(path[tick], abs=2)


@pytest.mark.parametrize("clicked_y", [45, 220])
def test_of_two_pillars_in_line_the_gap_is_seen_whichever_was_clicked(clicked_y):
    def flight(picture, tick):
        box(picture, ORANGE, 50, 100 + 6 * abs(tick % 10 - 5), 12, 12)
        x, gap = 300 - 9 * (tick % 25), (100, 130)[tick // 25]
        cv2.rectangle(picture, (x - 7, 30), (x + 7, gap), BLUE, -1)
        cv2.rectangle(picture, (x - 7, gap + 50), (x + 7, 239), BLUE, -1)

    things = [
        {"name": "bird", "frame": 20, "at": on_page(50, 130), "is_player": True},
        {"name": "pillar", "frame": 20, "at": on_page(210, clicked_y)},
    ]
    session = annotated({"play": flight}, things=things, score="time")
    assert [values(session, i)["pillar_gap.value"] for i in (25, 50)] == pytest.approx([125, 155], abs=4)


def test_a_ray_gives_the_distance_to_what_comes_along_it():
    ray = {"name": "above", "start": on_page(110, 210), "end": on_page(130, 40)}
    session = annotated(things=[], rays=[ray], score="time")
    assert values(session, 30)["above.distance"] == pytest.approx(210 - footage.drop_at(20)[1] - 5, abs=3)


@pytest.mark.parametrize(
    ("changes", "step", "words"),
    [
        ({"region": (40, 40, 10, 10)}, "region", "32 pixels or more"),
        ({"phases": {"over": [75]}}, "phases", "Mark a frame as playing"),
        ({"score": (*on_page(100, 100), 40, 20), "things": []}, "score", "no line of digits"),
        ({"score": (0, 0, 20, 10)}, "score", "outside the game's region"),
        (
            {"things": [{"name": "sky", "frame": 30, "at": on_page(290, 100), **PLAYER}]},
            "things",
            "sky: that",
        ),
        ({"things": [{"name": "far", "frame": 30, "at": (2, 2), **PLAYER}]}, "things", "far: it lies"),
        ({"start": "press f12"}, "keys", "no key or button 'f12'"),
        ({"start": "run a command"}, "keys", "is no step"),
        ({"restart": "click 900 10"}, "keys", "Restart: 900 10 is outside"),
        ({"start": "wait 99"}, "keys", "Start: a wait is"),
        ({"start": "until done"}, "keys", "Start: there is no phase"),
        ({"fitness": {"score": 0}}, "fitness", "Give some measure a weight"),
    ],
)
def test_a_wrong_annotation_is_explained_at_its_step_and_nothing_is_saved(changes, step, words):
    session = annotated(**{"score": "time"} | changes)
    assert words in session.problems[step]
    with pytest.raises(BadInputError):
        session.save()
    assert is_unused(FILE.parent)


@pytest.mark.parametrize(("opening", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_opening_again_changes_only_what_is_marked_anew(opening, newline):
    annotated(score="time").save()
    edited = FILE.read_text().replace("population = 12", "# Tried 12.\npopulation = 30  # Better.")
    FILE.write_text(opening + edited, "utf-8", newline=newline)
    session = session_of()
    session.annotate(Annotations(region=footage.REGION, fitness={"score": 0, "seconds": 2}))
    session.save()
    changed = edited.replace("fitness = {score = 1}", "fitness = {seconds = 2}")
    assert changed != edited
    assert FILE.read_bytes().decode() == changed.replace("\n", newline)


def test_an_edit_made_while_the_page_is_open_is_kept():
    session = annotated(score="time")
    session.save()
    FILE.write_text(FILE.read_text().replace("trials = 2", "trials = 5"))
    session.annotate(annotations(score="time", start="press enter"))
    session.save()
    calibration = load_game("drops").calibration
    assert (calibration.training.trials, calibration.steps.start[0].press) == (5, "enter")


def test_marking_goes_on_with_no_source_and_shows_a_file_that_was_edited_by_hand():
    def opened(source=None):
        return Session(Folder("drops"), PageSource(Launch(stage="window"), "", (400, 300)), source)

    first = opened("http://127.0.0.1/never-opened")
    first.frame_log = session_of().frame_log
    first.annotate(annotations(things=[], score="time"))
    first.save()
    second = opened()
    assert (second.is_saved, second.annotations) == (True, first.annotations)
    second.save()
    assert load_game("drops").calibration.source.url == "http://127.0.0.1/never-opened"

    FILE.write_text(FILE.read_text().replace('["left", "right"]', '["left"]'))
    third = opened()
    assert (len(third.frame_log), third.builder.draft.get("actions")) == (95, ["left"])


def test_a_picture_of_the_users_keeps_its_name():
    session = annotated(score="time")
    (own := FILE.parent / "landmark.png").write_bytes(b"mine")
    session.save()
    assert own.read_bytes() == b"mine"
    assert "landmark-2.png" in load_game("drops").files


def test_clicks_all_over_the_game_are_taken_for_aiming():
    presses = [(20, on_page(30, 60)), (30, on_page(160, 200)), (40, on_page(290, 90))]
    calibration = annotated({"presses": presses}, things=[], score="time").builder.draft.game().calibration
    assert (calibration.pointer, calibration.buttons) == (True, {"mouse": "mouse"})


def test_a_typed_click_stays_at_its_place_when_the_region_changes():
    session = annotated(things=[], score="time", start="Click 100 100")
    session.annotate(session.annotations.model_copy(update={"region": (10, 0, 380, 290)}))
    assert session.builder.draft.get("steps.start") == [{"click": [120, 120]}]


def test_no_click_is_lost_in_silence_when_the_region_leaves_it_out():
    def change(**fields):
        session.annotate(session.annotations.model_copy(update=fields))

    presses = [(5, (10, 150)), (9.5, "space"), (20, "left")]
    session = annotated({"presses": presses}, things=[], score="time", actions=[("fire", (5, 100))])
    assert "click at 10, 150" in session.builder.draft.notes["keys"][0]
    with pytest.raises(BadInputError, match="leaves out the button fire"):
        change(region=(60, 20, 290, 240))
    assert session.builder.clip.view.region == footage.REGION
    change(actions=None, start="click 5 100")
    change(region=(60, 20, 290, 240))
    assert "Start: -25 100 is outside the game" in session.problems["keys"]


@pytest.mark.parametrize("name", ["frames.bin", "marks.json"])
def test_a_damaged_recording_is_named(name):
    annotated(things=[], phases={})
    path = FILE.parent / ".marking" / name
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(BadInputError, match=f"{name}.*Delete it"):
        session_of()


def test_a_calibration_begun_from_a_bundled_one_holds_only_the_difference():
    session = session_of(base="pong")
    session.annotate(Annotations(region=(30, 20, 160, 240), phases={"playing": [30]}, start="press enter"))
    own = session.builder.draft.own
    assert (own["extends"], own["steps"], own["buttons"]) == (
        "pong",
        {"start": [{"press": "enter"}]},
        {"enter": "enter"},
    )


@pytest.mark.parametrize("name", ["../outside", "a b", "", "x" * 65])
def test_a_name_that_is_no_plain_folder_name_is_refused(name):
    with pytest.raises(BadInputError, match="cannot name a game"):
        Folder(name, None)


def test_saving_follows_no_link_out_of_the_folder(tmp_path):
    session = annotated(score="time")
    (outside := tmp_path / "outside").mkdir()
    symlink(FILE.parent / "fixtures", outside)
    with pytest.raises(BadInputError, match="leads out of the folder"):
        session.save()
    assert not list(outside.iterdir())
