"""The actions among which a Q policy chooses, their symmetries, and the simple rules to try first."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from screenbot.policies.q_rule import button_directions
from screenbot.policies.scene_features import SYMMETRIES, Symmetry
from screenbot.spec.calibration import Calibration
from screenbot.spec.q_policy import MAX_ACTIONS, Choice, QPolicySpec, Rule
from screenbot.spec.scene import SceneSpec

_TAP_PERIODS = (2, 7)
_SWEEP_STEPS = 12
_LEADS = (0, 4)
_DODGE_LEADS = (2, 3, 5)
_MOST_RUNNER_BUTTONS = 3
_MOST_RULES = 60
_LARGE_SHARE = 0.12
_PLACES = ((5, 50), (95, 50), (38, 50), (62, 50), (50, 50), (50, 10), (50, 90))


def list_choices(calibration: Calibration, scene: SceneSpec | None) -> tuple[Choice, ...]:
    """Combine each direction with each other button, and add choices that point at kinds and at places.

    The first choice holds nothing.
    """
    directions = list(button_directions(calibration, scene))
    clicks = [calibration.click] if calibration.click else []
    others = [name for name in calibration.actions if name not in directions + clicks]
    held: list[tuple[str, ...]] = [(), *((name,) for name in directions + others)]
    held += itertools.product(directions, others) if directions else itertools.combinations(others, 2)
    pointed = []
    if calibration.pointer and scene:
        pointed += [Choice(buttons=tuple(clicks), aim=kind) for kind in scene.object_kinds]
    # Where there are keys to steer with, the pointer aims.
    if calibration.pointer and scene and not directions:
        for buttons in dict.fromkeys([(), tuple(clicks)]):
            pointed += [Choice(buttons=buttons, place=place) for place in _PLACES]
    return (*(Choice(buttons=each) for each in held[: MAX_ACTIONS - len(pointed)]), *pointed)


def list_rules(calibration: Calibration, policy: QPolicySpec) -> list[Rule]:
    """List held and tapped choices, sweeps, steering toward each kind, dodges and plans."""
    scene, choices = policy.scene, policy.choices
    directions = button_directions(calibration, scene)
    numbers = {frozenset(choice.buttons): n for n, choice in enumerate(choices) if not choice.points}

    def number(*buttons: str) -> int:
        return numbers.get(frozenset(buttons), 0)

    others = [name for name in calibration.actions if name not in directions and number(name)]
    extra = others[:1]
    rules = [Rule(cycle=(n,)) for n in range(len(choices))]
    if scene and scene.player and directions:
        followed = itertools.product(_LEADS, scene.object_kinds)
        rules += [Rule(cycle=(number(*extra), 0), follow=kind, lead=lead) for lead, kind in followed]
    # Specks may be shots, or they may be stars and gravel.
    large = math.ceil(_LARGE_SHARE * math.prod(scene.player.size)) if scene and scene.player else 0
    if large and len(calibration.actions) <= _MOST_RUNNER_BUTTONS and (-1, 0) not in directions.values():
        dodges = itertools.product(calibration.actions, _DODGE_LEADS)
        rules += [Rule(dodge=name, lead=lead, least_cells=large) for name, lead in dodges]
    if scene and scene.player and policy.motion:
        moving = {name for buttons in policy.motion.choices for name in buttons}
        cycle = (number(*[name for name in others if name not in moving][:1]), 0)
        every = tuple(range(scene.kind_count))
        for border, least in itertools.product((False, True), (0, large)):
            rules.append(Rule(cycle=cycle, avoid=every, avoid_border=border, least_cells=least))
        for kind in scene.object_kinds if len(directions) > 1 else ():
            rules.append(Rule(cycle=cycle, avoid=every, avoid_border=len(directions) > 2, follow=kind))
    for name in others:
        rules += [Rule(cycle=(number(name), *[0] * (period - 1))) for period in _TAP_PERIODS]
        rules += [Rule(cycle=(number(way, name), number(way))) for way in directions]
    for first, second in itertools.combinations(directions, 2):
        rules.append(Rule(cycle=(number(first, *extra), number(second))))
        if directions[first] == tuple(-each for each in directions[second]):
            there, back = (
                (number(way, *extra), number(way)) * (_SWEEP_STEPS // 2) for way in (first, second)
            )
            rules.append(Rule(cycle=there + back))
    for first_number, left in enumerate(choices):
        if left.place == _PLACES[0]:
            ends = first_number, choices.index(Choice(buttons=left.buttons, place=_PLACES[1]))
            rules.append(Rule(cycle=tuple(each for each in ends for _ in range(2 * _SWEEP_STEPS))))
    if len(directions) > 2:
        clockwise = sorted(directions, key=lambda name: np.arctan2(*directions[name]))
        rules.append(Rule(cycle=tuple(number(way) for way in clockwise)))
    return list(dict.fromkeys(rules))[:_MOST_RULES]


def choice_symmetries(
    calibration: Calibration, scene: SceneSpec, choices: Sequence[Choice]
) -> dict[Symmetry, NDArray[np.intp]]:
    """Return the symmetries that the direction keys allow, each with what every choice becomes."""
    directions = button_directions(calibration, scene)
    names = {direction: name for name, direction in directions.items()}
    numbers = {(frozenset(c.buttons), c.aim, c.place): n for n, c in enumerate(choices)}
    steers_across = (1, 0) in names or any(choice.place for choice in choices)
    found = {}
    for symmetry in SYMMETRIES:
        # A flip along an axis with no keys would turn gravity or scrolling round.
        if (symmetry.flip_x and not steers_across) or (symmetry.flip_y and (0, 1) not in names):
            continue
        turned = {name: names.get(symmetry.apply(*direction), "") for name, direction in directions.items()}
        becomes = []
        for choice in choices:
            buttons, place = frozenset(turned.get(name, name) for name in choice.buttons), choice.place
            if place and symmetry.flip_x:
                place = 100 - place[0], place[1]
            becomes.append(numbers.get((buttons, choice.aim, place)))
        if None not in becomes and (directions or not symmetry.transpose):
            found[symmetry] = np.array(becomes)
    return found
