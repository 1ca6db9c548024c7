"""Lists folders without the stray files that systems, editors and archives leave in them."""

import contextlib
import re
from pathlib import Path

from screenbot.spec.errors import BadInputError

_SYSTEM_NAMES = ("thumbs.db", "desktop.ini", "__macosx", "icon\r")


def is_stray(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def is_file(path: Path) -> bool:
    """Return whether `path` is a file. Unlike `Path.is_file`, it is False for a name that is too long."""
    with contextlib.suppress(OSError):
        return path.is_file()
    return False


def is_unused(folder: Path) -> bool:
    """Return whether a folder is missing, or holds only stray files."""
    try:
        return all(is_stray(each.name) for each in folder.iterdir())
    except (FileNotFoundError, NotADirectoryError) as error:
        return isinstance(error, FileNotFoundError)
    except OSError as error:
        raise BadInputError(f"{folder}: {error.strerror}.") from None


def files_matching(folder: Path, pattern: str) -> list[Path]:
    """Return the files that match a glob pattern, in order of name."""
    return sorted(
        path
        for path in folder.glob(pattern)
        if not any(map(is_stray, path.relative_to(folder).parts)) and is_file(path)
    )


def numbered_files(folder: Path, template: str) -> dict[int, Path]:
    """Return by number, in order, the files with exactly the name that `template.format(number)` gives."""
    found = {}
    for path in folder.glob("*"):
        digits = re.search("[0-9]+", path.name)
        if digits and path.name == template.format(int(digits[0])) and is_file(path):
            found[int(digits[0])] = path
    return dict(sorted(found.items()))
