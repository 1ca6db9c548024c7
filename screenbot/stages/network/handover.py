"""Gives the browser a large answer over loopback. The DevTools pipe is slow, and takes at most 100 MB."""

import contextlib
import secrets
from collections.abc import Mapping
from urllib.parse import urlsplit

from screenbot.stages.server import serving


class Handover:
    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._bodies: dict[str, bytes] = {}
        self._headers: dict[str, Mapping[str, str]] = {}
        self._address = stack.enter_context(serving(self._take, self._headers.pop))
        self.browser_flag = f"--ip-address-space-overrides=127.0.0.1:{urlsplit(self._address).port}=public"
        """Lets the pages of a public site be sent to this port."""

    def offer(self, body: bytes, headers: Mapping[str, str]) -> str:
        """Return an address at which the browser gets this answer once."""
        name = secrets.token_hex(8)
        self._headers[name], self._bodies[name] = headers, body
        return self._address + name

    def _take(self, name: str) -> bytes | None:
        return self._bodies.pop(name, None)
