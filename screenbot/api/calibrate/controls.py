"""From the keys and clicks that were recorded to buttons, and to the steps that start a game."""

import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median_low

from screenbot.api.calibrate.draft import Draft, Table
from screenbot.api.calibrate.footage import Clip, Footage, Touch
from screenbot.spec.errors import BadInputError
from screenbot.spec.keys import KEYS
from screenbot.spec.steps import Button, Phase

Timeline = Sequence[Phase | None]

_AFTER_RELEASE_SECONDS = 0.15
_LONGEST_WAIT = 1.5
_EAGER_SECONDS = 0.5
_MOST_PRESSES = 6
_FLICKER_SECONDS = 3
_STEP = re.compile(
    r"(?:press )?(?P<press>[\w-]+)|click (?P<x>\d{1,5}) (?P<y>\d{1,5})"
    r"|wait (?P<wait>\d{1,5}(?:\.\d+)?)|until (?P<until>\w+(?: or \w+)*)",
    re.ASCII,
)


def was_idle(footage: Footage, time: float) -> bool:
    """Whether nothing was held from the frame before this time up to it."""
    since = footage.times[max(0, footage.shown_at(time) - 1)] - _AFTER_RELEASE_SECONDS
    held = 0
    for touch in itertools.takewhile(lambda touch: touch.time <= time, footage.touches):
        if touch.time > since:
            return False
        held = max(0, held + (1 if touch.down else -1))
    return not held


def recorded_actions(clip: Clip, timeline: Timeline) -> dict[str, Button]:
    """What was pressed during play, named after its key."""
    pressed = [
        touch.button for touch in _presses(clip) if timeline[clip.footage.shown_at(touch.time)] == "playing"
    ]
    keys = Counter(button for button in pressed if isinstance(button, str))
    actions: dict[str, Button] = {key: key for key in KEYS if key in keys}
    # One click may only have been to give the game the focus.
    if len(clicks := [button for button in pressed if not isinstance(button, str)]) > 1:
        actions["click"] = median_low(x for x, _ in clicks), median_low(y for _, y in clicks)
    return actions


def add_actions(draft: Draft, actions: Mapping[str, Button]) -> None:
    if not actions:
        raise BadInputError("No key was pressed during play. Add the keys that the game uses.")
    for name, button in actions.items():
        draft.put(f"buttons.{name}", button)
    draft.put("actions", list(actions))


def recorded_steps(clip: Clip, timeline: Timeline, phases: Sequence[Phase], since: int = 0) -> str:
    """What first led from one of some phases to play, or back to the start screen, in words."""
    footage, in_play = clip.footage, list(recorded_actions(clip, timeline).values())
    for phase, run in itertools.groupby(range(len(timeline)), timeline.__getitem__):
        shown = list(run)
        later = [i for i in footage.take_of(shown[0]) if i > shown[-1] and timeline[i] not in (None, phase)]
        if phase not in phases or not later or shown[-1] < since:
            continue
        soon = [timeline[i] for i in footage.near(later[0], 0, _FLICKER_SECONDS)]
        reached = "ready" if phase != "ready" and "ready" in soon else timeline[later[0]]
        if reached not in ("ready", "playing"):
            continue
        began, left, ended = footage.times[shown[0]], footage.times[shown[-1] + 1], footage.times[later[0]]
        presses = [touch for touch in _presses(clip) if began <= touch.time <= ended]
        if phase != "ready":
            # A player is still at the keys when a game ends, so only the last press on that screen counts.
            presses = presses[max(0, sum(touch.time < left for touch in presses) - 1) :]
        # An eager player is at the game's keys before the next picture shows that it has begun.
        while len(presses) > 1 and presses[-1].button in in_play and presses[-1].time > left - _EAGER_SECONDS:
            presses.pop()
        if presses or phase == "ready":
            return ", ".join([*_written(presses[-_MOST_PRESSES:], began, phase), f"until {reached}"])
    return ""


def _presses(clip: Clip) -> list[Touch]:
    """With clicks in the game's pixels, and without those beside it."""
    presses = []
    for touch in clip.footage.touches:
        button = touch.button if isinstance(touch.button, str) else clip.to_game(touch.button)
        if touch.down and (isinstance(button, str) or clip.holds(button)):
            presses.append(touch._replace(button=button))
    return presses


def _written(presses: Sequence[Touch], began: float, phase: Phase | None) -> list[str]:
    steps, last = [], began
    for number, (time, button, _) in enumerate(presses):
        # An ending often takes no keys for a moment, and a menu takes time to open.
        if (number or phase != "ready") and (seconds := round(min(time - last, _LONGEST_WAIT), 1)) >= 0.2:
            steps.append(f"wait {seconds:g}")
        steps.append(f"press {button}" if isinstance(button, str) else f"click {button[0]} {button[1]}")
        last = time
    return steps


def add_steps(draft: Draft, name: str, text: str) -> None:
    steps = [_step(draft, name, " ".join(part.split())) for part in text.split(",") if part.strip()]
    if steps or draft.get(f"steps.{name}"):
        draft.put(f"steps.{name}", steps)


def _step(draft: Draft, name: str, text: str) -> Table:
    if not (step := _STEP.fullmatch(text)):
        raise BadInputError(
            f"{name}: {text!r} is no step. Write press KEY, click X Y, wait SECONDS or until PHASE."
        )
    if step["x"]:
        return {"click": (int(step["x"]), int(step["y"]))}
    if step["wait"]:
        return {"wait": float(step["wait"])}
    if step["until"]:
        phases = step["until"].split(" or ")
        return {"until": phases if len(phases) > 1 else phases[0]}
    buttons, pressed = draft.get("buttons", {}), step["press"]
    if pressed not in buttons:
        if (key := pressed.lower()) not in KEYS:
            raise BadInputError(f"{name}: there is no key or button {pressed!r}.")
        pressed = next((button for button, bound in buttons.items() if bound == key), key)
        draft.put(f"buttons.{pressed}", key)
    return {"press": pressed}


def steps_as_text(steps: Sequence[Table]) -> str:
    def written(kind: str, value: object) -> str:
        parts = value if isinstance(value, list) else [value]
        return f"{kind} {(' or ' if kind == 'until' else ' ').join(map(str, parts))}"

    return ", ".join(written(*item) for step in steps for item in step.items())
