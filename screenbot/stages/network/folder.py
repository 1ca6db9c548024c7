"""Owns the private folder in which one command keeps its copy of the sites that it opens."""

import contextlib
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from screenbot.stages import cleanup

_lock = threading.Lock()
_removal = contextlib.ExitStack()
_users = 0
_folder: Path | None = None


@contextlib.contextmanager
def one_visit(joined: Path | None = None) -> Iterator[None]:
    """Let all browsers within the block share one copy, which is removed when the last such block ends.

    `joined` is the folder of another process. A worker on another machine makes a copy of its own.
    """
    global _users, _folder
    with _lock:
        _users += 1
        if joined and not _folder and _is_ours(joined):
            _folder = joined
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _folder = None
                _removal.close()


def copy_folder() -> Path:
    """Return the folder of the `one_visit` block that is open. It is made when it is first needed."""
    global _folder
    with _lock:
        assert _users
        if not _folder:
            _folder = Path(tempfile.mkdtemp(prefix="screenbot-sites-"))
            _removal.enter_context(cleanup.afterwards(cleanup.remove_folder, str(_folder)))
        return _folder


def folder_to_share() -> Path | None:
    """Return the folder that workers are to join, if a `one_visit` block is open."""
    return copy_folder() if _users else None


def _is_ours(folder: Path) -> bool:
    """Return whether a folder is there and this user's. On another machine, anyone could have made it."""
    return folder.is_dir() and (sys.platform == "win32" or folder.stat().st_uid == os.getuid())
