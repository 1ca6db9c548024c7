"""Finding and loading calibration folders and exports, and remembering the local files of their games."""

import functools
import hashlib
import logging
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_data_path

from screenbot.spec.errors import BadInputError
from screenbot.spec.exports import EXPORT_SUFFIX, Export
from screenbot.store import bundled
from screenbot.store.files import (
    MEGABYTE,
    merged,
    read_bytes,
    read_model,
    read_text,
    read_toml,
    validated,
    write_atomically,
)
from screenbot.store.listing import files_matching, is_file

if TYPE_CHECKING:
    from screenbot.spec.calibration import Game
    from screenbot.spec.page import Source

log = logging.getLogger(__name__)

CALIBRATION_FILE = "game.toml"
USER_CALIBRATIONS = Path("calibration")
_MAX_FILE_BYTES, _MAX_EXPORT_BYTES = 10 * MEGABYTE, 50 * MEGABYTE


def game_folders() -> dict[str, Path]:
    """Return every game's folder by name. One in `./calibration` overrides a bundled one."""
    return dict(sorted((_folders_in(bundled.CALIBRATIONS) | _folders_in(USER_CALIBRATIONS)).items()))


def export_files() -> list[Path]:
    """Return the exports in the current folder."""
    return files_matching(Path(), f"*{EXPORT_SUFFIX}")


def is_export(path: Path) -> bool:
    return path.suffix.lower() == EXPORT_SUFFIX and not os.path.isdir(path)  # noqa: PTH112 (any length of name)


def read_export(path: Path) -> Export:
    return read_model(Export, path, _MAX_EXPORT_BYTES)


def _folders_in(root: Path) -> dict[str, Path]:
    return {path.parent.name: path.parent for path in files_matching(root, f"*/{CALIBRATION_FILE}")}


def find_game(reference: str | Path) -> Path:
    """Return the folder or the export of a game, given its path, or its name in any case."""
    path, known = Path(reference), game_folders()
    if is_export(path):
        return path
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
    export = read_export(folder) if is_export(folder) else None
    origin = folder if export else folder / CALIBRATION_FILE
    table, bases = _with_base(_exported_table(export, folder) if export else read_toml(origin), origin)
    calibration = validated(Calibration, table, origin)
    wanted = list(calibration.image_files())
    if calibration.source.page:
        wanted.append(("source.page", calibration.source.page.partition("?")[0]))
    files, folders = {}, bases if export else [folder, *bases]
    for place, name in wanted:
        is_exported = export and name in export.images
        files[name] = (
            export.images[name] if export and is_exported else _read_file(folders, f"{origin}: {place}", name)
        )
        _check_image(files[name], f"{origin}: {place}", name)
    if export:
        _announce(str(folder), address_of(calibration.source), calibration.source.window)
        return Game(export.game, calibration, files, exported_as=str(folder))
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", folder.resolve().name).strip("-_")[:64] or "game"
    return Game(name, calibration, files, folder.resolve().parent == bundled.CALIBRATIONS.resolve())


@functools.cache  # The cache limits the message to once for each export.
def _announce(path: str, address: str | None, window: str | None) -> None:
    """An export may come from a stranger, so say where it leads before anything is opened."""
    if window:
        log.warning("%s sends keys to the window with %r in its title.", path, window)
    elif address:
        log.warning("%s opens %s", path, address)


def _exported_table(export: Export, path: Path) -> dict[str, Any]:
    """Return an export's table. A stranger's must not reach this user's files or the browser's own pages."""
    source = export.calibration.get("source", {})
    if not isinstance(source, dict):
        return export.calibration
    if local := {"page", "remembered"} & source.keys():
        raise BadInputError(f"{path}: source.{min(local)}: an export names no local file.")
    if not re.fullmatch(r"https?://.*|chrome://dino/?", str(source.get("url", "http://"))):
        raise BadInputError(f"{path}: source.url: an export opens only a web address.")
    if export.plays_demo:
        remember_source(bundled.DEMO_PAGE)
        source = source | {"remembered": source_key(bundled.DEMO_PAGE)}
    return export.calibration | {"source": source}


def _with_base(table: dict[str, Any], origin: Path) -> tuple[dict[str, Any], list[Path]]:
    """Return a calibration's table merged over its bases, and the folders of those."""
    if "extends" not in table:
        return table, []
    bases = _folders_in(bundled.CALIBRATIONS)
    if not isinstance(table["extends"], str) or table["extends"] not in bases:
        raise BadInputError(f"{origin}: extends: choose from {', '.join(sorted(bases))}.")
    folder = bases[table["extends"]]
    base, folders = _with_base(read_toml(folder / CALIBRATION_FILE), folder / CALIBRATION_FILE)
    return merged(base, table), [folder, *folders]


def _read_file(folders: list[Path], origin: str, name: str) -> bytes:
    path = next((folder / name for folder in folders if is_file(folder / name)), None)
    if path is None:
        raise BadInputError(f"{origin}: the file {name} is missing from the folder.")
    if path.resolve().parent != path.parent.resolve():
        raise BadInputError(f"{origin}: {name} is a link that leads out of the folder.")
    return read_bytes(path, _MAX_FILE_BYTES)


def _check_image(data: bytes, origin: str, name: str) -> None:
    if name.endswith(".png"):
        from screenbot.spec.images import decode  # numpy is slow to import.

        try:
            decode(data)
        except ValueError as error:
            raise BadInputError(f"{origin}: {name}: {error}.") from None


def address_of(source: "Source") -> str | None:
    """Return the address or the local file that a calibration names."""
    return source.url or remembered_source(source.remembered)


def source_key(path: Path) -> str:
    return hashlib.sha256(bytes(path)).hexdigest()[:16]


def remember_source(path: Path) -> None:
    write_atomically(_entry(source_key(path)), str(path).encode())


def remembered_source(key: str | None) -> str | None:
    return read_text(_entry(key), MEGABYTE) if key and _entry(key).exists() else None


def _entry(key: str) -> Path:
    return user_data_path("screenbot") / "sources" / key
