import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from screenbot.doctor.glyphs import relearn
from screenbot.spec.images import decode
from screenbot.store.games import find_game, load_game
from screenbot.vision.digits import Font, first_number
from screenbot.vision.images import grey

pytestmark = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
TEXTS = ("10", "2.3", "45.6", "-7.8", "92", "30.4")


def line(text):
    """In a font unlike the game's. It is Pillow's, as OpenCV's differs between versions."""
    draw = ImageDraw.Draw(picture := Image.new("L", (202, 28)))
    for place, character in enumerate(text):
        draw.text((4 + 24 * place, 24), character, 255, ImageFont.load_default(26), anchor="ls")
    return np.asarray(picture) > 127


def learn(reference, texts=TEXTS):
    game = load_game(reference)
    return relearn(game, find_game(reference), game.calibration.sensors["distance"], [*map(line, texts)])


def reads(reference, text):
    game = load_game(reference)
    font = Font(grey(decode(game.files["digits.png"])) > 127, game.calibration.sensors["distance"].characters)
    return first_number(font.read(line(text)))


def test_new_glyphs_for_a_bundled_game_go_into_the_users_folder_once():
    bundled = find_game("qwop")
    assert "learnt" in learn("qwop").detail
    assert find_game("qwop") == Path("calibration/qwop")
    assert reads("qwop", "-83.5") == -83.5 != reads(bundled, "-83.5")
    assert "they agree" in learn("qwop").detail
    assert sorted(path.name for path in Path("calibration/qwop").iterdir()) == ["digits.png", "game.toml"]


def test_a_users_own_glyphs_are_kept_beside_the_new_ones():
    shutil.copytree(find_game("qwop"), "mine")
    before = Path("mine/digits.png").read_bytes()
    learn("mine")
    assert Path("mine/digits.before.png").read_bytes() == before
    assert reads("mine", "64") == 64


def test_an_empty_area_is_a_warning_and_changes_nothing():
    assert learn("qwop", [""]).verdict == "warning"
    assert not Path("calibration").exists()
