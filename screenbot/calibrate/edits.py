"""Change a saved calibration's region, or take sensors out of it, and keep the rest of it valid."""

import contextlib
from collections.abc import Iterable, Sequence

from screenbot.calibrate import boxes
from screenbot.calibrate.annotations import Annotations
from screenbot.calibrate.draft import Draft, Table
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import decode

# The calibrator writes these kinds, and knows which of their fields are positions.
_MOVABLE_KINDS = ("probe", "still", "number", "digits", "blobs", "ray", "track", "offset", "within", "count")


def remove_sensors(draft: Draft, names: Iterable[str]) -> None:
    """Remove sensors, with every sensor, rule, input and measure that uses them."""
    if not (gone := set(names)):
        return
    calibration, own = draft.game().calibration, draft.own

    def is_gone(value: str | None) -> bool:
        return (value or "").partition(".")[0] in gone

    for name, sensor in calibration.sensors.items():
        if any(map(is_gone, sensor.needs)):
            gone.add(name)
    if len(
        rules := [rule for rule in draft.get("phases", []) if not gone & set(rule.get("probes", []))]
    ) < len(draft.get("phases", [])):
        has_play = any(rule["phase"] == "playing" for rule in rules)
        draft.put("phases", rules if has_play else [*rules, {"phase": "playing"}])
    masks = {own.get("sensors", {}).pop(name, {}).get("mask") for name in gone}
    for mask in masks - {"ink", *(sensor.get("mask") for sensor in draft.get("sensors", {}).values())}:
        own.get("masks", {}).pop(mask, None)
    for field in ("score", "final_score", "player"):
        if is_gone(own.get(field)):
            del own[field]
    training = own.get("training", {})
    for name, inputs in list(own.get("observations", {}).items()):
        inputs[:] = [each for each in inputs if not is_gone(each["value"])]
        if not inputs:
            del own["observations"][name]
    for name, measure in list(own.get("measures", {}).items()):
        if is_gone(measure.get("value")):
            del own["measures"][name]
            training.get("fitness", {}).pop(name, None)
    if training.get("fitness") == {}:
        del training["fitness"]
    for weights in training.get("network", {}).get("leanings", {}).values():
        for value in list(filter(is_gone, weights)):
            del weights[value]


def remove_unused(draft: Draft, names: Iterable[str]) -> None:
    """Remove those of some sensors that nothing uses any more."""
    calibration = draft.game().calibration
    values = [
        calibration.score or "",
        calibration.final_score or "",
        calibration.player or "",
        *(probe for rule in calibration.phases for probe in rule.probes),
        *(need for sensor in calibration.sensors.values() for need in sensor.needs),
        *(each.value for inputs in calibration.observations.values() for each in inputs),
        *(measure.value for measure in calibration.measures.values()),
    ]
    remove_sensors(draft, set(names) - {value.partition(".")[0] for value in values})


def forget_replaced_clicks(draft: Draft, annotations: Annotations) -> None:
    """Take out the saved clicks that the user has replaced, as a new region need not hold them."""
    own = draft.own
    for name, text in (("start", annotations.start), ("restart", annotations.restart)):
        if text is not None:
            own.get("steps", {}).pop(name, None)
    pressed = {step.get("press") for steps in own.get("steps", {}).values() for step in steps}
    for name in own.get("actions", []) if annotations.actions is not None else ():
        if isinstance(own.get("buttons", {}).get(name), list) and name not in pressed:
            own["buttons"][name] = "mouse"


def change_region(draft: Draft, corner: tuple[int, int], size: tuple[int, int]) -> None:
    """Give the game a new corner and size, in its present pixels. All else stays where it is on the page."""
    sensors, own = draft.get("sensors", {}), draft.own
    if draft.start.inherited:
        raise BadInputError(f"The size of the region comes from the bundled {own['extends']}, and is fixed.")
    if fixed := [name for name, sensor in sensors.items() if sensor["kind"] not in _MOVABLE_KINDS]:
        raise BadInputError(f"The sensor {fixed[0]} was written by hand, so change the region by hand too.")

    def moved(point: Sequence[int], what: str) -> list[int]:
        x, y = point[0] - corner[0], point[1] - corner[1]
        if not (0 <= x < size[0] and 0 <= y < size[1]):
            raise BadInputError(f"That region leaves out {what}. Take it in, or remove it first.")
        return [x, y, *point[2:]]

    areas = {name: _moved_area(draft, each, corner, size) for name, each in sensors.items() if "area" in each}
    if outside := [name for name, area in areas.items() if not area]:
        draft.notes["region"].append(f"This region leaves out {', '.join(outside)}, which will be removed.")
        remove_sensors(draft, outside)
    for name, sensor in own.get("sensors", {}).items():
        if name in areas:
            sensor["area"] = areas[name]
        if sensor["kind"] == "number" and "x" in sensor:
            sensor["x"] -= corner[0]
    for name, mask in own.get("masks", {}).items():
        if "line" in mask:
            mask["line"] = moved(mask["line"], f"the line of the mask {name}")
    for name, button in own.get("buttons", {}).items():
        if isinstance(button, list):
            own["buttons"][name] = moved(button, f"the button {name}")
    for name, steps in own.get("steps", {}).items():
        for step in steps:
            if "click" in step:
                step["click"] = moved(step["click"], f"a click of {name.title()}")
    if off_limits := own.pop("off_limits", None):
        within = (boxes.relative(tuple(each), (*corner, *size)) for each in off_limits)
        draft.put("off_limits", [each for each in within if boxes.area(each)])
    if focus := own.pop("focus", None):
        with contextlib.suppress(BadInputError):
            own["focus"] = moved(focus, "the focus")
    draft.needs_finders |= bool(own.pop("find", None))
    draft.put("size", size)
    draft.notes["region"].append("Genomes were trained on the old region, so train again.")


def _moved_area(draft: Draft, sensor: Table, corner: tuple[int, int], size: tuple[int, int]) -> list[int]:
    """Return the part of a sensor's area in the new region, or nothing if that part is too small."""
    if sensor["area"] == [0, 0, *draft.get("size")] and sensor["kind"] in ("still", "blobs"):
        return [0, 0, *size]
    x, y, width, height = sensor["area"]
    left, top = max(0, x - corner[0]), max(0, y - corner[1])
    right, bottom = min(size[0], x + width - corner[0]), min(size[1], y + height - corner[1])
    least: Sequence[int] = (2, 2)
    if "image" in sensor:
        least = decode(draft.files[sensor["image"]]).shape[1::-1]
    elif sensor["kind"] in ("number", "digits"):
        least = (width // 2, height * 3 // 4)
    fits = right - left >= least[0] and bottom - top >= least[1]
    return [left, top, right - left, bottom - top] if fits else []
