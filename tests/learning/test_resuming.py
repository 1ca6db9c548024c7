"""A run is resumed only where its weights still mean the same, and never among a user's files."""

import json
from pathlib import Path

import pytest

import screenbot
from tests.support import copy_of_breeze

pytestmark = pytest.mark.usefixtures("in_memory")


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("range = [0, 240]", "range = [0, 480]", r"block\.x.* range .*240.*480"),
        ('["left", "right"]', '["left", "start"]', "right.*start"),
        ('["left", "right"]', '["right", "left"]', r"actions was \['left', 'right'\]"),
        ("frozen_seconds = 2", "frozen_seconds = 3", None),
    ],
)
def test_a_change_of_meaning_in_the_calibration_is_named(released, old, new, words):
    toml = copy_of_breeze() / "game.toml"
    run = screenbot.train(toml.parent, generations=1, seconds=0.2).run
    if released:
        settings = json.loads((run / "run.json").read_text())
        del settings["calibration"]
        (run / "run.json").write_text(json.dumps(settings))
    toml.write_text(toml.read_text().replace(old, new))
    if words:
        with pytest.raises(screenbot.BadInputError, match=f"calibration has changed: .*{words}"):
            screenbot.train(toml.parent, resume=True, generations=2)
    else:
        assert screenbot.train(toml.parent, resume=True, generations=2).generation == 2


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize(("out", "words"), [("mine/notes.txt", "is a file"), ("mine", "not a run folder")])
def test_an_out_that_is_the_users_is_refused_and_left_alone(resume, out, words):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("mine")
    with pytest.raises(screenbot.BadInputError, match=words) as refusal:
        screenbot.train(copy_of_breeze(), out=out, resume=resume)
    assert "--resume" not in str(refusal.value)
    assert [each.name for each in Path("mine").iterdir()] == ["notes.txt"]
