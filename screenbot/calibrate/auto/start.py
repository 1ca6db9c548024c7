"""Finds the keys and clicks that take a newly loaded page into play."""

import itertools
import string
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from screenbot.calibrate.auto import boxes, words
from screenbot.calibrate.auto.explorer import Control, Explorer, Script, idle, tap, ticks
from screenbot.calibrate.auto.layout import Layout
from screenbot.calibrate.auto.words import Recogniser, Text
from screenbot.calibrate.frame_log import Rectangle, cut
from screenbot.calibrate.patches import edges
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import InputState, Pixel
from screenbot.vision.images import best_match
from screenbot.vision.masks import grown

ARROWS = ("left", "right", "up", "down")
WASD = ("a", "d", "w", "s")
SEED = 1
STEP_SECONDS = 1.0
"""The time that is left between one step of a start and the next."""

_LOOKS = (0, 4, 9, 14, 19, 25)
_AFTER_FADING = 3
_STEERING_LOOKS = (3, 7, 12, 17, 23, 29, 35, 41, 47, 59)
_MOST_STEPS = 3
_MOST_CLICKS = 6
_SHOWN, _GONE = 0.7, 0.5
_LEAST_CLEARED_PIXELS = 200


@dataclass(frozen=True)
class Screen:
    """What the page shows when it is left alone for a few seconds."""

    pictures: list[Pixels]
    picture: Pixels
    """The one with the most detail, in which a blinking text is on."""
    texts: list[Text]
    layout: Layout


@dataclass(frozen=True)
class Start:
    screens: list[Screen]
    """The screen before each step, or the page's first screen if there are no steps."""
    wait: float = 0
    """The seconds from the load to the first step."""
    steps: list[Control] = field(default_factory=list)

    @property
    def script(self) -> Script:
        """The input from the load to the end of the last step."""
        pauses = [self.wait, *[STEP_SECONDS] * len(self.steps)]
        parts = (idle(pause) + tap(step) for pause, step in zip(pauses, self.steps, strict=False))
        return tuple(itertools.chain(*parts)) or idle(self.wait)

    @property
    def texts(self) -> list[Text]:
        return [text for screen in self.screens for text in screen.texts]


def steering_delay(explorer: Explorer, before: Script) -> float | None:
    """Return the seconds after `before` for which direction keys do nothing, or None if they never act."""
    for group in (ARROWS, WASD):
        # Holds of unequal length do not cancel each other.
        cycle = [(InputState.holding(key),) * (2 + place % 2 * 2) for place, key in enumerate(group)]
        script = tuple(itertools.chain(*cycle)) * (_STEERING_LOOKS[-1] // 2)
        if (first := explorer.first_effect(SEED, before, script, _STEERING_LOOKS)) is not None:
            return _STEERING_LOOKS[first - 1] / ticks(1) if first else 0
    return None


def find_start(explorer: Explorer, recogniser: Recogniser, wait: float, *, thorough: bool) -> Start:
    """Find the steps that start the game `wait` seconds after its load. With `thorough`, try every key."""
    screen = _look_at(explorer, recogniser, idle(wait))
    first = explorer.trial(SEED, (), (), (1,))[0]
    if any(text.says(words.ENDING) and not _shows(text, screen, [first]) for text in screen.texts):
        return Start([screen])  # The game began by itself, and has been lost already.
    start = Start([screen], wait)
    steers = steering_delay(explorer, idle(wait)) is not None
    before = idle(wait)
    while len(start.steps) < _MOST_STEPS:
        step, steers = _next_step(explorer, before, screen, steers, thorough and not start.steps)
        if step is None:
            break
        start = Start([*start.screens, screen] if start.steps else [screen], wait, [*start.steps, step])
        if steers:
            break
        before = start.script + idle(STEP_SECONDS)
        screen = _look_at(explorer, recogniser, before)
        # A game with one button is under way by now, and what it shows is no further menu.
        if not any(text.says(words.STARTING) for text in screen.texts):
            break
    return start if start.steps or thorough else Start([screen])


def _look_at(explorer: Explorer, recogniser: Recogniser, before: Script) -> Screen:
    pictures = explorer.trial(SEED, before, (), _LOOKS)
    detail = [np.count_nonzero(edges(each)) for each in pictures[:3]]
    picture = next(each for each, count in zip(pictures, detail, strict=False) if count >= 0.97 * max(detail))
    explorer.begin(SEED, before)
    return Screen(pictures, picture, recogniser.find(picture), explorer.layout())


def _next_step(
    explorer: Explorer, before: Script, screen: Screen, steers: bool, thorough: bool
) -> tuple[Control | None, bool]:
    """Return the input that leaves this screen, and whether direction keys act after it."""
    lasting = [t for t in screen.texts if t.is_wordy and _shows(t, screen, screen.pictures[_AFTER_FADING:])]
    fallback = None
    for control in _candidates(explorer, before, screen, steers, thorough):
        after = explorer.trial(SEED, before, tap(control), _LOOKS)
        if explorer.first_difference(screen.pictures, after) is None:
            continue
        later = after[_AFTER_FADING:]
        # A one-button game may be lost and back at its start by the later looks.
        clears = any(_is_gone(t, screen, later) or _is_gone(t, screen, after[1:3]) for t in lasting)
        if steers and not clears:
            continue
        if steering_delay(explorer, before + tap(control)) is not None:
            return control, True
        if fallback is None and not steers and (clears or _clears_picture(screen, later)):
            fallback = control
            if isinstance(control, str) or _is_named_start(screen, control):
                break
    return fallback, False


def _candidates(
    explorer: Explorer, before: Script, screen: Screen, steers: bool, thorough: bool
) -> list[Control]:
    texts, layout = screen.texts, screen.layout
    unwanted = [text.box for text in texts if text.says(words.LEAVING)]
    named = [text.box for text in texts if text.says(words.STARTING)]
    surface = layout.surface or explorer.window
    middle = boxes.centre(surface)
    others = [] if steers else [text.box for text in texts if text.is_wordy]
    buttons = sorted(layout.buttons, key=lambda box: np.hypot(*np.subtract(boxes.centre(box), middle)))
    # Of several lines that speak of playing, the shortest is the likeliest to be a button.
    places = [*sorted(named, key=lambda box: box[2] / box[3]), surface, *buttons, *others]
    clicks: list[Pixel] = []
    for place in places:
        point = boxes.centre(place)
        is_unwanted = place != surface and any(boxes.area(boxes.common(place, box)) for box in unwanted)
        is_new = all(abs(point[0] - x) + abs(point[1] - y) > 12 for x, y in clicks)
        if is_new and layout.may_click(point) and not is_unwanted:
            clicks.append(point)
    keys = [*words.keys_named_for(words.STARTING, texts), "space", "enter"]
    rest = [*words.named_keys(texts), *(ARROWS if steers else ())]
    unusual = ["1", *string.ascii_lowercase]
    if thorough and explorer.any_has_effect(SEED, before, unusual):
        rest += unusual
    return list(dict.fromkeys([*keys, *clicks[: _MOST_CLICKS // (2 if steers else 1)], *rest]))


def _is_named_start(screen: Screen, point: Pixel) -> bool:
    return any(text.says(words.STARTING) and boxes.holds(text.box, point) for text in screen.texts)


def _likeness(box: Rectangle, model: Pixels, picture: Pixels) -> float:
    """Return how well a box of one grey picture matches the same box of another."""
    template, part = cut(model, box), cut(picture, box)
    return best_match(part, template, False).likeness if template.std() and part.std() else 0


def _shows(text: Text, screen: Screen, pictures: Sequence[Pixels]) -> bool:
    return any(_likeness(text.words_box(), screen.picture, each) > _SHOWN for each in pictures)


def _is_gone(text: Text, screen: Screen, pictures: Sequence[Pixels]) -> bool:
    # A centred line moves when a number in it grows, so it is looked for on either side too.
    box = text.words_box()
    template, wider = cut(screen.picture, box), boxes.padded(box, box[3], 0, boxes.whole(screen.picture))
    parts = (cut(each, wider) for each in pictures)
    return all(not part.std() or best_match(part, template, False).likeness < _GONE for part in parts)


def _clears_picture(screen: Screen, later: Sequence[Pixels]) -> bool:
    lasting = np.logical_and.reduce([edges(each) for each in screen.pictures])
    remaining = grown(np.logical_or.reduce([edges(each) for each in later]), 1)
    return int(np.count_nonzero(lasting & ~remaining)) >= _LEAST_CLEARED_PIXELS
