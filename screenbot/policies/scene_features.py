"""A scene as a network's inputs: its objects, a grid and rays, all seen from the player."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.errors import BadInputError
from screenbot.spec.features import GRID_SIDE, OBJECT_FEATURES, SCENE_FEATURES, Feature
from screenbot.spec.protocols import Needs, Observation
from screenbot.spec.scene import OBJECT_SLOTS, SceneSpec
from screenbot.vision.palette import Floats
from screenbot.vision.scene import Scene, SceneReader, ranks

# Distances are shares of the picture's longer side, speeds are in cells a step, and times in steps.
_NEAR, _MIDDLE, _FAR = 0.05, 0.15, 0.35
_TYPICAL_SPEED = 4
_TYPICAL_TIME = 12
_LONGEST_TIME = 40
_LEAST_MOVE = 0.7

Parts = dict[str, NDArray[np.generic]]
"""Features by their names."""


class Symmetry(NamedTuple):
    """A reflection or a rotation of the picture."""

    flip_x: bool = False
    flip_y: bool = False
    transpose: bool = False
    """It applies after the flips."""

    def apply(self, x: int, y: int) -> tuple[int, int]:
        x, y = -x if self.flip_x else x, -y if self.flip_y else y
        return (y, x) if self.transpose else (x, y)


SYMMETRIES = tuple(itertools.starmap(Symmetry, itertools.product((False, True), repeat=3)))


class SceneEncoder:
    def __init__(self, spec: SceneSpec, size: tuple[int, int]) -> None:
        if spec.size != size:
            sizes = ("{}x{}".format(*each) for each in (spec.size, size))
            raise BadInputError(f"The genome learned a game of {next(sizes)}, and this is {next(sizes)}.")
        self.needs, self._spec, self._reader = Needs(images={"game": spec.area}), spec, SceneReader(spec)
        self._sides = np.array([spec.area.columns, spec.area.rows], np.float32)
        self._extent = float(self._sides.max())
        self._kind_count = spec.kind_count
        if spec.player:
            # The cells grow outwards, so that what is near is seen in detail and what is far is still seen.
            nearest = min(max(min(spec.player.size), 3), self._extent / 16) / 2
            outwards = np.geomspace(nearest, self._extent * _FAR, GRID_SIDE // 2)
            self._edges = [np.concatenate([-outwards[::-1], outwards])] * 2
        else:
            self._edges = [np.linspace(-side / 2, side / 2, GRID_SIDE + 1)[1:-1] for side in spec.active[2:]]
        self.reset()

    def reset(self) -> None:
        self._reader.reset()
        self.scene: Scene | None = None
        self.still_steps = 0
        """For how long the picture has not changed."""
        self._heading, self._drift = np.zeros((2, 2), np.float32)
        self._steps_at_rest = 0

    def features(self, observation: Observation) -> Floats:
        last = self.scene
        self.scene = scene = self._reader.read(observation.images["game"])
        self.still_steps = 0 if scene.changed.any() else self.still_steps + 1
        parts = self._surroundings(scene) | self._player(scene, last or scene)
        listed = [self._objects(scene), *(parts[name] for name in self._spec.features)]
        return np.concatenate([part.ravel() for part in listed], dtype=np.float32)

    def _objects(self, scene: Scene) -> Floats:
        """Describe the nearest object of each kind, and then the next nearest, as far as there is room."""
        rank, offsets = ranks(scene.objects.kinds), scene.objects.places - scene.origin
        chosen = np.argsort((1 + rank) * (_MIDDLE * self._extent + np.hypot(*offsets.T)))[:OBJECT_SLOTS]
        _, amounts, _, sizes, velocities, ages = (each[chosen] for each in scene.objects)
        offsets, relative = offsets[chosen], velocities - scene.velocity
        reach = (sizes + self._reader.player_size) / 2
        clearances, approach = abs(offsets) - reach, -relative * np.sign(offsets)
        times = np.minimum(np.maximum(clearances, 0) / np.maximum(approach, 1e-3), _LONGEST_TIME)
        # Where it will be along each axis when it draws level along the other.
        misses = offsets + relative * np.where(times < _LONGEST_TIME, times, 0)[:, ::-1]
        near, middle, far = (share * self._extent for share in (_NEAR, _MIDDLE, _FAR))
        features = np.zeros((OBJECT_SLOTS, self._spec.object_feature_count), np.float32)
        parts: Parts = {
            "near_offset": offsets / near,
            "middle_offset": offsets / middle,
            "far_offset": offsets / far,
            "miss": misses / middle,
            "relative_velocity": relative / _TYPICAL_SPEED,
            "velocity": velocities / _TYPICAL_SPEED,
            "slow_relative_velocity": relative,
            "size": sizes / middle,
            "clearance": clearances / near,
            "imminence": 2 * np.exp(-times / _TYPICAL_TIME),
            "edges": np.hstack([offsets - reach, offsets + reach]) / near,
            "age": ages / _TYPICAL_TIME,
            "is_nearest_of_kind": rank[chosen] == 0,
            "exists": np.ones(len(chosen)),
            "kind_shares": 2 * amounts / amounts.sum(axis=1, keepdims=True),
        }
        listed = [parts[name] for name in self._spec.object_features]
        features[: len(chosen)] = np.tanh(np.column_stack(listed).astype(np.float64))
        return features

    def _surroundings(self, scene: Scene) -> Parts:
        """Return how much of each kind each grid cell holds, and how near each kind is in four directions.

        The backdrop's channel stands for whatever has changed.
        """
        solid, count = scene.kinds > 0, self._kind_count
        cells, moved = np.flatnonzero(solid), np.flatnonzero(scene.changed & solid)
        kinds = np.concatenate([scene.kinds.take(cells), np.zeros(len(moved), np.uint8)])
        rows, columns = np.divmod(np.concatenate([cells, moved]).astype(np.int32), solid.shape[1])
        x, y = (np.arange(side) - at for side, at in zip(solid.shape[::-1], scene.origin, strict=True))
        across, down = np.searchsorted(self._edges[0], x), np.searchsorted(self._edges[1], y)
        places = (down * GRID_SIDE * count).take(rows) + (across * count).take(columns) + kinds
        amounts = np.bincount(places, minlength=GRID_SIDE**2 * count).reshape(-1, count)
        areas = np.outer(*(np.bincount(each, minlength=GRID_SIDE) for each in (down, across)))
        grid = np.log1p(amounts) / np.log1p(np.maximum(areas, 1)).reshape(-1, 1)

        distances, half = np.full((2, 2, count), np.inf), self._reader.player_size / 2
        for axis, (along, beside) in enumerate([((x, columns), (y, rows)), ((y, rows), (x, columns))]):
            in_line = np.flatnonzero((abs(beside[0]) <= max(0.8 * half[1 - axis], 1)).take(beside[1]))
            offsets = along[0].take(along[1].take(in_line))
            gaps = abs(offsets) - half[axis]
            gaps[gaps < 0.6] = np.inf  # This is the player itself.
            np.minimum.at(distances[:, axis], ((offsets > 0).view(np.uint8), kinds.take(in_line)), gaps)
        return {"grid": grid, "rays": 1 / (1 + distances / (_NEAR * self._extent))}

    def _player(self, scene: Scene, last: Scene) -> Parts:
        self._steps_at_rest += 1
        if (move := abs(scene.velocity).max()) >= _LEAST_MOVE:
            self._heading, self._steps_at_rest = scene.velocity / move, 0
        self._drift += (scene.velocity - self._drift) / 4
        to_border = np.array([scene.origin, self._sides - 1 - scene.origin])
        velocities = np.tanh(
            np.array([scene.velocity, last.velocity, 2 * self._drift]) / (1.5 * _TYPICAL_SPEED)
        )
        return {
            "place": np.clip(2 * (scene.origin - self._reader.middle) / self._extent, -1, 1),
            "velocity": velocities[0],
            "last_velocity": velocities[1],
            "drift": velocities[2],
            "heading": self._heading,
            "borders": 1 / (1 + to_border / (_NEAR * self._extent)),
            "has_player": np.array(float(scene.has_player)),
            "rest": np.array(np.tanh(self._steps_at_rest / 4)),
        }


def feature_places(spec: SceneSpec) -> Iterator[tuple[str, Feature, NDArray[np.intp]]]:
    """Yield each feature in turn with its name, and the numbers of its inputs in its own shape."""
    of_objects = [(name, OBJECT_FEATURES[name]) for name in spec.object_features] * OBJECT_SLOTS
    start = 0
    for name, feature in [*of_objects, *((name, SCENE_FEATURES[name]) for name in spec.features)]:
        shape = feature.shape(spec.kind_count)
        yield name, feature, start + np.arange(math.prod(shape)).reshape(shape)
        start += math.prod(shape)


def feature_symmetry(spec: SceneSpec, symmetry: Symmetry) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
    """Return `order` and `signs`, such that the transformed picture has `features[order] * signs`."""
    parts = [_transformed(feature, places, symmetry) for _, feature, places in feature_places(spec)]
    return np.concatenate([order.ravel() for order, _ in parts]), np.concatenate(
        [signs.ravel() for _, signs in parts]
    )


def _transformed(
    feature: Feature, places: NDArray[np.intp], symmetry: Symmetry
) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
    order, signs = places.copy(), np.ones(places.shape, np.int8)
    if feature.form == "number":
        return order, signs
    if feature.form == "grid":
        order = order[:: -1 if symmetry.flip_y else 1, :: -1 if symmetry.flip_x else 1]
        return order.swapaxes(0, 1) if symmetry.transpose else order, signs
    for axis in np.flatnonzero([symmetry.flip_x, symmetry.flip_y]):
        if feature.form in ("vector", "edges"):
            signs[..., axis, :] = -1
        if feature.form in ("edges", "sides"):
            order[:, axis] = places[::-1, axis]
    return (order[..., ::-1, :], signs[..., ::-1, :]) if symmetry.transpose else (order, signs)
