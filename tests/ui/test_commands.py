"""`see`, `games`, `genomes` and `doctor`."""

import shutil
from pathlib import Path

from PIL import Image

from tests.support import ROOT, json_lines

SCREENSHOT = ROOT / "fixtures/dino/offline-4.png"


def test_see_prints_a_line_for_every_image_and_fails_if_one_has_no_game(cli):
    Image.new("RGB", (400, 300), "white").save("blank.png")
    done = cli("see", "dino", "blank.png", SCREENSHOT, "--json", "--overlay", ".")
    blank, over = json_lines(done.stdout)
    assert done.returncode == 1
    assert blank == {"image": "blank.png", "found": False}
    assert (over["phase"], over["score"], over["region"][2:]) == ("over", 1654, [600, 150])
    assert Image.open("offline-4.png").tobytes() != Image.open(SCREENSHOT).convert("RGB").tobytes()
    assert Path("blank-overlay.png").exists()  # Not over the screenshot itself.


def test_see_names_a_broken_image(cli):
    Path("cut.png").write_bytes(SCREENSHOT.read_bytes()[:500])
    done = cli("see", "dino", "cut.png")
    assert done.returncode == 2
    assert "cut.png: it is damaged" in done.stderr


def test_games_lists_each_games_keys_and_a_broken_one_as_broken(cli):
    Path("calibration/mine").mkdir(parents=True)
    Path("calibration/mine/game.toml").write_text("title = ")
    games = {game["name"]: game for game in json_lines(cli("games", "--json").stdout)}
    assert games["dino"]["keys"] == ["up", "down", "enter"]
    assert games["mine"]["title"].startswith("broken")


def test_genomes_are_listed_and_shown(cli):
    Path("genomes").mkdir()
    shutil.copy(ROOT / "genomes/dino/champion.json", "genomes/[red]mine.json")
    assert "[red]mine" in cli("genomes", "list", "dino").stdout
    assert "ahead.contact" in cli("genomes", "show", "dino/champion").stdout


def test_doctor_passes_here_and_names_the_cure_for_a_missing_browser(cli, desktop):
    assert cli("doctor").returncode == 0
    done = cli("doctor", "--browser", "/no/such/browser")
    assert done.returncode == 1
    assert "Give the path of Chrome" in done.stdout
