"""`screenbot doctor GAME`, on a sound calibration and on ones that are broken in known ways."""

import contextlib
from pathlib import Path

import pytest

from screenbot.doctor.game import check_game
from screenbot.store.files import read_image
from tests.catch import copy_of_catch
from tests.support import json_lines

pytestmark = pytest.mark.browser

CHECKS = [
    "found",
    "starts",
    "keys",
    "sensors",
    "score",
    "ends",
    "over",
    "restarts",
    "repeats",
    "speed",
    "trains",
]


@pytest.fixture
def faults():
    """The findings that are not ok, up to a check."""

    def find(last, changes=None, query="", **options):
        found = []
        with contextlib.closing(check_game(copy_of_catch(query, changes), options, seconds=5)) as findings:
            for each in findings:
                found += [(each.check, each.verdict, each.field)] * (each.verdict != "ok")
                assert each.picture or each.verdict != "failed" or each.check == "stepping"
                if each.check == last:
                    return found, each.detail
        pytest.fail(f"no check {last} came after {found}")

    return find


def test_a_sound_calibration_passes_every_check(cli):
    done = cli("doctor", copy_of_catch(), "--json", "--seconds", 5)
    assert [(each["check"], each["verdict"]) for each in json_lines(done.stdout)] == [
        (check, "ok") for check in CHECKS
    ]
    assert done.returncode == 0


def test_a_failure_names_its_field_and_sets_the_status(cli):
    done = cli("doctor", copy_of_catch(changes={'go = "enter"': 'go = "space"'}))
    failure, picture = done.stdout.splitlines()[-2:]
    assert failure.startswith("failed  starts: it stays ready after its steps")
    assert failure.endswith(". Look at steps.start in game.toml.")
    assert read_image(Path(picture.partition("See ")[2])).any()
    assert done.stderr.startswith("Opening catch")
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("changes", "check", "field", "words"),
    [
        ({"[255, 0, 255]": "[1, 200, 3]"}, "found", "find", "cannot be played live"),
        ({"[0, 255, 0]": "[0, 0, 255]"}, "starts", "sensors.green", "ready needs green at 0.7 to 1"),
        ({"[255, 255, 0]": "[0, 0, 255]"}, "starts", "sensors.yellow", "after its steps"),
        ({"[255, 0, 0]": "[0, 0, 255]"}, "ends", "sensors.red", "and it is at 0.00"),
    ],
)
def test_a_wrong_colour_is_traced_to_its_field(faults, changes, check, field, words):
    found, detail = faults(check, changes)
    assert found == [(check, "failed", field)]
    assert words in detail


def test_faults_that_do_not_stop_a_game_are_all_named_in_one_go(faults):
    changes = {
        'player = "paddle.x"': 'player = "paddle.x"\nscore = "ball.x"',
        'right = "right"': 'right = "d"',
        "[255, 128, 0]": "[0, 255, 255]",
        "range = [0, 200], missing = 100 },\n    {": "range = [300, 400], missing = 100 },\n    {",
        'restart = [{ press = "go" }': 'restart = [{ press = "left" }',
    }
    assert faults("restarts", changes)[0] == [
        ("keys", "warning", "buttons.right"),
        ("sensors", "warning", "observations.places"),
        ("sensors", "failed", "sensors.ball"),
        ("score", "failed", "sensors.ball"),
        ("restarts", "failed", "steps.restart"),
    ]


def test_keys_fail_when_none_has_an_effect(faults):
    found, _ = faults("keys", {'left = "left"': 'left = "a"', 'right = "right"': 'right = "d"'})
    assert found == [("keys", "failed", "buttons.left")]


def test_chance_that_cannot_be_seeded_is_a_warning(faults):
    found, detail = faults("repeats", query="chance=real")
    assert found == [("repeats", "warning", None)]
    assert "from look 1 on in ball." in detail


@pytest.mark.parametrize(
    ("stage", "last", "verdict"), [("stepped", "stepping", "failed"), (None, "starts", "warning")]
)
def test_a_page_that_cannot_be_stepped_is_tried_live_unless_a_stage_is_named(faults, stage, last, verdict):
    assert faults(last, query="loop=painter", stage=stage)[0] == [("stepping", verdict, None)]


def test_a_start_that_waits_until_the_game_is_nearly_lost_fails(faults):
    changes = {
        'start = [{ press = "go" }, {': 'start = [{ press = "go" }, { click = [5, 60] }, { wait = 0.2 }, {'
    }
    found, detail = faults("starts", changes)
    assert found == [("starts", "failed", "steps.start")]
    assert "waits too long" in detail
