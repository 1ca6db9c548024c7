"""The keys that a calibration may name. No modifier or function key is among them, so no shortcut is."""

import string
from typing import Annotated, NamedTuple

from pydantic import AfterValidator


class Key(NamedTuple):
    """A key as a web page sees it."""

    key: str
    code: str
    key_code: int


KEYS: dict[str, Key] = {
    "space": Key(" ", "Space", 32),
    "enter": Key("Enter", "Enter", 13),
    "esc": Key("Escape", "Escape", 27),
    "left": Key("ArrowLeft", "ArrowLeft", 37),
    "up": Key("ArrowUp", "ArrowUp", 38),
    "right": Key("ArrowRight", "ArrowRight", 39),
    "down": Key("ArrowDown", "ArrowDown", 40),
    **{letter: Key(letter, f"Key{letter.upper()}", ord(letter.upper())) for letter in string.ascii_lowercase},
    **{digit: Key(digit, f"Digit{digit}", ord(digit)) for digit in string.digits},
}


def _known(name: str) -> str:
    if name.lower() not in KEYS:
        named = ", ".join(key for key in KEYS if len(key) > 1)
        raise ValueError(f"unknown key {name!r}; use a letter, a digit or one of {named}")
    return name.lower()


KeyName = Annotated[str, AfterValidator(_known)]
