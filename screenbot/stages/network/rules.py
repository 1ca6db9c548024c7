"""Decides what a page's request may fetch. A file is fetched; a report of play is not.

While a page first loads, its requests are those of any visitor. Later ones may be caused by play, so they
count only if they name a file, and they carry nothing that the page has made up since.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from screenbot.stages.network.site_copy import without_query

# These are DevTools' names for what a page wants a request for.
_REPORTS = ("Ping", "CSPViolationReport", "EventSource", "Prefetch", "Preflight")
_PARTS_OF_A_PAGE = ("Document", "Script", "Stylesheet", "Font", "Media")
_FILE_SUFFIX = re.compile(r"\.(?=\d*[a-z])[a-z0-9]{1,12}")
_PROGRAM_SUFFIXES = (".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi", ".pl", ".py", ".do", ".action")
# This matches a time in milliseconds, or a random fraction.
_CACHE_BUSTER = re.compile(r"\d{13}|\d*\.\d{6,}")
_TOKEN = re.compile(r"\d{6,}|(?=.*\d)(?=.*[a-z])[a-z0-9-]{8,}", re.IGNORECASE)
_HEADERS_OF_THE_BROWSER = re.compile(r"accept|user-agent|origin|sec-[\w-]+", re.IGNORECASE)
_HEADERS_OF_A_CACHE = re.compile(r"range|if-[\w-]+|accept-encoding|cache-control|pragma", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    address: str
    method: str = "GET"
    kind: str = "Fetch"
    """What the page wants it for, as DevTools calls it."""
    is_the_page: bool = False
    """It is for the tab's own document."""

    @property
    def host(self) -> str:
        return urlsplit(self.address).netloc

    @property
    def query(self) -> str:
        return self.address.partition("?")[2]

    @property
    def is_report(self) -> bool:
        return self.method not in ("GET", "HEAD") or self.kind in _REPORTS

    @property
    def is_for_the_icon(self) -> bool:
        return self.kind == "Other" and self.address.endswith("/favicon.ico")

    @property
    def is_part_of_a_page(self) -> bool:
        return self.kind in _PARTS_OF_A_PAGE

    @property
    def names_a_file(self) -> bool:
        suffix = PurePosixPath(urlsplit(self.address).path).suffix.lower()
        return bool(_FILE_SUFFIX.fullmatch(suffix)) and suffix not in _PROGRAM_SUFFIXES


def same_file(request: Request, variants: Sequence[str]) -> str | None:
    """Return the stored address that is the request's, or differs only by what defeats a cache."""
    plain = _without(_CACHE_BUSTER, request.address)
    same = [each for each in variants if _without(_CACHE_BUSTER, each) == plain]
    return request.address if request.address in same else next(iter(same), None)


def late_address(request: Request, variants: Sequence[str], is_sites_query: bool) -> str | None:
    """Return the address that answers a request after the visit, or None if it must stay unanswered.

    `variants` are the addresses in the copy that have the same path. `is_sites_query` says that the same
    query went to that host during the visit, as a version or a signature does.
    """
    if stored := same_file(request, variants):
        return stored
    if request.names_a_file and is_sites_query:
        return request.address
    # A token that the visit never used is random, unless the visit told several files apart by theirs.
    if len(variants) == 1 and len({_without(_TOKEN, each) for each in (*variants, request.address)}) == 1:
        return variants[0]
    path = without_query(request.address)
    if variants and request.kind == "Document":  # The page still sees its own query.
        return path if path in variants else variants[0]
    if any(_without(_CACHE_BUSTER, each) != path for each in variants):
        return None  # Its query chooses among several files.
    if request.names_a_file or request.is_the_page or (request.is_part_of_a_page and not request.query):
        return variants[0] if variants else path
    return None


def visit_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Return the headers with which to ask for a whole file."""
    return {name.lower(): value for name, value in headers.items() if not _HEADERS_OF_A_CACHE.fullmatch(name)}


def late_headers(headers: Mapping[str, str], cookies: str | None) -> dict[str, str]:
    """Return only the headers that a page cannot write, with the cookies that the visit had."""
    own = visit_headers(headers)
    kept = {name: value for name, value in own.items() if _HEADERS_OF_THE_BROWSER.fullmatch(name)}
    if referrer := own.get("referer"):
        kept["referer"] = "{0.scheme}://{0.netloc}/".format(urlsplit(referrer))
    return kept | ({"cookie": cookies} if cookies else {})


def policy_headers(online: bool, link: str = "") -> dict[str, str]:
    """Return the headers that every page is given. `link` is the origin of the stepped stage's socket."""
    # A WebSocket is no request that DevTools can pause.
    policy = {} if online else {"Content-Security-Policy": f"connect-src http: https: data: blob: {link}"}
    if link:  # This forbids nothing, and tells loading.js of each `import()`.
        policy["Content-Security-Policy-Report-Only"] = "script-src 'unsafe-inline' 'unsafe-eval' data: blob:"
    return policy


def _without(values: re.Pattern[str], address: str) -> str:
    """Return the address without the parameters that have such values."""
    path, _, query = address.partition("?")
    kept = [each for each in query.split("&") if not values.fullmatch(each.rpartition("=")[2])]
    return f"{path}?{'&'.join(kept)}".removesuffix("?")
