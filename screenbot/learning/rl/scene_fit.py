"""Fitting a scene model to a game: its palette, its background and its player.

Two stepped episodes with one seed differ only by their keys. So the cells that differ just after one of them
presses a key show what that key moves. Live games do not repeat, so there the keys must predict its motion.
"""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np

from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.env.study import score_cells
from screenbot.learning.rl.motion_fit import fit_motion
from screenbot.learning.rl.scene_kinds import (
    ColourUse,
    choose_palette,
    histogram,
    small_things,
)
from screenbot.learning.rl.scene_player import Box, KeyEffect, bounds, check_player, differs, fit_player
from screenbot.learning.rl.steered_object import steering_effects
from screenbot.policies.q_rule import button_directions
from screenbot.spec.arrays import Array
from screenbot.spec.base import derive_seed
from screenbot.spec.calibration import Calibration
from screenbot.spec.features import OBJECT_FEATURES, SCENE_FEATURES
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Policy
from screenbot.spec.scene import MotionSpec, SceneSpec
from screenbot.vision.palette import label_colours
from screenbot.vision.scene import SceneReader, cut

_CELLS = 24_000
_LARGEST_STEP = 4
_MOST_CELLS = 60_000
_WATCHED_SECONDS = 75
_EPISODE_SECONDS = 15
_MOST_EPISODES = 20
_DYING_SECONDS = 2
_LONGEST_PRESS_SECONDS = 0.9
_LEAST_PRESENCE = 0.08
_KEPT_EVERY = 4
_BRANCH_SECONDS = (0.4, 1.2, 2, 3, 4.5, 6, 8, 10, 13)
_ENOUGH_MOMENTS = 5
_PRESS_SECONDS = 0.25
_MOST_PROBED_BUTTONS = 4


class _ScriptedPolicy(Policy):
    """Takes the given actions in order, and keeps every picture."""

    def __init__(self, area: Area, actions: Sequence[Action]) -> None:
        self.needs, self._actions = Needs(images={"game": area}), actions
        self.pictures: list[Pixels] = []

    def reset(self, seed: int) -> None:
        self.pictures = []

    def act(self, observation: Observation) -> Action:
        self.pictures.append(observation.images["game"].copy())
        return self._actions[min(len(self.pictures), len(self._actions)) - 1]


def fit_scene(runner: EpisodeRunner, seed: int) -> tuple[SceneSpec, MotionSpec | None]:
    """Play a few short episodes, and return the scene model and the player's motion that they show."""
    calibration = runner.game.calibration
    pixels = math.prod(calibration.size)
    step = max(
        min(math.ceil(math.sqrt(pixels / _CELLS)), _LARGEST_STEP), math.ceil(math.sqrt(pixels / _MOST_CELLS))
    )
    area = Area(0, 0, *calibration.size, step, step, colour=True, exact=True)
    episodes = list(_random_play(runner, area, seed))
    pictures = [picture for episode in episodes for picture, _ in episode[::_KEPT_EVERY]]
    ignored = score_cells(calibration, area)
    if not runner.launch.realtime:
        effects = list(_key_effects(runner, area, seed))
    elif buttons := _moving_buttons(calibration):
        held = [[(picture, action.buttons) for picture, action in episode] for episode in episodes]
        objects = scene_from(pictures, [], calibration.size, step, ignored)
        effects = steering_effects(held, objects, buttons, _steps(calibration, _PRESS_SECONDS))
    else:
        effects = []
    scene = scene_from(pictures, effects, calibration.size, step, ignored)
    if not scene.player:
        return scene, None
    reader, steps = SceneReader(scene), []
    for episode in episodes:
        reader.reset()
        steps.append([(reader.read(picture), action.buttons) for picture, action in episode])
    return scene, fit_motion(
        steps, _moving_buttons(calibration, scene), scene, _steps(calibration, _DYING_SECONDS)
    )


def scene_from(
    pictures: Sequence[Pixels],
    effects: Sequence[KeyEffect],
    size: tuple[int, int],
    step: int,
    ignored: Box | None,
) -> SceneSpec:
    counted = np.ones(pictures[0].shape[:2], np.bool_)
    if ignored:
        cut(counted, ignored)[:] = False
    usual = np.median(pictures[:: 1 + len(pictures) // 60], axis=0).astype(np.uint8)
    changes = [differs(picture, usual) & counted for picture in pictures]
    effects = [each._replace(cells=cells) for each in effects if (cells := each.cells & counted).any()]
    palette = choose_palette(
        histogram((picture, counted) for picture in pictures),
        histogram(zip(pictures, changes, strict=True)),
        histogram(zip(pictures, map(small_things, changes), strict=True)),
        histogram((one, each.cells & differs(one, usual)) for each in effects for one in each.last),
    )
    colours = np.array([label_colours(picture, palette) for picture in pictures])
    ever_changing = np.sum(changes, axis=0) > 1
    use = ColourUse(colours, palette, ever_changing)
    kinds, player = use.kinds(), fit_player(effects, palette, use.usual, colours)
    moved = np.any([counted & False, *(each.cells for each in effects)], axis=0)
    scene = SceneSpec(
        object_features=tuple(OBJECT_FEATURES),
        features=tuple(SCENE_FEATURES),
        size=size,
        step=step,
        palette=palette,
        kinds=kinds,
        background=Array.of(use.background(kinds, player.weights if player else (), moved), "uint16"),
        ignored=ignored,
        active=bounds(ever_changing if ever_changing.any() else counted | True),
        player=player,
    )
    scene = scene.model_copy(update={"player": check_player(scene, effects)})
    reader = SceneReader(scene)
    seen = np.mean([reader.read(picture).objects.has_kind.any(axis=0) for picture in pictures], axis=0)
    return scene.model_copy(update={"object_kinds": tuple(np.flatnonzero(seen >= _LEAST_PRESENCE).tolist())})


def _moving_buttons(calibration: Calibration, scene: SceneSpec | None = None) -> list[str]:
    """Where two keys steer, the others are left out: a shot is not the player."""
    if len(steering := list(button_directions(calibration, scene))) >= 2:
        return steering
    return [] if calibration.pointer else list(calibration.actions)


def _steps(calibration: Calibration, seconds: float) -> int:
    return max(1, round(seconds / calibration.timing.decide_seconds))


def _random_actions(calibration: Calibration, seed: int, count: int) -> list[Action]:
    """Hold random buttons for random times. There are no random clicks, as those often end a game."""
    generator, actions = random.Random(seed), list[Action]()
    while len(actions) < count:
        held = [] if calibration.pointer else generator.sample(calibration.actions, 1)
        actions += [Action(frozenset(held))] * _steps(
            calibration, _LONGEST_PRESS_SECONDS * generator.random() ** 2
        )
        actions += [NO_ACTION] * _steps(calibration, _LONGEST_PRESS_SECONDS * generator.random() ** 1.5)
    return actions[:count]


def _play(runner: EpisodeRunner, area: Area, actions: Sequence[Action], seed: int) -> list[Pixels]:
    policy = _ScriptedPolicy(area, actions)
    runner.play_policy(
        policy, seed, Limits((len(actions) + 3) * runner.game.calibration.timing.decide_seconds)
    )
    if runner.loss:
        raise runner.loss
    return policy.pictures


def _random_play(runner: EpisodeRunner, area: Area, seed: int) -> Iterator[list[tuple[Pixels, Action]]]:
    calibration, steps = runner.game.calibration, 0
    for number in range(_MOST_EPISODES):
        own_seed = derive_seed(seed, "scene", number)
        actions = _random_actions(calibration, own_seed, _steps(calibration, _EPISODE_SECONDS))
        pictures = _play(runner, area, actions, own_seed)
        yield list(zip(pictures, actions, strict=False))
        if (steps := steps + len(pictures)) >= _steps(calibration, _WATCHED_SECONDS):
            return


def _key_effects(runner: EpisodeRunner, area: Area, seed: int) -> Iterator[KeyEffect]:
    calibration = runner.game.calibration
    buttons = _moving_buttons(calibration)
    press = _steps(calibration, _PRESS_SECONDS)
    moments = 0
    # The later branches are for games in which keys do nothing at first, as during a countdown.
    for seconds in _BRANCH_SECONDS if buttons else ():
        own_seed = derive_seed(seed, "player", str(seconds))
        before = [*_random_actions(calibration, own_seed, _steps(calibration, seconds)), NO_ACTION]
        last = len(before) + press
        if len(alone := _play(runner, area, before + [NO_ACTION] * press, own_seed)) <= last:
            continue
        effects = []
        for button in buttons[:_MOST_PROBED_BUTTONS]:
            pressed = _play(runner, area, before + [Action(frozenset([button]))] * press, own_seed)[
                : last + 1
            ]
            if len(pressed) > last and (cells := differs(alone[last], pressed[last])).any():
                first = next(pair for pair in zip(alone, pressed, strict=False) if differs(*pair).any())
                effects.append(KeyEffect(button, pressed, first, (alone[last], pressed[last]), cells))
        yield from effects
        if (moments := moments + bool(effects)) == _ENOUGH_MOMENTS:
            return
