"""Works out which key to press for a letter or digit under a keyboard layout, and what a key stands for.

A game may know a key by its character (`event.key`) or by its place (`event.code`). Games are calibrated
and trained under the US layout, where the two agree.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

_ROWS = {10: "1234567890", 24: "qwertyuiop", 38: "asdfghjkl", 52: "zxcvbnm"}
US_PLACES = {key: first + index for first, row in _ROWS.items() for index, key in enumerate(row)}
"""The X11 keycode of each letter and digit on a US keyboard."""
_US_KEYS = {keycode: key for key, keycode in US_PLACES.items()}


@dataclass(frozen=True)
class Layout:
    name: str
    characters: Mapping[int, str]
    """The Latin letter or digit that each keycode types without Shift."""
    caps_lock: bool = False

    def keycode(self, key: str) -> int:
        """Return the keycode that types `key`, or else the one in its place on a US keyboard."""
        return next((code for code, typed in self.characters.items() if typed == key), US_PLACES[key])

    def key_at(self, keycode: int, keys: Collection[str]) -> str | None:
        """Return which of `keys` a person means by a keycode: its character, or else its place."""
        return next(
            (key for key in (self.characters.get(keycode), _US_KEYS.get(keycode)) if key in keys), None
        )

    def problem(self, keys: Iterable[str]) -> str | None:
        """Describe how a game would get some of `keys` otherwise than from a US keyboard, if it would."""
        typed = [key for key in keys if key in US_PLACES]
        if moved := [key for key in typed if self.characters.get(US_PLACES[key]) != key]:
            return (
                f"The keyboard layout {self.name} differs from the US one at {', '.join(moved).upper()}. "
                "If the game ignores a key, switch to the US layout."
            )
        if self.caps_lock and any(map(str.isalpha, typed)):
            return (
                f"Caps Lock is on, so the keyboard layout {self.name} types capitals. "
                "If the game ignores a key, turn Caps Lock off."
            )
        return None


US = Layout("us", _US_KEYS)
