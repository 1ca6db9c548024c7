import re

import pytest

import screenbot
from tests.support import BREEZE, breeze_genome


@pytest.mark.browser
def test_a_game_with_no_finder_is_played_live_by_its_place_in_its_page(tmp_path):
    text = re.sub(r"(?m)^find = .*\n", "", (BREEZE / "game.toml").read_text())
    (folder := tmp_path / "breeze").mkdir()
    (folder / "game.toml").write_text(text.replace('.html"', '.html", viewport = [500, 240], at = [40, 40]'))
    (folder / "game.html").write_bytes((BREEZE / "game.html").read_bytes())
    (tmp_path / "idle.json").write_text(breeze_genome(bias=-1, weight=0).model_dump_json())
    [played] = screenbot.play(folder, genome="idle.json", stage="virtual")
    assert played.end == "over"
