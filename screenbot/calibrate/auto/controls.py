"""Finds the keys, or the use of the mouse, that affect a game in play."""

import itertools
import random
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from screenbot.calibrate.auto import boxes, words
from screenbot.calibrate.auto.explorer import Explorer, Script, changed, idle, tap, ticks
from screenbot.calibrate.auto.layout import Layout
from screenbot.calibrate.auto.start import ARROWS, SEED, WASD, Start, steering_delay
from screenbot.calibrate.auto.words import Recogniser
from screenbot.calibrate.frame_log import Rectangle
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import MOUSE, NO_INPUT, InputState, Pixel

_USUAL_KEYS = ("space", "z", "x")
_SELDOM_PLAYED = ("p", "m", "r", "esc", "enter")
_SLOT_TICKS = 6
_SLOTS = (7, 3, 1)
_LEAST_COUNTDOWN_SECONDS = 1
_MOST_KEYS = 8


@dataclass(frozen=True)
class Controls:
    layout: Layout
    """The page's layout in play."""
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

    @property
    def pointer(self) -> bool:
        return self.moves or (self.clicks and not self.click_at)

    @property
    def exist(self) -> bool:
        return bool(self.keys or self.moves or self.clicks)


def surface_of(explorer: Explorer, layout: Layout) -> Rectangle:
    """Return the likeliest place of a game that has not been played yet."""
    return layout.surface or explorer.window


def find_controls(
    explorer: Explorer, recogniser: Recogniser, start: Start, hint: Sequence[str], *, thorough: bool
) -> Controls:
    """Test the keys and the mouse. A `hint` is taken whole, if any of it has an effect."""
    delay = steering_delay(explorer, start.script)
    countdown = delay if delay and delay >= _LEAST_COUNTDOWN_SECONDS else 0
    before = start.script + idle(countdown)
    explorer.begin(SEED, before)
    texts = [*start.texts, *recogniser.find(explorer.look())]
    layout = explorer.layout()
    test = _KeyTest(explorer, before)
    if hint:
        test.add([each for each in hint if each != MOUSE])
        # A key may act only in a situation that the test did not meet, so the hint is believed.
        test.keys = [each for each in hint if each != MOUSE] if test.keys else []
        test.left_out.clear()
    else:
        if delay is not None:
            test.add(ARROWS)
            if not test.keys:
                test.add(WASD)
            test.add_opposites(ARROWS if set(ARROWS) & set(test.keys) else WASD)
        unwanted = {*words.keys_named_for(words.NOT_PLAYING, texts), *_SELDOM_PLAYED}
        # The key that starts a game may start another, but space often fires as well.
        unwanted = (unwanted | {step for step in start.steps if isinstance(step, str)}) - {"space"}
        test.add(key for key in (*_USUAL_KEYS, *words.named_keys(texts)) if key not in unwanted)
        if not test.keys:
            test.add([step for step in start.steps if isinstance(step, str)] + ["enter"])
    mouse: tuple[bool, bool, Pixel | None] = (False, False, None)
    if MOUSE in hint or not (test.keys or hint):
        mouse = _test_mouse(explorer, before, layout)
    elif not hint and (delay is None or any(text.says(words.AIMING) for text in texts)):
        # Beside keys, clicks count only in a game that is aimed with the mouse.
        mouse = found if (found := _test_mouse(explorer, before, layout))[0] else mouse
    unusual = [key for key in string.ascii_lowercase + string.digits if key not in _SELDOM_PLAYED]
    if thorough and not (hint or test.keys or any(mouse)) and explorer.any_has_effect(SEED, before, unusual):
        test.add(unusual)
    return Controls(layout, countdown, test.keys[:_MOST_KEYS], *mouse, test.left_out)


class _KeyTest:
    """Tests keys one at a time. The known controls are played in between, since a key may do nothing at
    first, as one that leads into a wall does."""

    def __init__(self, explorer: Explorer, before: Script) -> None:
        self._explorer, self._before = explorer, before
        self._tested: set[str] = set()
        self.keys: list[str] = []
        self.left_out: dict[str, str] = {}

    def add(self, candidates: Iterable[str]) -> None:
        new = [key for key in dict.fromkeys(candidates) if key not in self._tested]
        self._tested.update(new)
        had_none = not self.keys
        self._round(new)
        if had_none and self.keys:
            self._round([key for key in new if key not in self.keys and key not in self.left_out], SEED + 1)

    def add_opposites(self, directions: Sequence[str]) -> None:
        """Test again each direction whose opposite acts, right after each other one.

        A player who already goes that way does not show its effect.
        """
        known = [key for key in directions if key in self.keys]
        for place, key in enumerate(directions):
            if key in known or directions[place ^ 1] not in known:
                continue
            for other, length in itertools.product(known, (4, 15)):
                lead = (InputState.holding(other),) * length
                script, looks = lead + (InputState.holding(key),) * 3, (length + 3,)
                if self._explorer.first_effect(SEED, self._before, script, looks, lead) is not None:
                    self.keys.append(key)
                    break

    def _round(self, candidates: Sequence[str], seed: int = SEED) -> None:
        if not candidates:
            return
        known = list(self.keys)
        slots = self._slots_in_play(seed, known)
        baseline = self._script(known, slots, None)
        outcomes: dict[str, list[Pixels]] = {}
        for key in candidates:
            script = self._script(known, slots, key)
            if self._explorer.first_effect(seed, self._before, script, _looks(slots), baseline) is None:
                continue
            outcome = self._run(seed, known, slots, key)
            if key not in ARROWS:
                outcomes |= {
                    each: self._run(seed, known, slots, each) for each in known if each not in outcomes
                }
            same = (
                k for k, each in outcomes.items() if self._explorer.first_difference(each, outcome) is None
            )
            if twin := next(same, None):
                # Space is the usual key for a game's one action.
                kept, dropped = (key, twin) if key == "space" else (twin, key)
                self.keys = [kept if each == dropped else each for each in self.keys]
                outcomes[kept] = outcomes.pop(twin)
                self.left_out[dropped] = f"it does the same as {kept}"
            elif key not in ARROWS and known and self._pauses(seed, known, key):
                self.left_out[key] = "it pauses"
            else:
                outcomes[key] = outcome
                self.keys.append(key)

    def _script(self, known: Sequence[str], slots: int, key: str | None) -> Script:
        # No key is held long enough to repeat, since a repeat would depend on the key before it.
        chance, held = random.Random(0), InputState.holding(key) if key else NO_INPUT
        usual = [InputState.holding(chance.choice(known)) if known else NO_INPUT for _ in range(slots)]
        return tuple(state for each in usual for state in (held, held, NO_INPUT, each, each, NO_INPUT))

    def _run(self, seed: int, known: Sequence[str], slots: int, key: str | None) -> list[Pixels]:
        return self._explorer.trial(seed, self._before, self._script(known, slots, key), _looks(slots))

    def _acts_after(self, seed: int, known: Sequence[str], script: Script) -> bool:
        probe = tuple(itertools.chain(*((InputState.holding(key),) * 3 for key in known)))
        looks = range(2, len(probe), 3)
        with_keys = self._explorer.trial(seed, self._before + script, probe, looks)
        without = self._explorer.trial(seed, self._before + script, (), looks)
        return self._explorer.first_difference(with_keys, without) is not None

    def _slots_in_play(self, seed: int, known: Sequence[str]) -> int:
        """Return a length of test within which the game is not lost, as a key might then restart it."""
        if not known:
            return _SLOTS[1]
        alive = (
            slots for slots in _SLOTS[:-1] if self._acts_after(seed, known, self._script(known, slots, None))
        )
        return next(alive, _SLOTS[-1])

    def _pauses(self, seed: int, known: Sequence[str], key: str) -> bool:
        return self._acts_after(seed, known, idle(1.2)) and not self._acts_after(
            seed, known, tap(key) + idle(1)
        )


def _looks(slots: int) -> list[int]:
    return sorted({2, *range(_SLOT_TICKS * slots - 4, 0, -2 * _SLOT_TICKS), _SLOT_TICKS * slots - 1})


def moving_places(one: Pixels, other: Pixels, layout: Layout) -> list[Pixel]:
    """Return the middle of each thing that differs between two pictures, and that may be clicked."""
    found = boxes.clusters(changed(one, other), (9, 9))
    return [point for box in found[:12] if min(box[2:]) > 5 and layout.may_click(point := boxes.centre(box))]


def grid(surface: Rectangle, layout: Layout, side: int) -> list[Pixel]:
    left, top, width, height = surface
    shares = [(place + 0.5) / side for place in range(side)]
    points = [(left + int(x * width), top + int(y * height)) for y in shares for x in shares]
    return [point for point in points if layout.may_click(point)]


def _test_mouse(explorer: Explorer, before: Script, layout: Layout) -> tuple[bool, bool, Pixel | None]:
    """Return whether moving and clicking have an effect, and a place to click if any will do."""
    looks = range(1, ticks(5), 4)
    baseline = explorer.trial(SEED, before, (), looks)
    spread = grid(surface_of(explorer, layout), layout, 5)
    if not spread:
        return False, False, None
    random.Random(SEED).shuffle(spread)
    # Each look is followed by two clicks: on something that has just moved, and on the next of a grid.
    points = [spread[0]]
    for index, pair in enumerate(itertools.pairwise([baseline[-1], *baseline])):
        moving, fixed = moving_places(*pair, layout) or spread, spread[(index + 1) % len(spread)]
        points += [moving[index % len(moving)], fixed]

    def run(places: Iterable[Pixel], *, down: bool) -> list[Pixels]:
        states = ((InputState(pointer=each, mouse_down=down), InputState(pointer=each)) for each in places)
        return explorer.trial(SEED, before, tuple(itertools.chain(*states)), looks)

    moved, clicked = run(points, down=False), run(points, down=True)
    moves = explorer.first_difference(baseline, moved) is not None
    if explorer.first_difference(moved, clicked) is None:
        return moves, False, None
    middle = boxes.centre(surface_of(explorer, layout))
    if moves or not layout.may_click(middle):
        return moves, True, None
    is_same = explorer.first_difference(clicked, run([middle] * len(points), down=True)) is None
    return False, True, middle if is_same else None
