"""Open and save a calibration's folder."""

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
    read_json,
    read_text,
    read_toml,
    validated,
    write_atomically,
)
from screenbot.store.games import CALIBRATION_FILE, USER_CALIBRATIONS, load_game

_FIXTURES = "fixtures"


class Folder:
    def __init__(self, name: str, base: str | None) -> None:
        """`name` may be the path of a calibration that exists. `base` is a bundled one to start from."""
        self.path = (
            Path(name) if Path(name, CALIBRATION_FILE).is_file() else USER_CALIBRATIONS / _checked(name)
        )
        self._file = self.path / CALIBRATION_FILE
        if self._file.exists():
            if base:
                raise BadInputError(f"{self.path} exists, so it takes no --from. Choose another name.")
            game, own = load_game(self.path), read_toml(self._file)
            self.start = Start(game.name, own, _bundled(own.get("extends"))[0], game.files)
            self._saved = own
        else:
            base = base or (name if name in _bundled_names() else None)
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
        before = read_text(self._file, MEGABYTE) if exists else None
        text = with_changes(before, self._saved if exists else {}, draft.own)
        calibration = validated(Calibration, merged(self.start.inherited, tomllib.loads(text)), self._file)
        for _, image in calibration.image_files():
            if image in draft.images:
                self._write(image, draft.images[image])
        self._write(CALIBRATION_FILE, text.encode())
        self._saved = draft.own

    def save_fixtures(self, draft: Draft, clip: Clip, frames: Sequence[int]) -> None:
        """Save frames with what `screenbot see` reads in them, so that later edits can be checked."""
        listing = self.path / _FIXTURES / "expected.json"
        expected = read_json(listing) if listing.exists() else {}
        if not isinstance(expected, dict):
            raise BadInputError(f"{listing}: not a table of pictures. Mend or delete it.")
        game, counts = load_game(self.path), dict[str, int]()
        for index in frames:
            picture, _ = surroundings(clip, index)
            seen, _ = read_picture(game, Path(), picture)
            if not seen.phase:
                if not draft.notes["save"]:
                    draft.notes["save"].append(f"`see` does not recognise the game in frame {index}.")
                continue
            counts[seen.phase] = counts.get(seen.phase, 0) + 1
            name = f"{seen.phase}-{counts[seen.phase]}.png"
            self._write(f"{_FIXTURES}/{name}", encode_png(picture))
            readings = {"phase": seen.phase, "score": seen.score, "region": seen.region}
            expected[name] = {key: value for key, value in readings.items() if value is not None}
        lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in expected.items())
        self._write(f"{_FIXTURES}/{listing.name}", f"{{\n{lines}\n}}\n".encode())

    def _write(self, name: str, data: bytes) -> None:
        path = self.path / name
        if not path.parent.resolve().is_relative_to(self.path.resolve()):
            raise BadInputError(f"{path.parent} is a link that leads out of the folder.")
        write_atomically(path, data)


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
