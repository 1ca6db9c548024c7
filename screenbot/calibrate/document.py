"""Write changes into `game.toml`, and leave its other lines unchanged."""

import contextlib
import difflib
import json
import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import tomlkit

from screenbot.calibrate.draft import Table
from screenbot.spec.errors import BadInputError

_HEADING = "# Made by `screenbot calibrate`. Edit it freely: opening it again keeps your changes.\n"
_ORDER = ("version", "extends", "title", "size", "score", "player", "focus", "actions", "phases")
_ORDER_OF_SECTIONS = ("source", "find", "masks", "sensors", "buttons", "steps")
_SECTIONS_OF_TABLES = ("masks", "sensors", "measures", "presets")


def with_changes(text: str | None, before: Table, after: Table) -> str:
    """Apply the difference between two tables to a file's text, which may itself differ from both."""
    ordered = {key: after[key] for key in (*_ORDER, *_ORDER_OF_SECTIONS, *after) if key in after}
    # A section that is added among dotted keys would take in the lines after it. An inline table does not.
    for make_item in (_item, lambda value, _: _inline(value)):
        document = tomlkit.parse(_HEADING if text is None else text)
        _apply(document, before, ordered, (), make_item)
        written = tomlkit.dumps(document)
        with contextlib.suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(written) == document.unwrap():
                return (
                    written.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in (text or "") else written
                )
    raise BadInputError("The changes do not fit the layout of game.toml. Write its tables as [sections].")


def _apply(
    into: MutableMapping[str, Any],
    before: Mapping[str, Any],
    after: Table,
    place: tuple[str, ...],
    make_item: Callable[[Any, tuple[str, ...]], Any],
) -> None:
    for key in before.keys() - after.keys():
        into.pop(key, None)
    for key, new in after.items():
        old = before.get(key)
        if new == old:
            continue
        present = into.get(key)
        if isinstance(new, dict) and isinstance(present, MutableMapping):
            _apply(present, old if isinstance(old, dict) else {}, new, (*place, key), make_item)
        elif (
            isinstance(new, list)
            and isinstance(present, list)
            and isinstance(old, list)
            and _holds_tables(new)
        ):
            # Steps work only as a whole, so they are never mixed with an edit made by hand.
            _update_list(present, new if place == ("steps",) else _with_hand_edits(present, old, new))
        else:
            is_inline = isinstance(into, tomlkit.items.InlineTable)
            into[key] = _inline(new) if is_inline else make_item(new, (*place, key))


def _with_hand_edits(present: Any, before: list[Any], after: list[Any]) -> list[Any]:
    """Return `after`, with the entries that were added to the file or removed from it since `before`."""
    wanted, removed, added = list(after), list(before), []
    for place, entry in enumerate(present.unwrap()):
        if entry in removed:
            removed.remove(entry)
        else:
            added.append((place, entry))
    for entry in removed:
        if entry in wanted:
            wanted.remove(entry)
    for place, entry in added:
        if entry in before or entry not in after:  # Otherwise the page has added it too.
            wanted.insert(place, entry)
    return wanted


def _update_list(into: Any, wanted: list[Any]) -> None:
    """Make a list equal to `wanted` in place, so that unchanged entries keep their comments."""
    old, new = (
        [json.dumps(entry, sort_keys=True, default=str) for entry in entries]
        for entries in (into.unwrap(), wanted)
    )
    is_sections = isinstance(into, tomlkit.items.AoT)
    # The changes are made from the end, so that the places of the earlier ones stay valid.
    for change, start, end, new_start, new_end in reversed(
        difflib.SequenceMatcher(a=old, b=new).get_opcodes()
    ):
        if change == "equal":
            continue
        for place in reversed(range(start, end)):
            del into[place]
        for place, entry in enumerate(wanted[new_start:new_end], start):
            into.insert(place, _section(entry, ("",)) if is_sections else _inline(entry))


def _holds_tables(value: list[Any]) -> bool:
    return bool(value) and isinstance(value[0], dict)


def _item(value: Any, place: tuple[str, ...]) -> Any:
    if isinstance(value, dict) and (len(place) == 1 or (len(place) == 2 and place[0] in _SECTIONS_OF_TABLES)):
        return _section(value, place)
    if place == ("find",):
        return tomlkit.items.AoT([_section(each, place) for each in value])
    item = _inline(value)
    return item.multiline(True) if place[0] in ("phases", "observations") else item


def _section(value: Table, place: tuple[str, ...]) -> Any:
    table = tomlkit.table(is_super_table=place[0] in _SECTIONS_OF_TABLES and len(place) == 1)
    for key, each in value.items():
        table[key] = _item(each, (*place, key))
    return table


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(each) for key, each in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value
