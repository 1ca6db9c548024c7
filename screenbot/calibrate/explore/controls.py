"""Finds the keys, and the use of the mouse, that affect a game in play."""

import functools
import itertools
import math
import random
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from screenbot.calibrate import boxes, words
from screenbot.calibrate.controls import ARROWS, WASD, Controls
from screenbot.calibrate.explore.explorer import Explorer, Reach, Script, idle, in_turn, tap, ticks
from screenbot.calibrate.explore.layout import Layout
from screenbot.calibrate.footage import Control
from screenbot.calibrate.frame_log import Rectangle
from screenbot.calibrate.patches import changed
from screenbot.calibrate.words import Text
from screenbot.spec.geometry import holds
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import MOUSE, NO_INPUT, InputState, Pixel
from screenbot.vision.images import grey

LETTERS = (*string.ascii_lowercase, *string.digits)
UNUSED_KEY = "8"
"""A game that takes this key takes any."""

_OPPOSITES = {key: group[place ^ 1] for group in (ARROWS, WASD) for place, key in enumerate(group)}
_SAME_AS = "it does the same as {}"
_SELDOM_PLAYED = ("p", "r", "m")
_STEERING_LOOKS = (3, 7, 12, 17, 23, 29, 35, 41, 47, 53, 59, 69)
_EARLY_LOOKS = (1, 3, 7, 11, 15)
_LEAST_COUNTDOWN_SECONDS = 1
_LEAST_PAUSE_SECONDS = 1.5
_SEEDS = 3
_UNDISTURBED_SHARE = 0.3
_ABANDONED_SHARE = 0.25
_MOST_KEYS = 8
_AIMED_CLICKS = 5
_FOCUS_RING = 8
# In each slot of a test, the key under test is pressed and then one that is known to act.
_SLOT_TICKS, _SLOTS = 10, 10
_WALK_TICKS = 200


def keys_that_act(any_acts: Callable[[Sequence[str]], bool], keys: Sequence[str]) -> Iterator[str]:
    """Yield each key that acts, by halving the groups that do. Few do, so this takes few trials."""
    if keys and any_acts(keys):
        if len(keys) == 1:
            yield keys[0]
        else:
            yield from keys_that_act(any_acts, keys[: len(keys) // 2])
            yield from keys_that_act(any_acts, keys[len(keys) // 2 :])


def find_controls(
    explorer: Explorer,
    seed: int,
    started: Script,
    wait: float,
    starters: Sequence[Control],
    texts: Sequence[Text],
    hint: Sequence[str] = (),
) -> Controls:
    """Test the keys and the mouse, `wait` seconds after a start. A `hint` that acts is taken whole."""
    hinted = [each for each in hint if each != MOUSE]
    steering, delay = _steering(
        explorer, explorer.after(seed, started + idle(wait)), hinted, is_late=wait > 0
    )
    countdown = round(wait + delay, 1) if wait + delay >= _LEAST_COUNTDOWN_SECONDS else 0
    # A short-lived effect may first be seen late. If the game has been lost by then, it had no countdown.
    if countdown and _is_lost_within(explorer, seed, started, countdown):
        countdown = 0
    before = started + idle(countdown)
    test = _KeyTest(explorer, seed, before)
    explorer.ignore_noise(test.reach, (), _EARLY_LOOKS)
    layout = explorer.layout()
    if hint:
        test.keys = hinted if steering else []
    else:
        test.add_each(steering)
        # The key that starts a game may start another, but Space often fires as well.
        unwanted = {*words.keys_named_for(words.NOT_PLAYING, texts), *starters} - {"space"}
        clicked = [each for each in starters[-1:] if not isinstance(each, str)]
        for button in (box for box in layout.starters for point in clicked if holds(box, point)):
            test.leave_out_keys_that_press(button)
        test.add_each(["space"])
        unwanted |= {*_SELDOM_PLAYED} - {*words.named_keys(texts)}
        if steering == ARROWS:
            # W may turn a piece where Up does nothing, but S alone is more likely for the sound.
            unwanted |= {*WASD} if "up" in test.keys else {*WASD} - {"w"}
        test.add_from([key for key in LETTERS if key not in unwanted and key not in steering])
        if not test.keys:
            test.add_each([*(each for each in starters if isinstance(each, str)), "enter"])
        test.add_in_other_states([*(key for key in steering if key not in starters), "space"])
        test.prefer_space()
    mouse = _Mouse()
    is_stray = not hint and len(test.keys) == 1 and test.keys[0] in LETTERS
    if MOUSE in hint or not hint:
        # Beside keys, clicks count only in a game that is aimed with the mouse.
        mouse = _test_mouse(
            explorer, test.reach, layout, needs_moves=bool(test.keys) and not (hint or is_stray)
        )
    if is_stray and mouse.clicks:
        test.left_out[test.keys.pop()] = "a lone letter beside the mouse is a shortcut"
    return Controls(countdown, test.keys[:_MOST_KEYS], *mouse, test.left_out, test.late_keys, bool(hint))


def _is_lost_within(explorer: Explorer, seed: int, started: Script, seconds: float) -> bool:
    """Return whether the page ends, or some of a few games have frozen while others move on."""
    if explorer.ends_page(explorer.after(seed, started), idle(seconds)):
        return True

    def moves_on(own_seed: int) -> bool:
        reach = explorer.after(own_seed, started + idle(seconds))
        return explorer.differ(*explorer.glances(reach, (), (0, ticks(0.5))))

    return len({moves_on(seed + each) for each in range(_SEEDS)}) > 1


def _steering(
    explorer: Explorer, reach: Reach, hinted: Sequence[str], *, is_late: bool
) -> tuple[Sequence[str], float]:
    """Return the group of direction keys that acts, and for how many seconds the controls do not at first."""

    def delay(controls: Sequence[Control], looks: Sequence[int], *, must_steer: bool = False) -> float | None:
        # What any key would do, such as restart a game that was soon lost, is no steering.
        baseline = in_turn([UNUSED_KEY] * len(controls), looks[-1]) if must_steer else ()
        if (tick := explorer.first_effect(reach, in_turn(controls, looks[-1]), looks, baseline)) is None:
            return None
        place = looks.index(tick)
        # An effect may be slow to show, which is no countdown unless one is known to be under way.
        return looks[place - 1] / ticks(1) if place > (0 if is_late else 2) else 0

    for looks in (_STEERING_LOOKS[:3], _STEERING_LOOKS):
        for group in [hinted] if hinted else (ARROWS, WASD):
            tried = group[:-1] if group == WASD else group  # S alone may well be for the sound.
            if (seconds := delay(tried, looks, must_steer=not hinted)) is not None:
                return group, seconds
    layout = explorer.layout()
    middle = boxes.centre(layout.surface or explorer.window)
    buttons: list[Control] = ["space", middle] if layout.may_play_at(middle) else ["space"]
    return (), delay(buttons, _STEERING_LOOKS) or 0


class _KeyTest:
    def __init__(self, explorer: Explorer, seed: int, before: Script) -> None:
        self._explorer, self._seed, self._before = explorer, seed, before
        self.reach = explorer.after(seed, before)
        self.keys: list[str] = []
        self.left_out: dict[str, str] = {}
        self.late_keys: list[str] = []
        # Where any key wakes a game or flaps its bird, only what a key does beyond that counts.
        self._idle_keys: tuple[str, ...] = ()
        self._takes_any_key = self._any_acts([UNUSED_KEY])
        self._idle_keys = (UNUSED_KEY,) * self._takes_any_key

    def add_each(self, keys: Iterable[str]) -> None:
        self._add([key for key in keys if key not in (*self.keys, *self.left_out) and self._any_acts([key])])

    def leave_out_keys_that_press(self, button: Rectangle) -> None:
        """A page's button keeps the focus after a click, and Space or Enter then presses it again."""
        explorer, controls = self._explorer, ("space", boxes.centre(button))
        own, clicked = (explorer.glances(self.reach, tap(each), _EARLY_LOOKS[1:]) for each in controls)
        changes = (boxes.bounds(each) for each in map(explorer.effect, own, clicked) if each.any())
        # The button itself looks different after a key than after a click.
        outlined = boxes.padded(button, _FOCUS_RING, _FOCUS_RING, explorer.window)
        corners = (corner for x, y, width, height in changes for corner in ((x, y), (x + width, y + height)))
        is_same = all(holds(outlined, (explorer.thinning * x, explorer.thinning * y)) for x, y in corners)
        if is_same and self._any_acts(["space"]):
            self.left_out |= dict.fromkeys(("space", "enter"), "it presses the start button again")

    def add_from(self, keys: Sequence[str]) -> None:
        """Add those of many keys that act. Two games are tried, as a square piece shows no turn."""
        candidates = [key for key in keys if key != UNUSED_KEY]
        for seed in (self._seed, self._seed + 1):
            any_acts = functools.partial(self._any_acts, reach=self._explorer.after(seed, self._before))
            if found := list(itertools.islice(keys_that_act(any_acts, candidates), _MOST_KEYS)):
                self._add(found)
                break
        if self._takes_any_key and not self.keys and "space" not in self.left_out:
            self.keys.append("space")

    def add_in_other_states(self, keys: Sequence[str]) -> None:
        """Test keys again among the known ones, as one that leads into a wall does nothing at first."""
        for seed in (self._seed, self._seed + 1) if {*self.keys} - {"space"} else (self._seed,):
            reach = self._explorer.after(seed, self._before)
            for key in [each for each in keys if each not in (*self.keys, *self.left_out)]:
                known = [each for each in self.keys if each != "space"]
                if effect_among(self._explorer, reach, key, known, seed):
                    self._add([key])
                    self.late_keys.append(key)

    def prefer_space(self) -> None:
        """Take Space for a game's only key if it does the same, as that is the one which people press."""
        if len(self.keys) == 1 and "space" in self.left_out and self._is_twin("space", self.keys[0]):
            del self.left_out["space"]
            self.left_out[self.keys.pop()] = _SAME_AS.format("space")
            self.keys.append("space")

    def _any_acts(self, keys: Sequence[str], reach: Reach | None = None) -> bool:
        reach, baseline = reach or self.reach, _presses(self._idle_keys)
        return self._explorer.first_effect(reach, _presses(keys), _EARLY_LOOKS, baseline) is not None

    def _is_twin(self, key: str, other: str) -> bool:
        """Several games are compared, as a square piece looks the same whichever way it is turned."""

        def is_same_in(reach: Reach) -> bool:
            own, others = (
                self._explorer.glances(reach, _presses([each]), _EARLY_LOOKS) for each in (key, other)
            )
            return not any(map(self._explorer.differ, own, others))

        return all(
            is_same_in(self._explorer.after(self._seed + each, self._before)) for each in range(_SEEDS)
        )

    def _add(self, keys: Sequence[str]) -> None:
        everything = [*self.keys, *keys]
        for key in keys:
            is_steering = _OPPOSITES.get(key) in everything
            twins = (each for each in self.keys if self._any_acts([each]) and self._is_twin(key, each))
            if not is_steering and (twin := next(twins, None)):
                self.left_out[key] = _SAME_AS.format(twin)
            elif not is_steering and self._stops_play(key, [each for each in everything if each != key]):
                self.left_out[key] = "it pauses the game, or leaves it"
            elif key in LETTERS and not is_steering and self._abandons(key):
                self.left_out[key] = "it gives the game up for a new one"
            elif not is_steering and self._is_switch(key):
                self.left_out[key] = "it switches something on and off"
            else:
                self.keys.append(key)

    def _stops_play(self, key: str, others: Sequence[str]) -> bool:
        """Return whether each other control is dead after a key, though it is not without it."""

        # A pause may be ended by another key, so those that acted alone are tried one by one.
        def any_acts_after(first: Script) -> bool:
            reach = self._explorer.following(self.reach, first + idle(0.2))
            presses = ((InputState.holding(each),) * 2 for each in others[:4])
            return any(
                self._explorer.first_effect(reach, each, _EARLY_LOOKS[:3]) is not None for each in presses
            )

        # A turn may lead into a corridor or an enemy, where the other keys do nothing.
        if key in _OPPOSITES and (self._goes_on_after(key) or not self._can_be_undone(key)):
            return False
        # A game that waits for its first move cannot be paused until then.
        moves: list[Script] = [(), *(tap(each) for each in others[1:2])]
        # A pause lasts, unlike the moment for which a dropped piece or a dash takes no other key.
        return bool(others) and any(
            not any_acts_after(each + tap(key))
            and any_acts_after(each + idle(0.2))
            and not any_acts_after(each + tap(key) + idle(_LEAST_PAUSE_SECONDS))
            for each in moves
        )

    def _abandons(self, key: str) -> bool:
        """Return whether a key brings up a dialog, reloads, or puts a game under way back as it began."""
        explorer, played = self._explorer, in_turn(self.keys, ticks(1.5))

        def soon_after(first: Script, last: Script) -> Pixels:
            return grey(explorer.watch(explorer.following(self.reach, first), last, (ticks(0.2),))[0])

        opening, usual = soon_after((), ()), soon_after(played, ())
        if explorer.page_ended:
            return False
        own = soon_after(played, tap(key))
        distance, usual_distance = (changed(opening, each).sum() for each in (own, usual))
        return explorer.page_ended or bool(distance < _ABANDONED_SHARE * usual_distance)

    def _goes_on_after(self, key: str) -> bool:
        """Return whether much of what moves by itself moves just the same after a key."""
        explorer, looks = self._explorer, _EARLY_LOOKS[-2:]
        usual, own = (explorer.glances(self.reach, script, looks) for script in ((), tap(key)))
        moving = explorer.effect(*usual)
        same = moving & ~explorer.effect(usual[0], own[0]) & ~explorer.effect(usual[1], own[1])
        return bool(same.sum() > _UNDISTURBED_SHARE * moving.sum())

    def _can_be_undone(self, direction: str) -> bool:
        """Return whether a direction key leads to something that can be left, as a menu can and no loss."""
        reach = self._explorer.following(self.reach, tap(direction) + idle(_LEAST_PAUSE_SECONDS))
        ways_back = (tap(each) for each in (_OPPOSITES[direction], direction))
        return any(
            self._explorer.first_effect(reach, each, _EARLY_LOOKS[:3]) is not None for each in ways_back
        )

    def _is_switch(self, key: str) -> bool:
        """Return whether a key changes the picture at a fixed place, and a second press undoes it."""
        explorer, looks = self._explorer, _EARLY_LOOKS[2:]
        if (
            len(key) > 1
            or not self._any_acts([key])  # A player who blinks may be seen to move only later.
            or explorer.first_effect(self.reach, tap(key) * 2, looks, _presses(self._idle_keys)) is not None
        ):
            return False
        runs = (explorer.glances(self.reach, script, looks) for script in (tap(key), ()))
        changes = [boxes.bounds(explorer.effect(*pair)) for pair in zip(*runs, strict=True)]
        return len({box[:2] for box in changes}) == 1


def _presses(keys: Sequence[str]) -> Script:
    """Return three presses of some of these keys each.

    Opposite keys cancel if they go down together, so neighbours in the list get different presses.
    """
    if not keys:
        return ()
    patterns = [each for each in itertools.product((True, False), repeat=3) if any(each)]
    first, second, third = (
        InputState.holding(*itertools.compress(keys, itertools.cycle(is_down)))
        for is_down in zip(*patterns, strict=True)
    )
    return first, first, *idle(0.2), second, *idle(0.3), third, third


def effect_among(explorer: Explorer, reach: Reach, key: str, known: Sequence[str], seed: int) -> Reach | None:
    """Press a key between known ones. If it has an effect, return how the game stood then without it."""
    # Late in a test the game may be over, and Space would then start another.
    slots = 3 if key == "space" else _SLOTS
    trials = [(_slots, range(5, slots * _SLOT_TICKS, _SLOT_TICKS))]
    if key in _OPPOSITES and len(_OPPOSITES.keys() & known) > 2:
        trials.append((_walk, range(5, _WALK_TICKS, 2 * _SLOT_TICKS)))
    for script, looks in trials:
        baseline = script(known, None, seed)
        if (tick := explorer.first_effect(reach, script(known, key, seed), looks, baseline)) is not None:
            return explorer.following(reach, baseline[:tick])
    return None


def _walk(known: Sequence[str], key: str | None, seed: int) -> Script:
    """Return many presses, and between them the key's, as a maze may have no turn that way near its start."""
    chance, script = random.Random(seed), list[InputState]()
    while len(script) < _WALK_TICKS:
        script += tap(chance.choice(known)) * chance.randint(1, 4)
        script += tap(key) if key else idle(0.2)
    return tuple(script)


def _slots(known: Sequence[str], key: str | None, seed: int) -> Script:
    # No key is held long enough to repeat, since a repeat would depend on the key before it.
    chance, held = random.Random(seed), InputState.holding(key) if key else NO_INPUT
    usual = (InputState.holding(chance.choice(known)) if known else NO_INPUT for _ in range(_SLOTS))
    return tuple(state for each in usual for state in (held, held, *idle(0.4), each, each, *idle(0.2)))


def moving_places(explorer: Explorer, one: Pixels, other: Pixels, layout: Layout) -> list[Pixel]:
    """Return the middle of each thing that differs between two glances, and that may be clicked."""
    found = [box for box in boxes.clusters(explorer.effect(one, other), (5, 5))[:12] if min(box[2:]) > 2]
    points = ((explorer.thinning * x, explorer.thinning * y) for x, y in map(boxes.centre, found))
    return [point for point in points if layout.may_play_at(point)]


def grid(surface: Rectangle, layout: Layout, side: int) -> list[Pixel]:
    left, top, width, height = surface
    shares = [(place + 0.5) / side for place in range(side)]
    points = [(left + int(x * width), top + int(y * height)) for y in shares for x in shares]
    return [point for point in points if layout.may_play_at(point)]


class _Mouse(NamedTuple):
    moves: bool = False
    clicks: bool = False
    click_at: Pixel | None = None


def _test_mouse(explorer: Explorer, reach: Reach, layout: Layout, *, needs_moves: bool) -> _Mouse:
    surface = layout.surface or explorer.window
    if not (spread := grid(surface, layout, 5)):
        return _Mouse()
    random.Random(0).shuffle(spread)
    looks = range(1, ticks(2 if needs_moves else 5), 4)
    baseline = explorer.glances(reach, (), looks)
    # Each look is followed by two clicks: on something that has just moved, and on the next of a grid.
    points = [spread[0]]
    for index, pair in enumerate(itertools.pairwise([baseline[-1], *baseline])):
        moving = moving_places(explorer, *pair, layout) or spread
        points += [moving[index % len(moving)], spread[(index + 1) % len(spread)]]

    def script(places: Iterable[Pixel], *, down: bool) -> Script:
        states = ((InputState(pointer=each, mouse_down=down), InputState(pointer=each)) for each in places)
        return tuple(itertools.chain(*states))

    moved, clicked = script(points, down=False), script(points, down=True)
    # Any move may have some effect on a page, so two ways of moving are compared.
    moves = explorer.first_effect(reach, script(points[::-1], down=False), looks, moved) is not None
    if needs_moves and not moves:
        return _Mouse()
    if explorer.first_effect(reach, clicked, looks, moved) is None:
        return _Mouse(moves)
    middle = boxes.centre(surface)
    if moves or not layout.may_play_at(middle):
        return _Mouse(moves, True)
    # A game may be over before the last look, and its buttons would then make a difference.
    in_middle = script([middle] * len(points), down=True)
    aside = script([max(spread, key=lambda point: math.dist(point, middle))] * len(points), down=True)
    is_same = all(
        explorer.first_effect(reach, in_middle, looks[:3], each) is None for each in (clicked, aside)
    )
    acts_there = is_same and explorer.first_effect(reach, in_middle, looks[:3]) is not None
    is_aimed = not acts_there or _hits_moving_things(explorer, reach, layout, looks, baseline)
    return _Mouse(False, True, None if is_aimed else middle)


def _hits_moving_things(
    explorer: Explorer, reach: Reach, layout: Layout, looks: Sequence[int], idle_glances: Sequence[Pixels]
) -> bool:
    """Return whether one click on a moving thing does more than one far from it.

    Many clicks cannot tell, as a gun may be empty after the first few.
    """
    spread = grid(layout.surface or explorer.window, layout, 5)
    aims = (
        (look, place)
        for look, pair in zip(looks[1:], itertools.pairwise(idle_glances), strict=True)
        for place in moving_places(explorer, *pair, layout)[:2]
    )
    for look, place in itertools.islice(aims, _AIMED_CLICKS):
        far = max(spread, key=lambda point: math.dist(point, place))
        on_it, beside_it = ((NO_INPUT,) * look + tap(point) for point in (place, far))
        if explorer.first_effect(reach, on_it, [look + ticks(0.4)], beside_it) is not None:
            return True
    return False
