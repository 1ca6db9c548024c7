"""Writing pictures, pages and tables to paths that the user names, without replacing a file of the user's.

A PNG, GIF, MP4 or HTML file carries a mark with a digest of the rest of it, so one that was edited
afterwards counts as the user's too. A table or an export has no place for a mark, and is told by its heading.
"""

import csv
import hashlib
import io
import os
import struct
import zlib
from pathlib import Path
from typing import Literal

from screenbot.spec.errors import BadInputError
from screenbot.store.files import MEGABYTE, read_bytes, write_atomically
from screenbot.store.runs import is_run

Kind = Literal["png", "gif", "mp4", "html", "csv", "screenbot"]

_SIGNATURE = b"Made by screenbot "
_END_BYTES = {"png": 12, "gif": 1, "mp4": 0, "html": 0}
"""The length of the part that must stay last: the IEND chunk of a PNG, and the trailer of a GIF."""
_CSV_HEADING = ["generation", "round", "candidate", "fitness"]
_EXPORT_HEADING = b'{"format":"screenbot-export",'
_CSV_COLUMNS = {"score", "end", "game_seconds", "wall_seconds", "seed", "symptoms"}
_UNMARKED_REPORT = (
    b'<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; img-src data:; '
    b'style-src \'unsafe-inline\'">\n<link rel="icon" href="data:,">'
)
_MAX_BYTES = 500 * MEGABYTE


def write_output(path: Path, kind: Kind, data: bytes) -> None:
    """Write a file atomically and mark it as ours, unless `check_output` refuses the path."""
    check_output(path, kind)
    write_atomically(path, _with_mark(kind, data) if kind in _END_BYTES else data)


def check_output(path: Path, kind: Kind) -> None:
    """Raise BadInputError unless an output may be written to `path`. Call this before any slow work."""
    try:
        path.lstat()
    except FileNotFoundError:
        return
    except OSError as error:
        raise BadInputError(f"Cannot write {path}: {error.strerror}.") from None
    if path.is_dir():
        raise BadInputError(f"{path} is a folder. Name a file, such as {path / f'screenbot.{kind}'}.")
    if not may_write(path, kind):
        raise BadInputError(
            f"{path} exists, and is not a {kind.upper()} file as screenbot wrote it. "
            "Choose another name, or delete it."
        )


def may_write(path: Path, kind: Kind) -> bool:
    """Return whether `path` is free, or holds an unchanged output of this kind."""
    if not os.path.lexists(path):
        return True
    try:
        data = read_bytes(path, _MAX_BYTES)
    except BadInputError:
        return False
    if kind == "csv":
        return _is_our_table(data)
    if kind == "screenbot":
        return data.startswith(_EXPORT_HEADING)
    if kind == "html" and _SIGNATURE not in data:
        # Version 0.1.0 did not mark its reports.
        return path.name == "report.html" and is_run(path.parent) and _UNMARKED_REPORT in data
    end = len(data) - _END_BYTES[kind]
    return data == _with_mark(kind, data[: end - len(_mark(kind, b""))] + data[end:])


def _with_mark(kind: Kind, data: bytes) -> bytes:
    end = len(data) - _END_BYTES[kind]
    return data[:end] + _mark(kind, data) + data[end:]


def _mark(kind: Kind, data: bytes) -> bytes:
    """Return a comment, in the syntax of the file's format, that holds the digest of `data`."""
    text = _SIGNATURE + hashlib.blake2b(data, digest_size=8).hexdigest().encode()
    if kind == "png":
        chunk = b"tEXtComment\0" + text
        return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    if kind == "gif":
        return b"\x21\xfe" + bytes([len(text)]) + text + b"\0"
    if kind == "mp4":
        return struct.pack(">I", 8 + len(text)) + b"free" + text
    return b"\n<!-- " + text + b" -->\n"


def _is_our_table(data: bytes) -> bool:
    """Return whether a table has only our columns, and no row that is longer or shorter than its heading."""
    try:
        heading, *rows = csv.reader(io.StringIO(data.decode(), newline=""))
    except (ValueError, csv.Error):
        return False
    first, rest = heading[: len(_CSV_HEADING)], heading[len(_CSV_HEADING) :]
    named = {name for name in rest if not name.startswith("measure.")}
    return first == _CSV_HEADING and named == _CSV_COLUMNS and all(len(row) == len(heading) for row in rows)
