"""The user's own list of where games lie on this computer.

A calibration holds only a key into it, never a path, so one from a stranger can open no file that this user
has not given to `screenbot calibrate`.
"""

import hashlib
from pathlib import Path

from platformdirs import user_data_path

from screenbot.store.files import MEGABYTE, read_text, write_atomically


def source_key(path: Path) -> str:
    return hashlib.sha256(bytes(path)).hexdigest()[:16]


def remember_source(path: Path) -> None:
    write_atomically(_entry(source_key(path)), str(path).encode())


def remembered_source(key: str | None) -> str | None:
    return read_text(_entry(key), MEGABYTE) if key and _entry(key).exists() else None


def _entry(key: str) -> Path:
    return user_data_path("screenbot") / "sources" / key
