"""Fetches one file for the copy, within limits of size and time."""

import functools
import ipaddress
import socket
import ssl
import time
import urllib.request
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

import truststore
import urllib3

from screenbot.stages.network.site_copy import Answer

_LONGEST_SECONDS = 300
_CHUNK_BYTES = 1 << 18
_CONNECTIONS = 6
# The stored body is whole and decoded, and the browser may keep it for as long as the copy lasts.
_DROPPED_HEADERS = (
    *("content-encoding", "content-length", "transfer-encoding", "connection", "keep-alive"),
    *("cache-control", "pragma", "expires", "age", "date", "etag", "last-modified"),
    # With these the browser would connect or report by itself.
    *("alt-svc", "link", "nel", "report-to", "reporting-endpoints"),
)


class TooLargeError(Exception):
    """A file is larger than the limit, or never ends."""


def download(
    address: str, headers: dict[str, str], patience: float, max_bytes: int, on_progress: Callable[[], None]
) -> Answer:
    """Return the site's answer, with no redirect followed. It fails after `patience` seconds of silence."""
    parts, chunks, size = urlsplit(address), [], 0
    host, deadline = parts.hostname or "", time.monotonic() + _LONGEST_SECONDS
    headers = headers | urllib3.make_headers(accept_encoding=True) | {"accept-language": "en-US,en"}
    if parts.username:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        headers |= urllib3.make_headers(basic_auth=login)
    if host.endswith(".localhost"):  # A browser resolves these by itself, and the system may not.
        headers["host"] = parts.netloc
        address = address.replace(host, "localhost", 1)
    try:
        response = _pool(_proxy_for(parts.scheme, host)).request(
            "GET", address, headers=headers, timeout=patience, retries=False, preload_content=False
        )
        with response:
            while chunk := response.read1(_CHUNK_BYTES, decode_content=True):
                on_progress()
                chunks.append(chunk)
                size += len(chunk)
                if size > max_bytes:
                    raise TooLargeError(f"is larger than {max_bytes // 1_000_000} MB")
                if time.monotonic() > deadline:
                    raise TooLargeError(f"did not end in {_LONGEST_SECONDS} s")
    except urllib3.exceptions.HTTPError as error:
        return Answer(failure=_cause(error, patience))
    kept = tuple(each for each in response.headers.iteritems() if each[0].lower() not in _DROPPED_HEADERS)
    return Answer(response.status, kept, b"".join(chunks))


@functools.lru_cache(maxsize=1024)
def is_private(host: str) -> bool:
    """Return whether a host is this machine, or on its own network."""
    if _is_loopback(host):
        return True
    try:
        found = socket.getaddrinfo(host, None)
    except (OSError, UnicodeError):
        return False  # Only a proxy may know it.
    return any(not ipaddress.ip_address(each[4][0]).is_global for each in found)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _proxy_for(scheme: str, host: str) -> str | None:
    if _is_loopback(host) or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(scheme)


@functools.cache
def _pool(proxy: str | None) -> urllib3.PoolManager:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not proxy:
        return urllib3.PoolManager(ssl_context=context, maxsize=_CONNECTIONS)
    login = urllib3.make_headers(proxy_basic_auth=urllib3.util.parse_url(proxy).auth)
    return urllib3.ProxyManager(proxy, proxy_headers=login, ssl_context=context, maxsize=_CONNECTIONS)


def _cause(error: urllib3.exceptions.HTTPError, patience: float) -> str:
    match error:
        case urllib3.exceptions.NameResolutionError():
            return "its host is not known"
        case urllib3.exceptions.NewConnectionError():
            return "its host refused the connection"
        case urllib3.exceptions.TimeoutError():
            return f"no answer came in {patience:g} s"
        case urllib3.exceptions.SSLError():
            return "its certificate is not trusted"
    return "its answer was broken"
