"""Infer which way each key moves the player, and bias the first networks towards chased objects."""

from collections.abc import Iterable, Mapping

import numpy as np

from screenbot.calibrate.draft import Draft
from screenbot.calibrate.frame_log import FrameLog
from screenbot.calibrate.objects import AXES, LETTERS, Motion
from screenbot.spec.steps import Button

Heading = tuple[int, int]
"""A heading is an axis and a direction, which is 1 or -1."""

USUAL_HEADINGS: Mapping[Button, Heading] = {
    **dict.fromkeys(("left", "a"), (0, -1)),
    **dict.fromkeys(("right", "d"), (0, 1)),
    **dict.fromkeys(("up", "w"), (1, -1)),
    **dict.fromkeys(("down", "s"), (1, 1)),
}
_EFFECT_SECONDS = (0.05, 0.3)
_LEAST_AGREEMENT = 0.6
_LEANING = 6  # This is well above the spread of the first generation's weights.


def add_leanings(draft: Draft, frame_log: FrameLog, player: Motion, chased: Iterable[str]) -> None:
    buttons = {action: draft.game().calibration.buttons[action] for action in draft.get("actions", [])}
    headings = _headings(frame_log, player, buttons.values())
    offsets = [(axis, f"{name}_d{LETTERS[axis]}") for name in chased for axis in AXES]
    leanings = {
        action: {
            f"{offset}.value": _LEANING * headings[button][1]
            for axis, offset in offsets
            if axis == headings[button][0] and draft.get(f"sensors.{offset}")
        }
        for action, button in buttons.items()
        if button in headings
    }
    if leanings := {action: weights for action, weights in leanings.items() if weights}:
        draft.put("training.network.leanings", leanings)
    elif offsets:
        draft.notes["things"].append("No key was seen to move the player, so chasing gives no head start.")


def _headings(frame_log: FrameLog, player: Motion, buttons: Iterable[Button]) -> dict[Button, Heading]:
    headings: dict[Button, Heading] = {}
    for button in sorted(buttons, key=lambda each: each not in USUAL_HEADINGS):
        heading = USUAL_HEADINGS.get(button)
        if not heading or not player.moves(heading[0]):
            heading = _seen_heading(frame_log, player, button)
        # A key that fires may well have been pressed only while the player went one way.
        if heading and heading not in headings.values():
            headings[button] = heading
    return headings


def _seen_heading(frame_log: FrameLog, player: Motion, button: Button) -> Heading | None:
    """Return the direction in which the player mostly moved just after a press of `button`."""
    is_key = isinstance(button, str)
    presses = [
        event.time
        for event in frame_log.events
        if event.kind == "down" and (event.target == button if is_key else not isinstance(event.target, str))
    ]
    for axis in filter(player.moves, AXES):
        before, after = (
            np.interp(np.add(presses, lag), player.times, player.places[:, axis]) for lag in _EFFECT_SECONDS
        )
        if abs(shift := (after - before).sum()) > _LEAST_AGREEMENT * np.abs(after - before).sum():
            return axis, int(np.sign(shift))
    return None
