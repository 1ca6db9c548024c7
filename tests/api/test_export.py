"""Exports, on Breeze in memory."""

import base64
import json
import shutil
from pathlib import Path

import pytest

import screenbot
from screenbot.store.games import load_game
from screenbot.store.genomes import write_genome
from screenbot.ui.dashboard.catalog import read_catalog
from tests.support import breeze_genome, copy_of_breeze

BOT = Path("bot.screenbot")


@pytest.fixture
def exported(in_memory):
    write_genome(Path("steady.json"), breeze_genome(bias=0.6))
    screenbot.export(copy_of_breeze(), BOT, genome="steady.json")
    return json.loads(BOT.read_text())


def scores(game, **given):
    return [each.score for each in screenbot.play(game, stage="stepped", episodes=2, seconds=2, **given)]


def test_an_export_plays_the_same_scores_in_an_empty_folder(exported, tmp_path, monkeypatch):
    before = scores("breeze", genome="steady.json")
    (tmp_path / "empty").mkdir()
    shutil.copy(BOT, "empty")
    monkeypatch.chdir("empty")
    assert scores(BOT) == before
    assert list(Path().iterdir()) == [BOT]
    assert read_catalog()[-1].entries[0].genome.game == "breeze"


def test_it_holds_no_page_no_path_and_no_password(exported, tmp_path):
    assert "html" not in BOT.read_text() and tmp_path.name not in BOT.read_text()
    table = Path("breeze/game.toml")
    table.write_text(
        table.read_text().replace('page = "game.html"', 'url = "https://me:secret@example.com/game"')
    )
    screenbot.export("breeze", BOT, genome="steady.json")
    assert load_game(BOT).calibration.source.url == "https://example.com/game"


def test_a_bundled_game_is_named_and_not_copied():
    screenbot.export("pong", BOT)
    assert json.loads(BOT.read_text())["images"] == {}
    assert load_game(BOT).calibration.size == load_game("pong").calibration.size
    assert load_game(BOT).files == load_game("pong").files


def test_its_address_is_shown_before_it_is_opened(exported, cli):
    exported["calibration"]["source"] = {"url": "https://example.com/game"}
    Path("other.screenbot").write_text(json.dumps(exported))
    done = cli("play", "other.screenbot", "--stage", "stepped", "--seconds", 1)
    assert (done.returncode, done.stderr.splitlines()[0]) == (
        0,
        "other.screenbot opens https://example.com/game",
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images": {"../up.png": ""}}, "images"),
        ({"images": {f"{n}.png": "" for n in range(501)}}, "at most 500"),
        ({"source": {"remembered": "0" * 16}}, "names no local file"),
        ({"source": {"page": "game.html"}}, "names no local file"),
        ({"source": {"url": "chrome://settings"}}, "only a web address"),
        ({"version": 2}, "newer than this screenbot"),
    ],
)
def test_a_strangers_export_is_refused(exported, change, message):
    (exported["calibration"] if "source" in change else exported).update(change)
    BOT.write_text(json.dumps(exported))
    with pytest.raises(screenbot.BadInputError, match=message):
        load_game(BOT)


def test_a_picture_that_is_none_and_a_huge_file_are_refused(exported):
    exported["calibration"]["find"] = [{"kind": "landmark", "image": "mark.png", "at": [0, 0]}]
    exported["images"] = {"mark.png": base64.b64encode(b"no picture").decode()}
    BOT.write_text(json.dumps(exported))
    with pytest.raises(screenbot.BadInputError, match=r"mark\.png"):
        load_game(BOT)
    with BOT.open("ab") as file:
        file.truncate(60_000_000)
    with pytest.raises(screenbot.BadInputError, match="limit of 50 MB"):
        load_game(BOT)


def test_only_an_export_is_replaced(exported, cli):
    Path("mine.screenbot").write_text("notes")
    assert cli("export", "breeze", "--genome", "steady.json", "--out", "mine.screenbot").returncode == 2
    assert cli("export", "breeze", "--genome", "steady.json", "--out", "steady.json").returncode == 2
    assert Path("mine.screenbot").read_text() == "notes"
