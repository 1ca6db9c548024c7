"""Open and save a calibration's folder."""

import itertools
import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from screenbot.calibrate.document import with_changes
from screenbot.calibrate.draft import Draft, Start, Table
from screenbot.calibrate.finders import surroundings
from screenbot.calibrate.frame_log import Clip
from screenbot.env.screenshot import read_picture
from screenbot.spec.calibration import Calibration
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import encode_png
from screenbot.store import bundled
from screenbot.store.files import (
    MEGABYTE,
    merged,
    read_bytes,
    read_json,
    read_toml,
    validated,
    write_atomically,
)
from screenbot.store.games import CALIBRATION_FILE, USER_CALIBRATIONS, load_game
from screenbot.store.listing import is_file, is_unused
from screenbot.store.outputs import may_write, write_output

_FIXTURES = "fixtures"


class Folder:
    def __init__(self, name: str, base: str | None = None, *, from_scratch: bool = False) -> None:
        """`name` may be the path of a calibration that exists. `base` is a bundled one to start from.

        With `from_scratch` the calibration must be new, and it extends no bundled game of the same name.
        """
        is_path = not from_scratch and is_file(Path(name, CALIBRATION_FILE))
        self.path = Path(name) if is_path else USER_CALIBRATIONS / _checked(name)
        self._file = self.path / CALIBRATION_FILE
        if (from_scratch or not self._file.exists()) and not is_unused(self.path):
            raise BadInputError(f"{self.path} exists, and is not empty. Choose another name, or delete it.")
        if self._file.exists():
            if base:
                raise BadInputError(f"{self.path} exists, so it takes no --from. Choose another name.")
            game, own = load_game(self.path), read_toml(self._file)
            self.start = Start(game.name, own, _bundled(own.get("extends"))[0], game.files)
            self._saved = own
        else:
            base = base or (name if name in _bundled_names() and not from_scratch else None)
            own = {
                "version": 1,
                **({"extends": base} if base else {}),
                **({} if base == name else {"title": name}),
            }
            self.start, self._saved = Start(name, own, *_bundled(base)), {}

    def save(self, draft: Draft) -> None:
        """Write only the changes since the last save, so that edits made to the file meanwhile are kept."""
        exists = self._file.exists()
        if exists:
            read_toml(self._file)
        # The file's line endings are kept, which reading it as text would change.
        before = read_bytes(self._file, MEGABYTE).decode("utf-8-sig") if exists else None
        text = with_changes(before, self._saved if exists else {}, draft.own)
        calibration = validated(Calibration, merged(self.start.inherited, tomllib.loads(text)), self._file)
        for _, image in calibration.image_files():
            if image in draft.images:
                self.write(image, draft.images[image])
        self.write(CALIBRATION_FILE, text.encode())
        self._saved = draft.own

    def save_fixtures(self, draft: Draft, clip: Clip, frames: Sequence[int]) -> None:
        """Save frames with what `screenbot see` reads in them, so that later edits can be checked."""
        listing = self.path / _FIXTURES / "expected.json"
        expected = read_json(listing) if listing.exists() else {}
        if not isinstance(expected, dict):
            raise BadInputError(f"{listing}: not a table of pictures. Mend or delete it.")
        game, used = load_game(self.path), set[str]()
        for index in frames:
            picture, _ = surroundings(clip, index)
            seen, _ = read_picture(game, Path(), picture)
            if not seen.phase:
                if not draft.notes["save"]:
                    draft.notes["save"].append(f"`see` does not recognise the game in frame {index}.")
                continue
            names = (f"{seen.phase}-{number}.png" for number in itertools.count(1))
            name = next(
                each for each in names if each not in used and may_write(listing.parent / each, "png")
            )
            used.add(name)
            write_output(self._inside(f"{_FIXTURES}/{name}"), "png", encode_png(picture))
            readings = {"phase": seen.phase, "score": seen.score, "region": seen.region}
            expected[name] = {key: value for key, value in readings.items() if value is not None}
        lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in expected.items())
        self.write(f"{_FIXTURES}/{listing.name}", f"{{\n{lines}\n}}\n".encode())

    def write(self, name: str, data: bytes) -> None:
        write_atomically(self._inside(name), data)

    def _inside(self, name: str) -> Path:
        path = self.path / name
        if not path.parent.resolve().is_relative_to(self.path.resolve()):
            raise BadInputError(f"{path.parent} is a link that leads out of the folder.")
        return path


def _checked(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise BadInputError(f"{name!r} cannot name a game. Use up to 64 letters, digits, - and _.")
    return name


def _bundled_names() -> list[str]:
    return sorted(path.parent.name for path in bundled.CALIBRATIONS.glob(f"*/{CALIBRATION_FILE}"))


def _bundled(name: str | None) -> tuple[Table, Mapping[str, bytes]]:
    if name is None:
        return {}, {}
    if name not in _bundled_names():
        raise BadInputError(
            f"--from: there is no bundled {name!r}. Choose from {', '.join(_bundled_names())}."
        )
    game = load_game(bundled.CALIBRATIONS / name)
    return game.calibration.model_dump(mode="json", exclude_unset=True), game.files
