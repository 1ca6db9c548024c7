"""Derive the buttons, and the steps that start a game, from the recorded keys and clicks."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median, median_low
from typing import get_args

from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.footage import Control
from screenbot.calibrate.frame_log import Clip, FrameLog
from screenbot.spec.errors import BadInputError
from screenbot.spec.inputs import KEYS, MOUSE, InputEvent, Pixel, key_name
from screenbot.spec.steps import Button, Phase

Timeline = Sequence[Phase | None]

ARROWS = ("left", "right", "up", "down")
WASD = ("a", "d", "w", "s")

_AFTER_RELEASE_SECONDS = 0.15
_LONGEST_WAIT = 1.5
_EAGER_SECONDS = 0.5
_MOST_PRESSES = 6
_FLICKER_SECONDS = 3
_AIMED_SHARE = 0.1
_MOST_STEPS, _MOST_WAIT_SECONDS = 50, 60
_STEP = re.compile(
    r"(?:press )?(?P<press>[\w-]+)|click (?P<x>\d{1,5}) (?P<y>\d{1,5})"
    r"|wait (?P<wait>\d{1,5}(?:\.\d+)?)|until (?P<until>\w+(?: or \w+)*)",
    re.ASCII,
)


@dataclass(frozen=True)
class Controls:
    countdown: float = 0
    """The seconds after the start for which input does nothing."""
    keys: list[str] = field(default_factory=list)
    moves: bool = False
    """Moving the pointer has an effect."""
    clicks: bool = False
    click_at: Pixel | None = None
    """Where to click, if a click does the same everywhere."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each other key that has an effect is no control."""
    late_keys: list[str] = field(default_factory=list)
    """The keys that had an effect only later in a game, when it may have been over."""
    are_named: bool = False
    """A person has named the keys, or has played with them."""

    @property
    def pointer(self) -> bool:
        return self.moves or (self.clicks and not self.click_at)

    @property
    def buttons(self) -> list[Control]:
        """The keys, and the click if it has a fixed place."""
        return [*self.keys, *filter(None, [self.click_at])]

    def include(self, control: Control) -> bool:
        """Return whether play presses this key, or may click at this point."""
        if isinstance(control, str):
            return control in self.keys
        return control == self.click_at or (self.clicks and not self.click_at)

    @property
    def exist(self) -> bool:
        return bool(self.keys or self.moves or self.clicks)


def was_idle(frame_log: FrameLog, time: float) -> bool:
    """Return whether nothing was held between the previous frame and `time`."""
    since = frame_log.times[max(0, frame_log.shown_at(time) - 1)] - _AFTER_RELEASE_SECONDS
    held = 0
    for event in itertools.takewhile(lambda event: event.time <= time, frame_log.events):
        if event.time > since:
            return False
        held = max(0, held + (1 if event.kind == "down" else -1))
    return not held


def recorded_actions(clip: Clip, timeline: Timeline) -> dict[str, Button]:
    """Return the buttons that were pressed during play, each named after its key."""
    pressed = [
        event.target for event in _presses(clip) if timeline[clip.frame_log.shown_at(event.time)] == "playing"
    ]
    keys = Counter(button for button in pressed if isinstance(button, str))
    actions: dict[str, Button] = {key: key for key in KEYS if key in keys}
    # One click may only have been to give the game the focus.
    if len(clicks := [button for button in pressed if not isinstance(button, str)]) > 1:
        middle = median_low(x for x, _ in clicks), median_low(y for _, y in clicks)
        is_aimed = median(math.dist(click, middle) for click in clicks) > _AIMED_SHARE * max(clip.size)
        actions |= {MOUSE: MOUSE} if is_aimed else {"click": middle}
    return actions


def add_actions(draft: Draft, actions: Mapping[str, Button]) -> None:
    if not actions and not draft.get("pointer"):
        raise BadInputError("The bot has no control. Add the keys that the game uses, or the pointer.")
    in_steps = {step.get("press") for steps in draft.get("steps", {}).values() for step in steps}
    for name, button in actions.items():
        saved = draft.get(f"buttons.{name}")
        if name in in_steps and (tuple(saved) if isinstance(saved, list) else saved) != button:
            raise BadInputError(f"The name {name} is taken by a key of the steps. Choose another.")
        if not isinstance(button, str):
            _check_click(draft, name, button)
        draft.put(f"buttons.{name}", button)
    # A button that is no longer used is taken out, as a calibration may press only those that it lists.
    in_seats = {name for seat in draft.get("seats", {}).values() for name in seat.get("buttons", {})}
    for name in set(draft.get("actions", [])) - actions.keys():
        draft.own.get("training", {}).get("network", {}).get("leanings", {}).pop(name, None)
        if name not in in_steps | in_seats:
            draft.own.get("buttons", {}).pop(name, None)
    draft.put("actions", list(actions))


def _check_click(draft: Draft, name: str, point: tuple[int, int]) -> None:
    width, height = draft.get("size")
    if not (0 <= point[0] < width and 0 <= point[1] < height):
        raise BadInputError(f"{name}: {point[0]} {point[1]} is outside the game, which is {width}x{height}.")


def recorded_steps(clip: Clip, timeline: Timeline, phases: Sequence[Phase], since: int = 0) -> str:
    """Return, as text, the first steps that led from one of `phases` to play or to the start screen."""
    frame_log, in_play = clip.frame_log, list(recorded_actions(clip, timeline).values())
    for phase, run in itertools.groupby(range(len(timeline)), timeline.__getitem__):
        shown = list(run)
        later = [
            i for i in frame_log.segment_of(shown[0]) if i > shown[-1] and timeline[i] not in (None, phase)
        ]
        if phase not in phases or not later or shown[-1] < since:
            continue
        soon = [timeline[i] for i in frame_log.near(later[0], 0, _FLICKER_SECONDS)]
        reached = "ready" if phase != "ready" and "ready" in soon else timeline[later[0]]
        if reached not in ("ready", "playing"):
            continue
        began, left, ended = (
            frame_log.times[shown[0]],
            frame_log.times[shown[-1] + 1],
            frame_log.times[later[0]],
        )
        presses = [event for event in _presses(clip) if began <= event.time <= ended]
        if phase != "ready":
            # A player is still pressing keys when a game ends, so only the last press on that screen counts.
            presses = presses[max(0, sum(event.time < left for event in presses) - 1) :]
        # A player may press the game's keys before a frame shows that play has begun.
        while len(presses) > 1 and presses[-1].target in in_play and presses[-1].time > left - _EAGER_SECONDS:
            presses.pop()
        if presses or phase == "ready":
            return ", ".join([*_written(presses[-_MOST_PRESSES:], began, phase), f"until {reached}"])
    return ""


def clicks_left_out(clip: Clip, timeline: Timeline, phases: Sequence[Phase]) -> list[tuple[int, int]]:
    """Return the places in the frames that were clicked outside the game during one of `phases`."""
    return [
        target
        for time, kind, target in clip.frame_log.events
        if kind == "down"
        and not isinstance(target, str)
        and not clip.holds(clip.to_game(target))
        and timeline[clip.frame_log.shown_at(time)] in phases
    ]


def _presses(clip: Clip) -> list[InputEvent]:
    """Return the presses, with clicks in the game's pixels. Clicks outside the game are dropped."""
    presses = []
    for event in clip.frame_log.events:
        button = event.target if isinstance(event.target, str) else clip.to_game(event.target)
        if event.kind == "down" and (isinstance(button, str) or clip.holds(button)):
            presses.append(event._replace(target=button))
    return presses


def _written(presses: Sequence[InputEvent], began: float, phase: Phase | None) -> list[str]:
    steps, last = [], began
    for number, (time, _, button) in enumerate(presses):
        # An ending often ignores keys for a moment, and a menu takes time to open.
        if (number or phase != "ready") and (seconds := round(min(time - last, _LONGEST_WAIT), 1)) >= 0.2:
            steps.append(f"wait {seconds:g}")
        steps.append(f"press {button}" if isinstance(button, str) else f"click {button[0]} {button[1]}")
        last = time
    return steps


def add_steps(draft: Draft, name: str, text: str) -> None:
    label = name.title()
    steps = [_step(draft, label, " ".join(part.split())) for part in text.split(",") if part.strip()]
    if len(steps) > _MOST_STEPS:
        raise BadInputError(f"{label} takes up to {_MOST_STEPS} steps.")
    if steps or draft.get(f"steps.{name}"):
        draft.put(f"steps.{name}", steps)


def _step(draft: Draft, label: str, text: str) -> Table:
    # A new region can leave a click to its left or above it.
    if click := re.fullmatch(r"click (-?\d{1,5}) (-?\d{1,5})", text.lower()):
        _check_click(draft, label, (int(click[1]), int(click[2])))
    if not (step := _STEP.fullmatch(text.lower())):
        raise BadInputError(
            f"{label}: {text!r} is no step. Write press KEY, click X Y, wait SECONDS or until PHASE."
        )
    if step["x"]:
        return {"click": (int(step["x"]), int(step["y"]))}
    if step["wait"]:
        if not 0 < float(step["wait"]) <= _MOST_WAIT_SECONDS:
            raise BadInputError(f"{label}: a wait is above 0 and at most {_MOST_WAIT_SECONDS} seconds.")
        return {"wait": float(step["wait"])}
    if step["until"]:
        phases, known = step["until"].split(" or "), get_args(Phase)
        if unknown := [phase for phase in phases if phase not in known]:
            raise BadInputError(f"{label}: there is no phase {unknown[0]!r}. Use {', '.join(known)}.")
        return {"until": phases if len(phases) > 1 else phases[0]}
    buttons, pressed = draft.get("buttons", {}), text.split()[-1]
    if pressed not in buttons:
        pressed = next((name for name in buttons if name.lower() == pressed.lower()), pressed)
    if pressed not in buttons:
        try:
            key = key_name(pressed)
        except ValueError:
            raise BadInputError(f"{label}: there is no key or button {pressed!r}.") from None
        names = (key + "_" * count for count in itertools.count())
        free = next(name for name in names if name not in buttons)
        pressed = next((button for button, bound in buttons.items() if bound == key), free)
        draft.put(f"buttons.{pressed}", key)
    return {"press": pressed}


def steps_as_text(steps: Sequence[Table]) -> str:
    def written(kind: str, value: object) -> str:
        parts = value if isinstance(value, list) else [value]
        return f"{kind} {(' or ' if kind == 'until' else ' ').join(map(str, parts))}"

    return ", ".join(written(*item) for step in steps for item in step.items())
