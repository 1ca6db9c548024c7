"""Open and save a calibration's folder."""

import contextlib
import itertools
import re
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from screenbot.calibrate.document import with_changes
from screenbot.calibrate.draft import Draft, Start, Table
from screenbot.spec.calibration import Calibration
from screenbot.spec.errors import BadInputError
from screenbot.store import bundled
from screenbot.store.files import (
    MEGABYTE,
    merged,
    read_bytes,
    read_toml,
    validated,
    write_atomically,
)
from screenbot.store.games import CALIBRATION_FILE, USER_CALIBRATIONS, load_game
from screenbot.store.listing import is_file, is_unused


class Folder:
    def __init__(self, name: str, base: str | None = None, *, from_scratch: bool = False) -> None:
        """`name` may be the path of a calibration that exists. `base` is a bundled one to start from.

        With `from_scratch` the calibration must be new, and it extends no bundled game of the same name.
        """
        is_path = not from_scratch and is_file(Path(name, CALIBRATION_FILE))
        self.path = Path(name) if is_path else USER_CALIBRATIONS / _checked(name)
        self._file = self.path / CALIBRATION_FILE
        if is_file(self.path.parent):
            raise BadInputError(f"Cannot write {self.path}: {self.path.parent} is not a folder.")
        if (from_scratch or not self._file.exists()) and not is_unused(self.path):
            raise BadInputError(f"{self.path} exists, and is not empty. Choose another name, or delete it.")
        if self._file.exists() and base:
            raise BadInputError(f"{self.path} exists, so it takes no --from. Choose another name.")
        base = base or (name if name in _bundled_names() and not from_scratch else None)
        self._new: Table = {
            "version": 1,
            **({"extends": base} if base else {}),
            **({} if base == name else {"title": name}),
        }
        self.reopen()

    def reopen(self) -> None:
        """Start from the calibration as it is now."""
        if self._file.exists():
            game, own = load_game(self.path), read_toml(self._file)
            self.start = Start(game.name, own, _bundled(own.get("extends"))[0], game.files)
        else:
            own = {}
            self.start = Start(self.path.name, self._new, *_bundled(self._new.get("extends")))
        self.saved: Table = own
        self._own_files = set(self.start.files)

    def go_back_to(self, own: Table, saved: Table) -> bool:
        """Start from an earlier content of `game.toml`, from which `saved` was made, if that can be done."""
        now = self.start
        if bool(saved) != bool(self.saved) or own.get("extends") != now.own.get("extends"):
            return False
        files = dict(now.files)
        try:
            for _, image in Draft(Start(now.name, own, now.inherited)).game().calibration.image_files():
                files[image] = files.get(image) or read_bytes(self.path / image, 10 * MEGABYTE)
        except BadInputError:
            return False
        self.start, self.saved = Start(now.name, own, now.inherited, files), saved
        self._own_files |= set(files)
        return True

    def foreign_files(self) -> set[str]:
        """Return, in lower case, the names of the files in the folder that are not the calibration's."""
        return {path.name.lower() for path in self.path.glob("*") if path.name not in self._own_files}

    def save(self, draft: Draft) -> None:
        """Write only the changes since the last save, so that edits made to the file meanwhile are kept."""
        exists = self._file.exists()
        if exists:
            read_toml(self._file)
        # The file's line endings are kept, which reading it as text would change.
        before = read_bytes(self._file, MEGABYTE).decode("utf-8-sig") if exists else None
        text = with_changes(before, self.saved if exists else {}, draft.own)
        calibration = validated(Calibration, merged(self.start.inherited, tomllib.loads(text)), self._file)
        for _, image in calibration.image_files():
            if image in draft.images:
                self.write(image, draft.images[image])
                self._own_files.add(image)
        self.write(CALIBRATION_FILE, text.encode())
        self.saved = draft.own

    def create(self, draft: Draft, files: Mapping[str, bytes]) -> None:
        """Save a new calibration with further files, whole or not at all. `path` may change."""
        images = {image: draft.files[image] for _, image in draft.game().calibration.image_files()}
        everything = {**files, **images, CALIBRATION_FILE: with_changes(None, {}, draft.own).encode()}
        with self._beside() as unfinished:
            for name, data in everything.items():
                write_atomically(unfinished / name, data)
            # Another command may have taken the name meanwhile. A rename never merges two folders.
            for number in itertools.count(2):
                with contextlib.suppress(OSError):
                    self.path.rmdir()
                if not self.path.exists():
                    with contextlib.suppress(FileExistsError):
                        unfinished.rename(self.path)
                        return
                self.path = self.path.with_name(f"{self.start.name}-{number}")

    def check_writable(self) -> None:
        """Raise an error now, and not after minutes of work, if the folder cannot be made."""
        is_new = not self.path.parent.exists()
        with self._beside() as unfinished:
            write_atomically(unfinished / CALIBRATION_FILE, bytes(MEGABYTE))
        if is_new:
            with contextlib.suppress(OSError):
                self.path.parent.rmdir()

    @contextlib.contextmanager
    def _beside(self) -> Iterator[Path]:
        """Yield a new folder on the same disk, which is deleted unless it is renamed."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=self.path.parent) as hidden:
                yield Path(hidden, self.path.name)
        except OSError as error:
            raise BadInputError(f"Cannot write {self.path}: {error.strerror}.") from None

    def write(self, name: str, data: bytes) -> None:
        write_atomically(self.inside(name), data)

    def delete(self, name: str) -> None:
        try:
            self.inside(name).unlink(missing_ok=True)
        except OSError as error:
            raise BadInputError(f"Cannot delete {self.path / name}: {error.strerror}.") from None

    def inside(self, name: str) -> Path:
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
