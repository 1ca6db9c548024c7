"""Save marked frames with what `screenbot see` reads in them, so that later edits can be checked."""

import itertools
import json
from collections.abc import Mapping
from pathlib import Path

from screenbot.calibrate.draft import Table
from screenbot.calibrate.finders import surroundings
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.frame_log import Clip
from screenbot.env.screenshot import read_picture
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels, encode_png
from screenbot.spec.steps import Phase
from screenbot.store.files import read_image, read_json
from screenbot.store.games import load_game
from screenbot.store.listing import files_matching
from screenbot.store.outputs import may_write, write_output

_FIXTURES = "fixtures"
_LISTING = f"{_FIXTURES}/expected.json"


def save_fixtures(folder: Folder, clip: Clip, marked: Mapping[int, Phase]) -> list[str]:
    """Add the marked frames, bring the earlier ones up to date, and return notes for the user."""
    listing, game = folder.path / _LISTING, load_game(folder.path)
    if not game.calibration.find or not (marked or listing.exists()):
        return []
    expected = read_json(listing) if listing.exists() else {}
    if not isinstance(expected, dict) or not all(isinstance(each, dict) for each in expected.values()):
        raise BadInputError(f"{listing}: not a table of pictures. Mend or delete it.")
    notes, written = [], set[str]()
    for index, phase in marked.items():
        picture, _ = surroundings(clip, index)
        if (seen := _readings(game, picture)).get("phase") != phase:
            notes.append(f"`see` does not read frame {index} as {phase}, so it is not kept as a fixture.")
            continue
        names = (f"{phase}-{number}.png" for number in itertools.count(1))
        name = next(each for each in names if each not in written and may_write(listing.parent / each, "png"))
        write_output(folder.inside(f"{_FIXTURES}/{name}"), "png", encode_png(picture))
        written.add(name)
        expected[name] = seen
    for path in files_matching(listing.parent, "*.png"):
        if path.name in written or path.name not in expected:
            continue
        seen = _readings(game, read_image(path))
        is_ours, has_its_phase = may_write(path, "png"), seen.get("phase") == expected[path.name].get("phase")
        if is_ours and has_its_phase:
            expected[path.name] = seen
        elif is_ours:
            folder.delete(f"{_FIXTURES}/{path.name}")
            del expected[path.name]
        elif not has_its_phase:
            notes.append(f"{path} no longer has the phase that expected.json gives it.")
    lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in expected.items())
    folder.write(_LISTING, f"{{\n{lines}\n}}\n".encode())
    return notes


def _readings(game: Game, picture: Pixels) -> Table:
    seen, _ = read_picture(game, Path(), picture)
    readings = {"phase": seen.phase, "score": seen.score, "region": seen.region}
    return {key: value for key, value in readings.items() if value is not None}
