"""Saving the pictures of failures in the user's cache, in bounded numbers."""

import contextlib
import hashlib
import logging
import re
from collections import Counter
from pathlib import Path

import platformdirs

from screenbot.spec.errors import ScreenbotError
from screenbot.spec.images import Pixels, encode_png
from screenbot.store.outputs import may_write, write_output

log = logging.getLogger(__name__)

MOST_OF_A_KIND = 3
MOST_KEPT = 200
_saved: Counter[tuple[Path, str]] = Counter()


def save_failure(game: str, label: str, picture: Pixels) -> Path | None:
    """Save an RGB picture in the user's cache, and return its path.

    Return None if it cannot be written, or if this process has saved enough with this game and label.
    """
    if not wants_picture(game, label):
        return None
    data, kind = encode_png(picture), _kind(game, label)
    _saved[kind] += 1
    folder, name = kind
    path = folder / f"{name}-{hashlib.blake2b(data, digest_size=4).hexdigest()}.png"
    try:
        write_output(path, "png", data)
    except ScreenbotError as error:
        log.warning("The picture of the failure was not saved: %s", error)
        return None
    with contextlib.suppress(OSError):  # Another process may be deleting the same files.
        for old in sorted(folder.glob("*.png"), key=lambda each: each.stat().st_mtime)[:-MOST_KEPT]:
            if may_write(old, "png"):
                old.unlink()
    return path


def wants_picture(game: str, label: str) -> bool:
    return _saved[_kind(game, label)] < MOST_OF_A_KIND


def see_picture(path: Path | None) -> str:
    """Return the words that end a message about a failure."""
    return f" See {path}" if path else ""


def failures_folder() -> Path:
    return platformdirs.user_cache_path("screenbot") / "failures"


def _kind(game: str, label: str) -> tuple[Path, str]:
    return failures_folder(), re.sub(r"\W+", "-", f"{game}-{label}")[:100]
