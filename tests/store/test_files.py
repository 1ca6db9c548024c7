"""Calibrations and genomes as users really save them, and as they break."""

import json
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from screenbot.spec.errors import BadInputError
from screenbot.store import bundled
from screenbot.store.files import write_atomically
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome, read_genome
from tests.support import symlink

GENOME = (bundled.GENOMES / "dino/champion.json").read_text()
CALIBRATION = (bundled.CALIBRATIONS / "dino/game.toml").read_text()
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture
def calibration(tmp_path):
    return shutil.copytree(bundled.CALIBRATIONS / "dino", tmp_path / "dino") / "game.toml"


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_files_from_other_editors_read_as_the_clean_ones(calibration, newline):
    calibration.write_text(CALIBRATION, encoding="utf-8-sig", newline=newline)
    Path("genome.json").write_text(GENOME, encoding="utf-8-sig", newline=newline)
    assert load_game(calibration) == replace(load_game(bundled.CALIBRATIONS / "dino"), bundled=False)
    assert read_genome(Path("genome.json")) == read_genome(bundled.GENOMES / "dino/champion.json")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (GENOME[:200].encode(), "cut short"),
        (GENOME.encode("utf-16"), "UTF-8"),
        (b" " * 21_000_000, "larger than the limit"),
        (b"[" * 100_000, "nested"),
        (b"[" * 50 + b"]" * 50, "nested"),
        (b'{"name": "something else"}', "not a screenbot genome"),
        (GENOME.replace('"version": 1', '"version": 2').encode(), "Upgrade screenbot"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_broken_genome_is_named_with_the_cause(content, words):
    Path("genome.json").write_bytes(content)
    with pytest.raises(BadInputError, match=rf"genome\.json: .*{words}"):
        read_genome(Path("genome.json"))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_change_to_a_genome_reads_or_is_refused_plainly(data):
    place = genome = json.loads(GENOME)
    while True:
        key = data.draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
        if not (isinstance(place[key], dict | list) and place[key] and data.draw(st.booleans())):
            break
        place = place[key]
    place[key] = data.draw(JSON_VALUES)
    Path("genome.json").write_text(json.dumps(genome))
    try:
        assert read_genome(Path("genome.json")).version == 1
    except BadInputError as error:
        assert str(error).startswith("genome.json: ")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("blind = 62", "blnd = 62", "sensors.ahead.ray.blnd: unknown field"),
        ("[0, 52, 600, 72]", "[0, 52, 601, 72]", "sensors.ahead.area: reaches outside the game"),
        ('"digits.png"', '"gone.png"', "sensors.score: the file gone.png is missing"),
        ('"digits.png"', '"../digits.png"', "glyphs"),
        ('"runner.left"', '"runner.lft"', "sensors.ahead: there is no 'runner.lft'"),
        ('jump = "up"', 'jump = "ctrl"', "unknown key 'ctrl'"),
        ("chrome://dino", "file:///etc/passwd", "source.url"),
        ("version = 1", "version = 2", "Upgrade screenbot"),
        ("version = 1", 'version = "1"', "should be 1, not '1'"),
        ("version = 1", "version =\xa01", "near 'version =\\xa01'"),
        ("[sensors.ahead]", '[sensors."a head"]', "digits, - and _, not 'a head'"),
    ],
)
def test_a_fault_in_a_calibration_is_named_with_its_place(calibration, old, new, words):
    calibration.write_text(CALIBRATION.replace(old, new), "utf-8")
    with pytest.raises(BadInputError, match=r"game\.toml") as caught:
        load_game(calibration)
    assert words in str(caught.value)


def test_a_calibration_cannot_link_to_files_outside_its_folder(calibration, tmp_path):
    (calibration.parent / "digits.png").rename(tmp_path / "private.png")
    symlink(calibration.parent / "digits.png", tmp_path / "private.png")
    with pytest.raises(BadInputError, match="leads out of the folder"):
        load_game(calibration)


def test_a_calibration_that_extends_another_changes_only_what_it_names():
    Path("slow").mkdir()
    Path("slow/game.toml").write_text('extends = "dino"\n[timing]\ndecide_seconds = 0.1\n')
    slow, dino = load_game("slow"), load_game("dino")
    assert slow.calibration.timing == dino.calibration.timing.model_copy(update={"decide_seconds": 0.1})
    assert load_genome(None, slow) == load_genome(None, dino)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"game": "dino"', '"game": "other"', "it is for the game other"),
        ('"duck"', '"fly"', "the action fly"),
        ('"ahead.clearance"', '"ahead.height"', "it reads ahead.contact, ahead.height"),
        ('"missing": 0.3', '"missing": 0.4', "its ahead.contact has missing 0.4"),
    ],
)
def test_a_genome_that_does_not_fit_is_refused_with_the_difference(old, new, words):
    Path("genome.json").write_text(GENOME.replace(old, new))
    with pytest.raises(BadInputError, match=words):
        load_genome("genome.json", load_game("dino"))


@pytest.mark.parametrize("part", ["a", ' "a.\\"" ', "'a'"])
@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "x = {{ {} = 1 }}"])
def test_a_key_of_very_many_parts_is_refused_before_it_is_parsed(calibration, line, part):
    calibration.write_text(line.format(".".join([part] * 60_000)))
    with pytest.raises(BadInputError, match="nested more than"):
        load_game(calibration)


@pytest.mark.parametrize(
    ("key", "spellings"),
    [
        ("up", ["ArrowUp", "UP", "arrow_up", "Up Arrow"]),
        ("enter", ["Return", "Enter"]),
        ("esc", ["Escape"]),
        ("space", [" ", "Space", "Space bar"]),
        ("w", ["KeyW", "W"]),
        ("1", ["Digit1"]),
    ],
)
def test_a_key_may_be_spelt_as_browsers_and_keyboards_do(calibration, key, spellings):
    for spelling in spellings:
        calibration.write_text(CALIBRATION.replace('jump = "up"', f'jump = "{spelling}"'))
        assert load_game(calibration).calibration.buttons["jump"] == key


def test_a_file_is_replaced_although_a_reader_has_it_open_for_a_while():
    write_atomically(path := Path("checkpoint.json"), b"old")
    threading.Timer(0.5, path.open("rb").close).start()
    write_atomically(path, b"new")
    assert path.read_bytes() == b"new"
