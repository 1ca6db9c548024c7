"""Stores what the sites have answered, for all the browsers and processes of one command."""

import contextlib
import hashlib
import json
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    address TEXT PRIMARY KEY, path TEXT, status INTEGER, headers TEXT, failure TEXT, size INTEGER, body BLOB
);
CREATE INDEX IF NOT EXISTS paths ON files (path, size);
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value)
"""
_BUSY_SECONDS = 60


@dataclass(frozen=True)
class Answer:
    status: int = 0
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    failure: str = ""
    """Why there was no answer, in words for the user."""

    def header(self, name: str) -> str:
        return next((value for each, value in self.headers if each.lower() == name), "")


def without_query(address: str) -> str:
    return address.partition("?")[0]


class SiteCopy:
    """Any thread of any process may use it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with self.locked("schema"):
            for statement in _SCHEMA.split(";"):
                self._run(statement)

    def locked(self, name: str) -> BaseFileLock:
        """Return a lock that keeps two browsers from doing the same thing at once."""
        return FileLock(self._folder / hashlib.blake2b(name.encode(), digest_size=16).hexdigest())

    def get(self, address: str) -> Answer | None:
        rows = self._run("SELECT status, headers, body, failure FROM files WHERE address = ?", address)
        for status, headers, body, failure in rows:
            return Answer(status, tuple(map(tuple, json.loads(headers))), body, failure)
        return None

    def put(self, address: str, answer: Answer) -> None:
        row = answer.status, json.dumps(answer.headers), answer.failure, len(answer.body), answer.body
        self._run("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", address, without_query(address), *row)

    def variants(self, address: str) -> list[str]:
        """Return the stored addresses that differ from this one at most by their query, oldest first."""
        rows = self._run("SELECT address FROM files WHERE path = ? ORDER BY rowid", without_query(address))
        return [each for (each,) in rows]

    def totals(self) -> tuple[int, int]:
        """Return the number of files, and their bytes."""
        [(count, size)] = self._run("SELECT count(*), total(size) FROM files")
        return count, int(size)

    def note(self, name: str, value: str | float) -> None:
        self._run("REPLACE INTO notes VALUES (?, ?)", name, value)

    def noted(self, name: str) -> Any:
        rows = self._run("SELECT value FROM notes WHERE name = ?", name)
        return rows[0][0] if rows else None

    def seconds_until(self, name: str) -> float:
        """Return how far in the future a noted time lies."""
        return max(0.0, float(self.noted(name) or 0) - time.time())

    def _run(self, statement: str, *values: Any) -> list[Any]:
        connection = sqlite3.connect(self._folder / "copy.db", timeout=_BUSY_SECONDS, isolation_level=None)
        with contextlib.closing(connection):
            connection.execute("PRAGMA synchronous = OFF")
            return connection.execute(statement, values).fetchall()
