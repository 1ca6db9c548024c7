"""Reading users' files with clear errors, and writing so that a crash loses nothing."""

import contextlib
import errno
import io
import json
import os
import re
import reprlib
import sys
import time
import tomllib
import zlib
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from screenbot.spec.base import NAME_PATTERN
from screenbot.spec.errors import BadInputError, ScreenbotError

if TYPE_CHECKING:  # The picker opens without numpy.
    from screenbot.spec.images import Pixels

MEGABYTE = 1_000_000
MAX_NESTING = 32
BAD_NAME_ERRORS = [errno.ENAMETOOLONG, errno.ELOOP, errno.ENOTDIR, errno.EISDIR]
if sys.platform == "win32":  # It reports a name that is too long, or has a forbidden character, as these.
    BAD_NAME_ERRORS += [errno.EINVAL, errno.ENOENT]
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{MAX_NESTING}}}")
_NAME_RULE = "A name should be up to 64 of the letters A to Z, digits, - and _"
_CONTAINERS = (dict, list)
_READ_PATIENCE_SECONDS = 1
_WRITE_PATIENCE_SECONDS = 30
_RETRY_SECONDS = 0.01
M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")


def _when_free(path: Path, operation: Callable[[], T], seconds: float) -> T:
    """Try an operation on a file again for a while, if another program may be in its way.

    Windows cannot replace a file that is open, as for the dashboard or a virus scanner, nor open a file
    while it is being replaced.
    """
    deadline = time.monotonic() + seconds
    while sys.platform == "win32" and time.monotonic() < deadline and not path.is_dir():
        with contextlib.suppress(PermissionError):
            return operation()
        time.sleep(_RETRY_SECONDS)
    return operation()


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise BadInputError(f"{path}: not a file.")
        if path.stat().st_size > limit:
            raise BadInputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB.")
        return _when_free(path, path.read_bytes, _READ_PATIENCE_SECONDS)
    except FileNotFoundError:  # Windows has several wordings of this.
        raise BadInputError(f"{path}: No such file or directory.") from None
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}.") from None


def read_text(path: Path, limit: int) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise BadInputError(f"{path}: not UTF-8 text. Save it with the encoding UTF-8.") from None


def read_image(path: Path) -> "Pixels":
    from screenbot.spec.images import decode  # numpy is slow to import.

    try:
        return decode(read_bytes(path, 200 * MEGABYTE))
    except ValueError as error:
        raise BadInputError(f"{path}: {error}.") from None


def read_json(path: Path, limit: int = 20 * MEGABYTE) -> Any:
    return _parsed(path, limit, json.loads, "JSON")


def read_toml(path: Path) -> dict[str, Any]:
    table: dict[str, Any] = _parsed(path, MEGABYTE, _parse_toml, "TOML")
    return table


def _parse_toml(text: str) -> dict[str, Any]:
    # The parser's memory grows with the square of the number of parts in a key.
    if _DEEP_KEY.search(text):
        raise RecursionError
    return tomllib.loads(text)


def _parsed(path: Path, limit: int, parse: Callable[[str], Any], language: str) -> Any:
    text = read_text(path, limit)
    if not text.strip():
        raise BadInputError(f"{path}: the file is empty.")
    too_deep = BadInputError(f"{path}: nested more than {MAX_NESTING} levels deep.")
    try:
        data = parse(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        fault = f"{error}{_quoted_place(text, str(error))}"
        raise BadInputError(f"{path}: not valid {language}, or cut short: {fault}.") from None
    level = [data] if isinstance(data, _CONTAINERS) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, _CONTAINERS)
        ]
        if not level:
            return data
    raise too_deep


def _quoted_place(text: str, message: str) -> str:
    """Quote the text that a parser's message points at, so that an invisible character shows."""
    if not (place := re.search(r"line (\d+),? column (\d+)", message)):
        return ""
    line, column = "".join(text.split("\n")[int(place[1]) - 1 :][:1]), int(place[2])
    return f", near {line[max(0, column - 20) : column + 20]!r}"


def validated(model: type[M], data: Any, origin: object) -> M:
    """Validate `data` as a model. An error names `origin` and the field at fault."""
    if isinstance(data, dict):
        _check_format(model, data, origin)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A mistyped field is reported as both unknown and missing. The unknown one is more useful.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
        message = "unknown field" if problem["type"] == "extra_forbidden" else problem["msg"]
        if problem["type"] in ("literal_error", "string_pattern_mismatch"):
            message = message.replace(f"String should match pattern '{NAME_PATTERN}'", _NAME_RULE)
            message += f", not {reprlib.repr(problem['input'])}"
        parts = (str(origin), place, message.removeprefix("Value error, "))
        raise BadInputError(": ".join(filter(None, parts)) + ".") from None


def _check_format(model: type[BaseModel], data: Mapping[str, Any], origin: object) -> None:
    fields = model.model_fields
    if "format" in fields and data.get("format") != fields["format"].default:
        raise BadInputError(f"{origin}: not a {fields['format'].default.replace('-', ' ')} file.")
    version = data.get("version")
    if "version" in fields and isinstance(version, int) and version > fields["version"].default:
        raise BadInputError(
            f"{origin}: format version {version} is newer than this screenbot reads. Upgrade screenbot."
        )


def read_model(model: type[M], path: Path, limit: int = 20 * MEGABYTE) -> M:
    return validated(model, read_json(path, limit), path)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge `changes` into `base`. Tables are merged unless their `kind` differs; other values replace."""
    result = dict(base)
    for key, new in changes.items():
        old = result.get(key)
        alike = isinstance(old, dict) and isinstance(new, dict) and new.get("kind") in (None, old.get("kind"))
        result[key] = merged(result[key], new) if alike else new
    return result


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that it is either replaced completely or left unchanged."""
    # A name that the system only just allows leaves no room for the suffix.
    short = path.name if len(path.name) <= 60 else f"{zlib.crc32(os.fsencode(path.name)):x}"
    temporary = path.parent / f".{short}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _when_free(path, lambda: temporary.replace(path), _WRITE_PATIENCE_SECONDS)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        if isinstance(error, FileExistsError):
            raise BadInputError(f"Cannot write {path}: {error.filename} is not a folder.") from None
        if error.errno in BAD_NAME_ERRORS:
            raise BadInputError(f"Cannot write {path}: {error.strerror}.") from None
        is_held = sys.platform == "win32" and isinstance(error, PermissionError)
        cure = "Close any program that has it open," if is_held else "Free some space"
        raise ScreenbotError(
            f"Cannot write {path}: {error.strerror}. {cure} or choose another folder; "
            "what was written before is intact."
        ) from None


def write_model(path: Path, model: BaseModel, indent: int | None = None) -> None:
    write_atomically(path, model.model_dump_json(indent=indent).encode() + b"\n")


def timestamp() -> str:
    return f"{datetime.now():%Y-%m-%d-%H%M%S}"
