"""Writes docs/calibration.md from the schema.

python -m tests.reference
"""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import JsonValue

from screenbot.spec import base
from screenbot.spec.calibration import Calibration
from screenbot.spec.inputs import KEYS, KeyName

PAGE = Path(__file__).parent.parent / "docs/calibration.md"

_NAMED_KEYS = ", ".join(f"`{key}`" for key in KEYS if len(key) > 1)
_TYPES = (
    (base.Name, "name", "Up to 64 letters, digits, `-` and `_`."),
    (base.ValueName, "value", 'A sensor and one of the values that it gives, as in `"ball.x"`.'),
    (base.ImageName, "image", "The name of a PNG file in the calibration's folder."),
    (KeyName, "key", f"A letter, a digit, or one of {_NAMED_KEYS}. `ArrowUp`, `KeyW` and such work too."),
    (base.Coordinate, "coordinate", f"Whole game pixels, 0 to {base.MAX_PIXELS}."),
    (base.Length, "length", f"Whole game pixels, 1 to {base.MAX_PIXELS}."),
    (base.Point, "point", "`[x, y]`, from the game's top left corner."),
    (base.Size, "size", "`[width, height]`."),
    (base.Box, "box", "`[left, top, width, height]`."),
    (base.Level, "level", "A whole number, 0 to 255."),
    (base.Colour, "colour", "`[red, green, blue]`, each a level."),
    (base.Share, "share", "A number, 0 to 1."),
    (base.Seconds, "seconds", "Game time, 0 to a day."),
    (base.Range, "range", "Two different numbers, in either order."),
    (base.Bounds, "bounds", "Two numbers, the smaller first."),
)
_PLAIN = {bool: "true or false", int: "whole number", float: "number", str: "text", JsonValue: "anything"}
_LIMITS = {
    "gt": "above {}",
    "ge": "from {}",
    "lt": "below {}",
    "le": "up to {}",
    "min_length": "at least {}",
    "max_length": "at most {}",
}
_OPENING = """\
# Calibration reference

Every field of `game.toml`. [Calibrating a game](calibrating.md) shows how to make one without writing it.
`python -m tests.reference` generates this page from the schema in `screenbot/spec/`.

A calibration is a folder with a `game.toml` and the files that it names. Places are in the game's own pixels,
whatever its size on the screen. An unknown field is an error. In a heading, `NAME` stands for a name of your
choice and `[]` for an entry of a list.
"""


def reference() -> str:
    places: dict[type[base.Model], list[str]] = {}
    for model, place in _models_in(Calibration, ""):
        places.setdefault(model, []).append(place)
    titles = {model: _title(model, found) for model, found in places.items()}
    types = _table(("Type", "Meaning"), [(name, meaning) for _, name, meaning in _TYPES])
    sections = [_section(model, titles) for model in titles]
    return "\n".join([_OPENING, f"## Types\n\n{types}", *sections])


def _is_model(hint) -> bool:
    return inspect.isclass(hint) and issubclass(hint, base.Model)


def _hints(model) -> dict:
    hints = get_type_hints(model, include_extras=True)
    return {name: hints[name] for name in model.model_fields if name != "kind"}


def _models_in(hint, place: str) -> Iterator[tuple[type[base.Model], str]]:
    if _is_model(hint):
        yield hint, place
        for name, each in _hints(hint).items():
            yield from _models_in(each, f"{place}.{name}".lstrip("."))
    for argument in get_args(hint):
        yield from _models_in(argument, place + {dict: ".NAME", tuple: "[]"}.get(get_origin(hint), ""))


def _label(title: str) -> str:
    return title.rpartition(": ")[2] if ": " in title else "table"


def _title(model, places: list[str]) -> str:
    if not places[0]:
        return "Top level"
    if kind := model.model_fields.get("kind"):
        return f"`{places[0]}`: `{get_args(kind.annotation)[0]}`"
    if len(places) > 1 and len(model.model_fields) == 1:
        return f"`{places[0].partition('.')[0]}`: `{next(iter(model.model_fields))}`"
    return f"`{places[0]}`"


def _section(model, titles) -> str:
    rows = [
        (f"`{name}`", _type(hint, titles), _default(field), _one_line(field.description or ""))
        for name, hint in _hints(model).items()
        for field in [model.model_fields[name]]
    ]
    parts = [f"## {titles[model]}\n"]
    about = _one_line(model.__doc__ or "")
    if kind := model.model_fields.get("kind"):
        about = f'`kind = "{get_args(kind.annotation)[0]}"`. {about}'
    parts += [f"{about.strip()}\n"] * bool(about)
    return "\n".join([*parts, _table(("Field", "Type", "Default", "Meaning"), rows)])


def _type(hint, titles) -> str:
    if name := next((name for known, name, _ in _TYPES if hint == known), None):
        return name
    if _is_model(hint):
        anchor = "".join(c for c in titles[hint].lower().replace(" ", "-") if c.isalnum() or c in "-_")
        return f"[{_label(titles[hint])}](#{anchor})"
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        named = [name for known, name, _ in _TYPES if hint == Annotated[known, arguments[-1]]]
        limits = " ".join(_limits(arguments[1:]))
        return named[0] if named else _type(arguments[0], titles) + (f" ({limits})" if limits else "")
    if origin is Literal:
        return ", ".join(f"`{json.dumps(each)}`" for each in arguments)
    if origin in (Union, UnionType):
        return " or ".join(_type(each, titles) for each in arguments if each is not NoneType)
    if origin is dict:
        return f"name → {_type(arguments[1], titles)}"
    if origin is tuple and arguments[-1] is ...:
        return f"list of {_type(arguments[0], titles)}"
    if origin is tuple:
        return f"[{', '.join(_type(each, titles) for each in arguments)}]"
    return _PLAIN[hint]


def _limits(notes) -> Iterator[str]:
    for note in notes:
        for constraint in getattr(note, "metadata", ()):
            for name, words in _LIMITS.items():
                if (limit := getattr(constraint, name, None)) is not None:
                    yield words.format(f"{limit:g}")


def _default(field) -> str:
    if field.is_required():
        return "required"
    default = field.default
    return "" if default in (None, (), {}, "") or isinstance(default, base.Model) else f"`{_toml(default)}`"


def _toml(value) -> str:
    if isinstance(value, base.Model):
        value = value.model_dump(exclude_none=True)
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(each)}' for key, each in value.items())} }}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return f"{value:.4g}" if isinstance(value, float) else json.dumps(value)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _table(heads, rows) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heads, ["---"] * len(heads), *rows))


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
