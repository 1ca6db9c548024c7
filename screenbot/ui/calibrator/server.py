"""Serve the calibrator's page to this user only.

The server listens on loopback. Other users of the computer lack the token in its address. A request from
another site is refused by its Origin header or, after DNS rebinding, by its Host header.
"""

import contextlib
import json
import secrets
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from screenbot.spec.errors import NotFoundError, ScreenbotError

MOST_BODY_BYTES = 100_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Reply(NamedTuple):
    body: bytes
    kind: str = "application/json"
    status: HTTPStatus = HTTPStatus.OK


Answer = Callable[[str, str, bytes], Reply]
"""A handler takes the method, the path after the token and the body, and returns the reply."""


@dataclass(frozen=True)
class Addresses:
    page: str
    ticket: str
    """This address redirects to the page once. It is for a browser's command line, which others can read."""


def refusal(message: str, status: HTTPStatus) -> Reply:
    return Reply(json.dumps({"error": message}).encode(), status=status)


@contextlib.contextmanager
def guarded_server(answer: Answer, port: int = 0) -> Iterator[Addresses]:
    token, tickets = secrets.token_urlsafe(24), [secrets.token_urlsafe(24)]

    class Handler(BaseHTTPRequestHandler):
        timeout = 30

        def do_GET(self) -> None:
            key, _, path = self.path.removeprefix("/").partition("/")
            # A browser names the origin of every request that can change something.
            origins = (f"http://{host}",) if self.command == "POST" else (f"http://{host}", None)
            if self.headers.get("Host") != host or self.headers.get("Origin") not in origins:
                self._send(refusal("This server answers only its own page.", HTTPStatus.FORBIDDEN))
            elif any(_is_same(key, ticket) for ticket in tickets):
                tickets.clear()
                self._send(Reply(b"", status=HTTPStatus.SEE_OTHER), Location=f"/{token}/")
            elif not _is_same(key, token):
                self._send(refusal("Open the address that the command printed.", HTTPStatus.FORBIDDEN))
            elif not self.path.startswith(f"/{token}/"):
                self._send(Reply(b"", status=HTTPStatus.SEE_OTHER), Location=f"/{token}/")
            else:
                self._send(self._answer(path))

        def do_POST(self) -> None:
            self.do_GET()

        def _answer(self, path: str) -> Reply:
            length = self.headers.get("Content-Length", "0")
            if not length.isdecimal() or len(length) > 9 or int(length) > MOST_BODY_BYTES:
                return refusal("The request is too large.", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            try:
                return answer(self.command, path, self.rfile.read(int(length)))
            except ScreenbotError as error:
                return refusal(str(error), HTTPStatus.BAD_REQUEST)

        def _send(self, reply: Reply, **headers: str) -> None:
            self.send_response(reply.status)
            sized = {"Content-Type": reply.kind, "Content-Length": str(len(reply.body))}
            for name, value in (_HEADERS | sized | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

        def handle(self) -> None:
            with contextlib.suppress(ConnectionError):  # The page may cancel a request.
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            """Log nothing, as requests contain the token."""

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise NotFoundError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another --port."
        ) from None
    with server:
        host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield Addresses(f"http://{host}/{token}/", f"http://{host}/{tickets[0]}")
        finally:
            server.shutdown()


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
