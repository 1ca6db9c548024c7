"""Keyboard and mouse input: the keys that a game may use, input states and the events between them.

No modifier or function key can be named, so a calibration cannot press a shortcut.
"""

import math
import re
import string
from dataclasses import dataclass, replace
from typing import Annotated, Final, Literal, NamedTuple

from pydantic import AfterValidator

MOUSE: Final = "mouse"
"""The left mouse button, pressed wherever the pointer is."""
Pixel = tuple[int, int]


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


_SPELLINGS = {
    **{spelling.lower(): name for name, key in KEYS.items() for spelling in (name, key.key, key.code)},
    **{f"{name}arrow": name for name in ("left", "up", "right", "down")},
    "return": "enter",
    "spacebar": "space",
}


def key_name(spelling: str) -> str:
    """Return our name of a key that may have another spelling, such as `ArrowUp` or `Return`."""
    name = _SPELLINGS.get(
        spelling if spelling == " " else re.sub(r"(?<=\w)[ _-](?=\w)", "", spelling).lower()
    )
    if name is None:
        named = ", ".join(key for key in KEYS if len(key) > 1)
        raise ValueError(f"unknown key {spelling!r}; use a letter, a digit or one of {named}")
    return name


KeyName = Annotated[str, AfterValidator(key_name)]


@dataclass(frozen=True, slots=True)
class InputState:
    """What is held down, and where the pointer is."""

    keys: frozenset[str] = frozenset()
    pointer: Pixel | None = None
    """None leaves the pointer where it is."""
    mouse_down: bool = False
    fixed_click: bool = False
    """The mouse button stands for a button at `pointer`, so a change of place is a new click, not a drag."""

    @classmethod
    def holding(cls, *buttons: str | Pixel, pointer: Pixel | None = None) -> "InputState":
        """Build the state that holds `buttons`: key names, `MOUSE`, or points to click."""
        keys = frozenset(each for each in buttons if isinstance(each, str))
        if clicks := [each for each in buttons if not isinstance(each, str)]:
            return cls(keys - {MOUSE}, min(clicks), mouse_down=True, fixed_click=True)
        return cls(keys - {MOUSE}, pointer, MOUSE in keys)

    def __or__(self, other: "InputState") -> "InputState":
        mouse = other if other.mouse_down or not (self.mouse_down or self.pointer) else self
        return replace(mouse, keys=self.keys | other.keys)


NO_INPUT = InputState()


class InputEvent(NamedTuple):
    time: float
    kind: Literal["down", "repeat", "up", "move"]
    target: str | Pixel
    """A key by name, or the mouse at a point."""


def nearest_inside(point: tuple[float, float], size: tuple[float, float]) -> Pixel:
    """Return the pixel of a `size` rectangle that is nearest to `point`. A NaN coordinate counts as 0."""
    return _clamped(point[0], size[0]), _clamped(point[1], size[1])


def _clamped(coordinate: float, length: float) -> int:
    return 0 if math.isnan(coordinate) else round(max(min(coordinate, int(length) - 1), 0))


def with_pointer(state: InputState, last: Pixel, size: tuple[float, float]) -> InputState:
    """Keep the pointer inside the game. A press that names no place happens at `last`."""
    if state.pointer is None and not state.mouse_down:
        return state
    return replace(state, pointer=nearest_inside(state.pointer or last, size))


def input_events(before: InputState, after: InputState, time: float = 0) -> list[InputEvent]:
    """List the events that lead from one state to the next. Every stage sends exactly these."""
    old, new = before.pointer, after.pointer or before.pointer
    clicks_again = new != old and (before.fixed_click or after.fixed_click)
    releases = before.mouse_down and (clicks_again or not after.mouse_down)
    events = []
    if releases and old and clicks_again:
        events.append(InputEvent(time, "up", old))
    if new and new != old:
        events.append(InputEvent(time, "move", new))
    if releases and new and not clicks_again:  # A drag ends where the pointer has moved to.
        events.append(InputEvent(time, "up", new))
    events += [InputEvent(time, "up", key) for key in sorted(before.keys - after.keys)]
    if new and after.mouse_down and (releases or not before.mouse_down):
        events.append(InputEvent(time, "down", new))
    return events + [InputEvent(time, "down", key) for key in sorted(after.keys - before.keys)]
