"""Carries steps to the page, and pixels back.

A WebSocket skips the browser's main process and the compiling of a script, and so takes half the time of a
DevTools call. A page whose own policy forbids the socket is called over DevTools.
"""

import binascii
import json
import secrets
import socket
import time
from typing import Any

from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.server import ServerProtocol

from screenbot.stages.browser.devtools import DevTools, lost_browser, page_failure

Reply = bytes | dict[str, Any]
"""A reply holds the pixels, or says what the page needs before it can give them."""

_CONNECT_SECONDS = 5
_READ_BYTES = 1 << 16


class Link:
    """Listens on loopback, for the page that is given its secret path."""

    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._connection: _Connection | None = None
        self._is_refused = False
        address = "{}:{}".format(*self._listener.getsockname())
        self.origin = f"ws://{address}"
        self.browser_flag = f"--ip-address-space-overrides={address}=public"
        """Lets pages reach this one port. The browser goes on keeping them from the rest of loopback."""

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    def connect(self, devtools: DevTools) -> None:
        if self._connection or self._is_refused:
            return
        path = f"/{secrets.token_hex(16)}"
        if devtools.evaluate(f"screenbot.connect('{self.origin}{path}')"):
            self._connection = self._accept(path)
            self._is_refused = not self._connection  # Otherwise every load would wait for it.

    def disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def close(self) -> None:
        self.disconnect()
        self._listener.close()

    def call(self, devtools: DevTools, name: str, arguments: str) -> Reply:
        """Call the page's `screenbot[name]` and return its reply. `arguments` is comma-separated JSON."""
        if not self._connection:
            reply = devtools.evaluate(
                f"Promise.resolve(screenbot.{name}({arguments})).then(screenbot.asJson)"
            )
            return binascii.a2b_base64(reply) if isinstance(reply, str) else reply
        try:
            reply = self._connection.request(f'["{name}",{arguments}]', devtools.patience)
        except BaseException as error:
            self.disconnect()  # A late reply would be mistaken for that of the next call.
            if isinstance(error, OSError):
                raise lost_browser(hung=isinstance(error, TimeoutError)) from None
            raise
        if isinstance(reply, dict) and "failure" in reply:
            raise page_failure(reply["failure"])
        return reply

    def _accept(self, path: str) -> "_Connection | None":
        deadline = time.monotonic() + _CONNECT_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            self._listener.settimeout(left)
            try:
                connection = _Connection(self._listener.accept()[0])
            except OSError:
                continue
            if connection.handshake(path, left):
                return connection
            connection.close()
        return None


class _Connection:
    """Wraps one WebSocket. It blocks, as a reader thread would cost the time that the socket saves."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._socket, self._protocol = connection, ServerProtocol(max_size=None)

    def handshake(self, path: str, seconds: float) -> bool:
        try:
            self._socket.settimeout(seconds)
            self._protocol.receive_data(self._socket.recv(_READ_BYTES))
            match self._protocol.events_received():
                case [Request() as request] if secrets.compare_digest(request.path.encode(), path.encode()):
                    self._protocol.send_response(self._protocol.accept(request))
                    self._flush()
                    return True
        except OSError:
            pass
        return False

    def request(self, text: str, seconds: float) -> Reply:
        if self._socket.gettimeout() != seconds:
            self._socket.settimeout(seconds)
        self._protocol.send_text(text.encode())
        self._flush()
        frames: list[Frame] = []
        while not (frames and frames[-1].fin):
            if not (received := self._socket.recv(_READ_BYTES)):
                raise ConnectionResetError
            self._protocol.receive_data(received)
            frames += (event for event in self._protocol.events_received() if isinstance(event, Frame))
        if frames[-1].opcode is Opcode.CLOSE:
            raise ConnectionResetError
        data = b"".join([frame.data for frame in frames])
        reply: Reply = data if frames[0].opcode is Opcode.BINARY else json.loads(data)
        return reply

    def close(self) -> None:
        self._socket.close()

    def _flush(self) -> None:
        self._socket.sendall(b"".join(self._protocol.data_to_send()))
