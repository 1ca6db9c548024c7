"""Finding and loading calibration folders, and remembering the local files that they were made from."""

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_data_path

from screenbot.spec.errors import BadInputError
from screenbot.store import bundled
from screenbot.store.files import (
    MEGABYTE,
    merged,
    read_bytes,
    read_text,
    read_toml,
    validated,
    write_atomically,
)
from screenbot.store.listing import files_matching, is_file

if TYPE_CHECKING:
    from screenbot.spec.calibration import Game

CALIBRATION_FILE = "game.toml"
USER_CALIBRATIONS = Path("calibration")
_MAX_FILE_BYTES = 10 * MEGABYTE


def game_folders() -> dict[str, Path]:
    """Return every game's folder by name. One in `./calibration` overrides a bundled one."""
    return dict(sorted((_folders_in(bundled.CALIBRATIONS) | _folders_in(USER_CALIBRATIONS)).items()))


def _folders_in(root: Path) -> dict[str, Path]:
    return {path.parent.name: path.parent for path in files_matching(root, f"*/{CALIBRATION_FILE}")}


def find_game(reference: str | Path) -> Path:
    """Return the folder of a game, given its path, or its name in any case."""
    path, known = Path(reference), game_folders()
    if is_file(path / CALIBRATION_FILE):
        return path
    if path.name == CALIBRATION_FILE and is_file(path):
        return path.parent
    if str(reference) in known:
        return known[str(reference)]
    if len(alike := [name for name in known if name.casefold() == str(reference).casefold()]) == 1:
        return known[alike[0]]
    raise BadInputError(
        f"There is no game {str(reference)!r}. Name one of {', '.join(known)}, "
        f"or a folder that holds a {CALIBRATION_FILE}."
    )


def load_game(reference: str | Path) -> "Game":
    from screenbot.spec.calibration import Calibration, Game  # The picker does not need it.

    folder = find_game(reference)
    table, folders = _with_base(folder)
    calibration = validated(Calibration, table, folder / CALIBRATION_FILE)
    wanted = list(calibration.image_files())
    if calibration.source.page:
        wanted.append(("source.page", calibration.source.page.partition("?")[0]))
    files = {name: _read_file(folders, place, name) for place, name in wanted}
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", folder.resolve().name).strip("-_")[:64] or "game"
    return Game(name, calibration, files, folder.resolve().parent == bundled.CALIBRATIONS.resolve())


def _with_base(folder: Path) -> tuple[dict[str, Any], list[Path]]:
    """Return a calibration's table merged over its base, and the folders that hold their files."""
    table = read_toml(folder / CALIBRATION_FILE)
    if "extends" not in table:
        return table, [folder]
    bases = _folders_in(bundled.CALIBRATIONS)
    if not isinstance(table["extends"], str) or table["extends"] not in bases:
        raise BadInputError(f"{folder / CALIBRATION_FILE}: extends: choose from {', '.join(sorted(bases))}.")
    base, folders = _with_base(bases[table["extends"]])
    return merged(base, table), [folder, *folders]


def _read_file(folders: list[Path], place: str, name: str) -> bytes:
    origin = f"{folders[0] / CALIBRATION_FILE}: {place}"
    path = next((folder / name for folder in folders if is_file(folder / name)), None)
    if path is None:
        raise BadInputError(f"{origin}: the file {name} is missing from the folder.")
    if path.resolve().parent != path.parent.resolve():
        raise BadInputError(f"{origin}: {name} is a link that leads out of the folder.")
    data = read_bytes(path, _MAX_FILE_BYTES)
    if path.suffix == ".png":
        from screenbot.spec.images import decode  # numpy is slow to import.

        try:
            decode(data)
        except ValueError as error:
            raise BadInputError(f"{origin}: {name}: {error}.") from None
    return data


def source_key(path: Path) -> str:
    return hashlib.sha256(bytes(path)).hexdigest()[:16]


def remember_source(path: Path) -> None:
    write_atomically(_entry(source_key(path)), str(path).encode())


def remembered_source(key: str | None) -> str | None:
    return read_text(_entry(key), MEGABYTE) if key and _entry(key).exists() else None


def _entry(key: str) -> Path:
    return user_data_path("screenbot") / "sources" / key
