"""Serves a game's files to our own browser."""

import contextlib
import mimetypes
import re
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

Files = Callable[[str], bytes | None]
"""Returns the bytes at a relative path, or None."""

_OWN_ADDRESS = re.compile(r"http://[0-9a-f]{32}\.localhost:\d+/")
# A Unity build names its compressed files so, and counts on the server to say what they are.
_COMPRESSED = re.compile(r".*\.(?:js|wasm|data|json|css|html)\.(gz|br)")
# Only the module's own functions consult the system, and Windows' registry may call a script plain text.
_BUILT_IN_TYPES = mimetypes.MimeTypes()


def is_served(address: str) -> bool:
    """Return whether an address is one that `serving` gives."""
    return bool(_OWN_ADDRESS.match(address))


def headers_by_name(path: str) -> dict[str, str]:
    """Return the headers that a file's name calls for."""
    kind = _BUILT_IN_TYPES.guess_type(path)[0] or mimetypes.guess_type(path)[0] or "application/octet-stream"
    # A page is loaded for each episode, and its files need be read and compiled only once.
    headers = {"Content-Type": kind, "Cache-Control": "max-age=86400"}
    if compressed := _COMPRESSED.fullmatch(path):  # A page unpacks any other archive by itself.
        headers["Content-Encoding"] = {"gz": "gzip", "br": "br"}[compressed[1]]
    return headers


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # A connection that finds the queue full waits a second before it tries again.


@contextlib.contextmanager
def serving(files: Files, headers: Callable[[str], Mapping[str, str]]) -> Iterator[str]:
    """Serve the files with their headers on loopback, under a secret host name, and yield their address."""
    host = f"{secrets.token_hex(16)}.localhost"

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            path = unquote(urlsplit(self.path).path).lstrip("/")
            is_own_host = secrets.compare_digest(
                self.headers.get("Host", "").partition(":")[0].encode(), host.encode()
            )
            if (body := files(path) if is_own_host else None) is None:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Length", str(len(body)))
            for name, value in headers(path).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def handle(self) -> None:
            with contextlib.suppress(ConnectionError):  # The page was left while it loaded.
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            """Do not log requests."""

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{host}:{server.server_port}/"
        finally:
            server.shutdown()


def files_under(folder: Path) -> Files:
    root = folder.resolve()

    def read(name: str) -> bytes | None:
        try:
            path = (root / name).resolve()
            return path.read_bytes() if path.is_relative_to(root) and path.is_file() else None
        except (OSError, ValueError):
            return None

    return read
