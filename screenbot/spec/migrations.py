"""Brings the tables that earlier releases stored up to today's schemas."""

from typing import Any

_INK_FIELDS = ("style", "slant", "odd_font", "glyphs")


def number_without_ink(table: dict[str, Any]) -> dict[str, Any]:
    """Migrate a `number` sensor from when every font was read by its ink and its shapes.

    The shapes of an odd font become a taught one. Any others were only a cache of what had been recognised.
    """
    migrated = {field: value for field, value in table.items() if field not in _INK_FIELDS}
    if table.get("odd_font") and "glyphs" in table and not table.get("slant"):
        migrated |= {"font": table["glyphs"], "inverse": table.get("style") == "background"}
    return migrated
