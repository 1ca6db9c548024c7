"""Fitting a scene model to a game: its palette, its background and its player.

Two stepped episodes with one seed differ only by their keys. So the cells that differ just after one of them
presses a key show what that key moves.
"""

import math
import random
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.policies.q_policy import button_directions
from screenbot.spec.base import derive_seed
from screenbot.spec.calibration import Calibration
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Policy
from screenbot.spec.q_policy import Array, PlayerSpec, SceneSpec
from screenbot.vision.scene import Floats, Kinds, SceneReader, code_colours, colour_codes, cut, kind_table

Box = tuple[int, int, int, int]
Pair = tuple[Pixels, Pixels]
"""One moment of one game, without a key and with it."""

_CELLS = 24_000
_LARGEST_STEP = 4
_MOST_CELLS = 60_000
_KINDS = 12
_LEAST_COLOUR_DISTANCE = 40
_LEAST_GAIN = 0.004
_EDGE_WEIGHT = 0.1
_CHANGE = 30
_WATCHED_SECONDS = 50
_EPISODE_SECONDS = 15
_MOST_EPISODES = 10
_KEPT_EVERY = 4
_BRANCH_SECONDS = (0.4, 1.2, 2, 3, 4.5, 6, 8, 10, 13)
_ENOUGH_MOMENTS = 5
_PRESS_SECONDS = 0.25
_MOST_PROBED_BUTTONS = 4
_LARGEST_PLAYER_SHARE = 0.3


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


def fit_scene(runner: EpisodeRunner, seed: int) -> SceneSpec:
    """Play a few short episodes, and return the scene model that they show."""
    calibration = runner.game.calibration
    pixels = math.prod(calibration.size)
    step = max(
        min(math.ceil(math.sqrt(pixels / _CELLS)), _LARGEST_STEP), math.ceil(math.sqrt(pixels / _MOST_CELLS))
    )
    area = Area(0, 0, *calibration.size, step, step, colour=True)
    pictures = list(_random_play(runner, area, seed))
    pairs = [] if runner.launch.realtime else list(_key_effects(runner, area, seed))
    return scene_from(pictures, pairs, calibration.size, step, _score_cells(calibration, area))


def scene_from(
    pictures: Sequence[Pixels], pairs: Sequence[Pair], size: tuple[int, int], step: int, ignored: Box | None
) -> SceneSpec:
    counted = np.ones(pictures[0].shape[:2], np.bool_)
    if ignored:
        cut(counted, ignored)[:] = False
    usual = np.median(pictures[:: 1 + len(pictures) // 60], axis=0).astype(np.uint8)
    changes = [_differs(picture, usual) & counted for picture in pictures]
    effects = [(pair, cells) for pair in pairs if (cells := _differs(*pair) & counted).any()]
    palette = _palette(
        _histogram((picture, counted) for picture in pictures),
        _histogram(zip(pictures, changes, strict=True)),
        _histogram((each, cells & _differs(each, usual)) for pair, cells in effects for each in pair),
    )
    kinds = kind_table(palette)[np.array([colour_codes(picture) for picture in pictures])]
    background = np.argmax([(kinds == kind).sum(axis=0) for kind in range(len(palette))], axis=0).astype(
        np.uint8
    )
    ever_changing = np.sum(changes, axis=0) > 1
    scene = SceneSpec(
        size=size,
        step=step,
        palette=palette,
        background=Array.of(background, "uint8"),
        ignored=ignored,
        active=_bounds(ever_changing if ever_changing.any() else counted | True),
        player=_player(effects, kind_table(palette), background, kinds),
    )
    return scene if _finds_player(scene, effects) else scene.model_copy(update={"player": None})


def _finds_player(scene: SceneSpec, effects: Sequence[tuple[Pair, NDArray[np.bool_]]]) -> bool:
    """Check that the player is mostly found where a key changed something, and not in a lookalike."""
    if not scene.player:
        return False
    reader, hits = SceneReader(scene), 0
    for (_, picture), cells in effects:
        reader.reset()
        found = reader.read(picture)
        distances = np.abs(np.argwhere(cells)[:, ::-1] - found.origin)
        hits += found.has_player and bool((distances <= scene.player.size).all(axis=1).any())
    return hits >= 0.6 * len(effects)


def _steps(calibration: Calibration, seconds: float) -> int:
    return max(1, round(seconds / calibration.timing.decide_seconds))


def _random_actions(calibration: Calibration, seed: int, count: int) -> list[Action]:
    """Hold random buttons for random times. There are no random clicks, as those often end a game."""
    generator, actions = random.Random(seed), list[Action]()
    while len(actions) < count:
        held = [] if calibration.pointer else generator.sample(calibration.actions, 1)
        actions += [Action(frozenset(held))] * _steps(calibration, generator.uniform(0.05, 0.7))
        actions += [NO_ACTION] * _steps(calibration, generator.uniform(0.05, 0.3))
    return actions[:count]


def _play(runner: EpisodeRunner, area: Area, actions: Sequence[Action], seed: int) -> list[Pixels]:
    policy = _ScriptedPolicy(area, actions)
    runner.play_policy(
        policy, seed, Limits((len(actions) + 3) * runner.game.calibration.timing.decide_seconds)
    )
    if runner.loss:
        raise runner.loss
    return policy.pictures


def _random_play(runner: EpisodeRunner, area: Area, seed: int) -> Iterator[Pixels]:
    calibration, steps = runner.game.calibration, 0
    for number in range(_MOST_EPISODES):
        own_seed = derive_seed(seed, "scene", number)
        actions = _random_actions(calibration, own_seed, _steps(calibration, _EPISODE_SECONDS))
        pictures = _play(runner, area, actions, own_seed)
        yield from pictures[::_KEPT_EVERY]
        if (steps := steps + len(pictures)) >= _steps(calibration, _WATCHED_SECONDS):
            return


def _key_effects(runner: EpisodeRunner, area: Area, seed: int) -> Iterator[Pair]:
    calibration = runner.game.calibration
    # Where there are direction keys, the others are left out: a shot is not the player.
    buttons = list(button_directions(calibration) or (() if calibration.pointer else calibration.actions))
    press = _steps(calibration, _PRESS_SECONDS)
    moments = 0
    # The later branches are for games in which keys do nothing at first, as during a countdown.
    for seconds in _BRANCH_SECONDS if buttons else ():
        own_seed = derive_seed(seed, "player", str(seconds))
        before = [*_random_actions(calibration, own_seed, _steps(calibration, seconds)), NO_ACTION]
        last = len(before) + press
        if len(alone := _play(runner, area, before + [NO_ACTION] * press, own_seed)) <= last:
            continue
        held = (before + [Action(frozenset([button]))] * press for button in buttons[:_MOST_PROBED_BUTTONS])
        branches = (_play(runner, area, actions, own_seed) for actions in held)
        pairs = [(alone[last], each[last]) for each in branches if len(each) > last]
        yield from pairs
        if (moments := moments + any(_differs(*pair).any() for pair in pairs)) == _ENOUGH_MOMENTS:
            return


def _score_cells(calibration: Calibration, area: Area) -> Box | None:
    """Return the cells of the score's box, unless that is so large that play must pass through it."""
    sensor = calibration.sensors.get((calibration.score or "").partition(".")[0])
    if not (box := getattr(sensor, "area", None)) or box[2] * box[3] > 0.05 * math.prod(calibration.size):
        return None
    cells = np.zeros((area.rows, area.columns), np.bool_)
    left, top, right, bottom = (
        -(-side // area.step_x) for side in (*box[:2], box[0] + box[2], box[1] + box[3])
    )
    cells[top:bottom, left:right] = True
    return _bounds(cells) if cells.any() else None


def _differs(one: Pixels, other: Pixels) -> NDArray[np.bool_]:
    return np.asarray(cv2.absdiff(one, other).max(axis=2) > _CHANGE)


def _bounds(cells: NDArray[np.bool_]) -> Box:
    left, top, width, height = cv2.boundingRect(cells.astype(np.uint8))
    return left, top, width, height


def _histogram(parts: Iterable[tuple[Pixels, NDArray[np.bool_]]]) -> Floats:
    """Return each colour code's share of the chosen cells."""
    counts = np.zeros(1 << 16, np.float32)
    for picture, cells in parts:
        codes = colour_codes(picture)
        # A cell unlike its neighbours is mostly the blend of two colours at an edge.
        flat = (codes == np.roll(codes, 1, axis=0)) | (codes == np.roll(codes, 1, axis=1))
        counts += np.bincount(codes[cells], np.where(flat[cells], 1, _EDGE_WEIGHT), len(counts))
    return np.asarray(counts / max(counts.sum(), 1))


def _palette(*histograms: Floats) -> tuple[tuple[int, int, int], ...]:
    """Choose colours one at a time, each the one that most reduces the error of the others.

    The shares are flattened by a root, so that a small ball gets a colour beside a large textured background.
    """
    total = np.sum(histograms, axis=0)
    codes = np.argsort(-total, kind="stable")[: min(600, np.count_nonzero(total))]
    colours, weights = code_colours()[codes], total[codes] ** 0.7
    distances = np.linalg.norm(colours[:, None] - colours, axis=2)
    # Beyond this distance a colour is simply another one, however far.
    errors = np.minimum(distances, 2.5 * _LEAST_COLOUR_DISTANCE)
    chosen, remaining = [0], errors[0]
    while len(chosen) < _KINDS:
        gains = (
            np.maximum(remaining - errors, 0)
            @ weights
            * (distances[chosen].min(axis=0) >= _LEAST_COLOUR_DISTANCE)
        )
        if gains.max() <= _LEAST_GAIN * errors.max() * weights.sum():
            break
        chosen.append(int(gains.argmax()))
        remaining = np.minimum(remaining, errors[chosen[-1]])
    return tuple((int(red), int(green), int(blue)) for red, green, blue in colours[chosen])


def _player(
    effects: Sequence[tuple[Pair, NDArray[np.bool_]]], table: Kinds, background: Kinds, in_play: Kinds
) -> PlayerSpec | None:
    """Describe what the keys move, if that is one compact object."""
    count, (rows, columns) = int(table.max()) + 1, background.shape
    parts = [(pair, part) for pair, cells in effects if (part := _compact_part(cells)) is not None]
    compact = [(table[colour_codes(picture)], part) for pair, part in parts for picture in pair]
    if not parts or len(parts) < len(effects) / 2:
        return None
    # A kind indicates the player by the share of its foreground that a key moves.
    own = np.mean(
        [np.bincount(kinds[cells & (kinds != background)], minlength=count) for kinds, cells in compact],
        axis=0,
    )
    anywhere = np.bincount(in_play[in_play != background], minlength=count) / len(in_play)
    weights = own / (np.maximum(anywhere, own) + 1)
    if not weights.any():
        return None
    weights = np.square(weights / weights.max())
    weights[weights < 0.15] = 0
    shapes = [shape for kinds, cells in compact if (shape := _touched_shape(weights[kinds] > 0, cells))]
    if not shapes:
        return None
    lefts, tops, widths, heights = np.transpose(shapes)
    width, height = int(np.median(widths)), int(np.median(heights))
    if width > _LARGEST_PLAYER_SHARE * columns or height > _LARGEST_PLAYER_SHARE * rows:
        return None
    left, across = _lane(lefts + widths / 2, width, columns)
    top, down = _lane(tops + heights / 2, height, rows)
    if across < columns and down < rows:  # It only turns or jumps in these episodes, and may yet go anywhere.
        left, top, across, down = 0, 0, columns, rows
    return PlayerSpec(
        weights=tuple(weights.round(3).tolist()), size=(width, height), area=(left, top, across, down)
    )


def _compact_part(cells: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """Return the largest cluster of the cells, unless they are scattered or cover much of the game."""
    labels = cv2.connectedComponents(cv2.dilate(cells.astype(np.uint8), np.ones((9, 9), np.uint8)))[1]
    part: NDArray[np.bool_] = cells & (labels == np.bincount(labels[cells]).argmax())
    is_small = max(_bounds(part)[2:]) < 1.5 * _LARGEST_PLAYER_SHARE * max(cells.shape)
    return part if is_small and part.sum() > 0.4 * cells.sum() else None


def _touched_shape(mask: NDArray[np.bool_], cells: NDArray[np.bool_]) -> Box | None:
    """Return the bounds of the connected shape in `mask` that holds most of `cells`."""
    joined = cv2.dilate(mask.astype(np.uint8), np.ones((2, 2), np.uint8))
    labels = cv2.connectedComponents(joined)[1] * mask
    overlaps = np.bincount(labels[cells], minlength=2)[1:]
    return _bounds(labels == overlaps.argmax() + 1) if overlaps.any() else None


def _lane(places: NDArray[np.float64], size: int, extent: int) -> tuple[int, int]:
    """Return the start and the length of the range along one axis in which the player stays."""
    low, high = np.percentile(places, (15, 85))
    if high - low > 1:
        return 0, extent
    start = max(0, round(low - size))
    return start, min(extent, round(high + size) + 1) - start
