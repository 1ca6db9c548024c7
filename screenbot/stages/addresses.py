"""Completes a source as a user typed it, to a web address with its scheme or to an absolute path."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from screenbot.spec.errors import BadInputError

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_FILE_URL = re.compile(r"file:(?://(?P<host>[^/]*))?(?P<path>[^?#]*)(?P<query>.*)", re.IGNORECASE)
_HOST = re.compile(
    r"(?P<name>[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\])(?P<port>:[0-9]{1,5})?(?P<rest>[/?#].*)?", re.IGNORECASE
)
_LOCAL_HOST = re.compile(r"(.+\.)?localhost|.+\.(local|lan|test|internal)|([0-9]+\.){3}[0-9]+|\[.*\]")
_FILE_SUFFIX = re.compile(r".*\.(x?html?|svg|swf|js|json|toml|txt|zip|exe|png|jpe?g|gif)")
_DOMAIN = re.compile(r".+\.[^\W\d_]{2,}")


def absolute_path(path: str | Path) -> Path:
    """Return a path that holds in any working folder, as a run may resume in another."""
    # Unlike `Path.expanduser`, this leaves `~name` alone where there is no such user.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def full_source(source: str | Path) -> str:
    """Return a web address, or an absolute path with any query and fragment after it."""
    if isinstance(source, Path) or os.path.lexists(split_query(source)[0]):
        return _local(str(source))
    source = source.strip()
    if url := _FILE_URL.fullmatch(source):
        from urllib.request import url2pathname  # It is slow to import.

        host = "" if url["host"] in (None, "", "localhost") else f"//{url['host']}"
        return str(absolute_path(url2pathname(host + url["path"]))) + url["query"]
    if scheme := _SCHEME.match(source):
        if scheme[1].lower() not in ("http", "https", "chrome"):
            raise BadInputError(f"--source takes an http, https or file address, or a path, not {source}.")
        return scheme[0].lower() + source[scheme.end() :].replace(" ", "%20")
    if implied := _implied_scheme(source):
        return f"{implied}://{source.replace(' ', '%20')}"
    return _local(source)


def split_query(source: str) -> tuple[Path, str]:
    """Split a local source into its path, and a query or fragment. A file's own name may hold `?` or `#`."""
    for end in (len(source), *reversed([mark.start() for mark in re.finditer("[?#]", source)])):
        if os.path.lexists(path := absolute_path(source[:end])):
            return path, quote(source[end:], safe="?#&=%+/:,;@")
    return absolute_path(source), ""


def _local(source: str) -> str:
    path, query = split_query(source)
    return f"{path}{query}"


def _implied_scheme(source: str) -> str | None:
    """Return the scheme of an address that lacks one, or None for what is more likely a mistyped path."""
    if not (host := _HOST.fullmatch(source)):
        return None
    name = host["name"].lower()
    if host["port"] or _LOCAL_HOST.fullmatch(name):
        return "https" if host["port"] == ":443" else "http"
    is_path = os.path.lexists(host["name"]) or _FILE_SUFFIX.fullmatch(name)
    return "https" if _DOMAIN.fullmatch(name) and not is_path else None
