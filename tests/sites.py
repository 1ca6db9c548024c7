"""Sites on loopback, with several origins and a log of all that they are sent."""

import contextlib
import mimetypes
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

CANVAS = """<!doctype html><meta charset="utf-8"><body style="margin: 0">
<canvas id="canvas" width="240" height="160" style="display: block"></canvas>
<script>var seen = [], pen = canvas.getContext("2d");
pen.fillStyle = "teal"; pen.fillRect(0, 0, 240, 160)</script>
"""
_used_ports = set()


class Sites:
    """Every origin serves the same `files`. In a text, `{A}`, `{B}` and `{C}` stand for the origins.

    A file is text, bytes, or a function of the handler that returns the status, the body and the headers.
    `/hang` never answers.
    """

    def __init__(self, ports):
        hosts = ("127.0.0.1", "localhost", "other.localhost")
        self.a, self.b, self.c = (f"http://{host}:{port}" for host, port in zip(hosts, ports, strict=True))
        self.files = {}
        self.log = []
        self.closed = threading.Event()

    def filled(self, text):
        return text.replace("{A}", self.a).replace("{B}", self.b).replace("{C}", self.c)

    def counts(self):
        return Counter(self.log)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        sites, path = self.server.sites, urlsplit(self.path).path
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sites.log.append(f"{self.command} {self.path}")
        if path == "/hang":
            sites.closed.wait()
            return
        file = sites.files.get(path[1:])
        status, body, headers = (
            file(self) if callable(file) else (404 if file is None else 200, file or "", {})
        )
        body = sites.filled(body).encode() if isinstance(body, str) else body
        self.send_response(status)
        usual = {"Content-Type": mimetypes.guess_type(path)[0] or "text/html", "Cache-Control": "no-store"}
        for name, value in (usual | {"Access-Control-Allow-Origin": "*"} | headers).items():
            self.send_header(name, sites.filled(value))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_OPTIONS = answer  # noqa: N815

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


def _new_server():
    """Return a server on a port that no earlier test had, as a browser that tests share keeps its copy."""
    while (server := ThreadingHTTPServer(("127.0.0.1", 0), _Handler)).server_port in _used_ports:
        server.server_close()
    _used_ports.add(server.server_port)
    return server


@contextlib.contextmanager
def serving_sites():
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(_new_server()) for _ in range(3)]
        sites = Sites([server.server_port for server in servers])
        for server in servers:
            server.sites = sites
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
        stack.callback(sites.closed.set)
        yield sites
