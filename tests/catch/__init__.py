"""A small game for tests. The query of its page selects among many variants."""

import shutil
from pathlib import Path

FOLDER = Path(__file__).parent


def copy_of_catch(query="", changes=None):
    """Copy the game to `./catch`, with each text in `changes` replaced in its calibration."""
    folder = Path(shutil.copytree(FOLDER, "catch", dirs_exist_ok=True))
    text = (folder / "game.toml").read_text()
    for old, new in {"game.html": f"game.html?{query}", **(changes or {})}.items():
        assert old in text
        text = text.replace(old, new)
    (folder / "game.toml").write_text(text)
    return folder
