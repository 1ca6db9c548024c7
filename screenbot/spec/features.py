"""The features from which a Q network's inputs are made. A genome lists those that it uses, by name."""

import math
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

GRID_SIDE = 9

Form = Literal["number", "vector", "lengths", "edges", "sides", "grid"]
"""A `vector` and `lengths` have an x and a y. `edges` and `sides` have those for the low side and then the
high one. A reflection changes the sign of a vector and of edges, and exchanges the two sides."""

_SHAPES: dict[Form, tuple[int, ...]] = {
    "number": (),
    "vector": (2,),
    "lengths": (2,),
    "edges": (2, 2),
    "sides": (2, 2),
    "grid": (GRID_SIDE, GRID_SIDE),
}


class Feature(NamedTuple):
    form: Form
    is_per_kind: bool = False

    def shape(self, kind_count: int) -> tuple[int, ...]:
        return *_SHAPES[self.form], kind_count if self.is_per_kind else 1


OBJECT_FEATURES = {
    "near_offset": Feature("vector"),
    "middle_offset": Feature("vector"),
    "far_offset": Feature("vector"),
    "miss": Feature("vector"),
    "relative_velocity": Feature("vector"),
    "velocity": Feature("vector"),
    "slow_relative_velocity": Feature("vector"),
    "size": Feature("lengths"),
    "clearance": Feature("lengths"),
    "imminence": Feature("lengths"),
    "edges": Feature("edges"),
    "age": Feature("number"),
    "is_nearest_of_kind": Feature("number"),
    "exists": Feature("number"),
    "kind_shares": Feature("number", is_per_kind=True),
}
"""What is given of each object, as seen from the player."""

SCENE_FEATURES = {
    "grid": Feature("grid", is_per_kind=True),
    "rays": Feature("sides", is_per_kind=True),
    "place": Feature("vector"),
    "velocity": Feature("vector"),
    "last_velocity": Feature("vector"),
    "drift": Feature("vector"),
    "heading": Feature("vector"),
    "borders": Feature("sides"),
    "has_player": Feature("number"),
    "rest": Feature("number"),
}
"""What is given of the player and its surroundings."""


def input_count(names: Iterable[str], features: Mapping[str, Feature], kind_count: int) -> int:
    return sum(math.prod(features[name].shape(kind_count)) for name in names)
