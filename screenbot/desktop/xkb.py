"""Reads the keyboard layout of an X display through the XKB extension, which python-xlib does not cover.

The core protocol does not tell which of several layouts is active. The requests follow XKBproto.h, and none
of them changes the keyboard.
"""

import struct
from typing import Any

from Xlib import X
from Xlib.protocol import rq

from screenbot.desktop.layout import US, US_PLACES, Layout

_USE_EXTENSION, _GET_STATE, _GET_MAP = 0, 4, 8
_CORE_KEYBOARD = 0x100
_KEY_SYMBOLS = 2
_KEYCODES = range(10, 62)
"""The four rows of character keys."""
_MAP_HEADER_BYTES = 32
_KEY_HEADER = struct.Struct("=4xBBH")


class _Request(rq.ReplyRequest):
    """An XKB request, whose reply has a `body` that is left for the caller to unpack."""

    _request = rq.Struct(rq.Card8("opcode"), rq.Card8("minor"), rq.RequestLength(), rq.String8("body"))
    _reply = rq.Struct(
        rq.ReplyCode(), rq.Pad(1), rq.Card16("sequence_number"), rq.ReplyLength(), rq.Binary("body", pad=0)
    )


class LayoutReader:
    def __init__(self, display: Any) -> None:
        self._display = display
        extension = display.query_extension("XKEYBOARD")
        self._opcode: int | None = extension.major_opcode if extension else None
        if self._opcode:
            self._ask(_USE_EXTENSION, struct.pack("=HH", 1, 0))

    def read(self) -> Layout:
        """Return the layout that is active now."""
        if not self._opcode:
            return US
        state = self._ask(_GET_STATE, struct.pack("=H2x", _CORE_KEYBOARD))
        locked, group = state[3], state[4]
        return Layout(self._name(group), self._characters(group), bool(locked & (X.LockMask | X.ShiftMask)))

    def _characters(self, group: int) -> dict[int, str]:
        body = struct.pack("=HHH2xBB14x", _CORE_KEYBOARD, 0, _KEY_SYMBOLS, _KEYCODES[0], len(_KEYCODES))
        reply, offset = self._ask(_GET_MAP, body), _MAP_HEADER_BYTES
        characters = {}
        for keycode in _KEYCODES:
            group_info, width, count = _KEY_HEADER.unpack_from(reply, offset)
            symbols = struct.unpack_from(f"={count}I", reply, offset + _KEY_HEADER.size)
            offset += _KEY_HEADER.size + 4 * count
            # A key with fewer groups than the keyboard wraps round. An ASCII character is its own symbol.
            symbol = symbols[group % (group_info & 0xF) * width] if count else 0
            if symbol < 128 and chr(symbol) in US_PLACES:
                characters[keycode] = chr(symbol)
        return characters

    def _name(self, group: int) -> str:
        atom = self._display.get_atom("_XKB_RULES_NAMES")
        names = self._display.screen().root.get_property(atom, X.AnyPropertyType, 0, 1024)
        # The property lists the rules, the model, the layouts and their variants.
        fields = bytes(names.value).decode(errors="replace").split("\0")[2:4] if names else []
        parts = (part for field in fields for part in field.split(",")[group : group + 1])
        return " ".join(filter(None, parts)) or "in use"

    def _ask(self, minor: int, body: bytes) -> bytes:
        request = _Request(display=self._display.display, opcode=self._opcode, minor=minor, body=body)
        return bytes(request.body)
