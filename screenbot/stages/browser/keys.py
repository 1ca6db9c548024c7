"""Describes keys as DevTools takes them."""

from typing import Any

from screenbot.spec.inputs import KEYS


def key_event(kind: str, name: str) -> dict[str, Any]:
    """Return the parameters of `Input.dispatchKeyEvent` for a key that goes `down`, `up` or `repeat`s."""
    key, code, key_code = KEYS[name]
    # The browser sends `keypress` only for a key that has a text.
    text = "" if kind == "up" else "\r" if name == "enter" else key if len(key) == 1 else ""
    return {
        "type": "keyUp" if kind == "up" else "keyDown",
        "key": key,
        "code": code,
        "windowsVirtualKeyCode": key_code,
        "text": text,
        "autoRepeat": kind == "repeat",
    }
