"""Brings the tables that earlier releases stored up to today's schemas."""

from typing import Any

_INK_FIELDS = ("style", "slant", "odd_font", "glyphs")
_FIRST_OBJECT_FEATURES = (
    *("near_offset", "middle_offset", "far_offset", "miss"),
    *("relative_velocity", "velocity", "slow_relative_velocity"),
    *("size", "clearance", "imminence", "edges", "age", "is_nearest_of_kind", "exists", "kind_shares"),
)
_FIRST_SCENE_FEATURES = (
    *("grid", "rays", "place", "velocity", "last_velocity", "drift", "heading"),
    *("borders", "has_player", "rest"),
)


def number_without_ink(table: dict[str, Any]) -> dict[str, Any]:
    """Migrate a `number` sensor from when every font was read by its ink and its shapes.

    The shapes of an odd font become a taught one. Any others were only a cache of what had been recognised.
    """
    migrated = {field: value for field, value in table.items() if field not in _INK_FIELDS}
    if table.get("odd_font") and "glyphs" in table and not table.get("slant"):
        migrated |= {"font": table["glyphs"], "inverse": table.get("style") == "background"}
    return migrated


def scene_with_named_features(table: dict[str, Any]) -> dict[str, Any]:
    """Migrate the scene of a `q` genome from when every network had the same inputs."""
    return {"object_features": _FIRST_OBJECT_FEATURES, "features": _FIRST_SCENE_FEATURES} | table
