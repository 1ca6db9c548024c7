"""The schema of a Q policy: its inputs, its base rule and its network."""

import itertools
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.arrays import Array
from screenbot.spec.base import DecideSeconds, Model, Name, Share
from screenbot.spec.network import MAX_NODES, Input
from screenbot.spec.scene import MAX_KINDS, OBJECT_SLOTS, Kind, MotionSpec, SceneSpec

MAX_ACTIONS = 64
VALUE_FEATURES = 3
"""A sensor value is given with its change in each of the last two steps."""
ACTION_INPUTS = 3
"""The network is given the base rule's action and its own last two."""

Percent = Annotated[int, Field(ge=0, le=100)]


class Choice(Model):
    """One of the actions among which the policy chooses."""

    buttons: tuple[Name, ...] = ()
    aim: Kind | None = None
    """Put the pointer on the largest object of this kind."""
    place: tuple[Percent, Percent] | None = None
    """Put the pointer so many percent of the way across the game and down it, as to steer."""

    @property
    def points(self) -> bool:
        return self.aim is not None or self.place is not None


class Rule(Model):
    """A simple way to play, from which learning starts."""

    cycle: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1, max_length=256)] = (0,)
    """The choices to take in turn, one for each step."""
    follow: Kind | None = None
    """Steer toward the nearest object of this kind."""
    dodge: Name | None = None
    """Hold this button, such as a jump, while an object is about to hit the player."""
    lead: Annotated[float, Field(ge=0, le=60)] = 0
    """How many steps `follow` and `dodge` look ahead."""
    avoid: Annotated[tuple[Kind, ...], Field(max_length=MAX_KINDS)] = ()
    """Plan ahead with the motion model, to keep clear of objects of these kinds."""
    least_cells: Annotated[int, Field(ge=0)] = 0
    """Smaller objects are not avoided or dodged."""
    avoid_border: bool = False
    """In those plans, also keep off the ends of the player's range."""
    clone: Array | None = None
    """In place of all that, take the choice that a person most likely would. This has a column of weights for
    each choice, with a row for each feature and a last row of biases."""


class QPolicySpec(Model):
    """Takes the choice with the highest action value."""

    kind: Literal["q"] = "q"
    scene: SceneSpec | None = None
    """How it reads the picture. Without it, it sees the genome's sensors."""
    sensors: Annotated[int, Field(ge=0, le=MAX_NODES)] = 0
    """The number of those."""
    decide_seconds: DecideSeconds | None = None
    memory_seconds: Annotated[float, Field(gt=0, le=60)] | None = None
    """With this, the sensors are followed by each choice's recent share, which fades in this time."""
    choices: Annotated[tuple[Choice, ...], Field(min_length=1, max_length=MAX_ACTIONS)]
    rule: Rule = Rule()
    motion: MotionSpec | None = None
    layers: Annotated[tuple[Array, ...], Field(max_length=6)] = ()
    """Each has a row for every input and a last row of biases. With no layers, the rule plays alone."""
    object_layers: Annotated[tuple[Array, ...], Field(max_length=6)] = ()
    """These have no biases. All but the last apply to each object. The last takes the sum over the objects,
    and its result is added to that of the first of `layers`."""
    rule_bonus: Annotated[float, Field(ge=0, le=1000)] = 0
    """What is added to the value of the rule's choice, so that only a clearly better one replaces it."""
    exploration: Share = 0
    """The share of steps with a random choice. It is above 0 only during training."""

    @property
    def uses_sensors(self) -> bool:
        return self.scene is None

    @property
    def feature_count(self) -> int:
        if self.scene:
            return self.scene.feature_count
        return VALUE_FEATURES * self.sensors + (len(self.choices) if self.memory_seconds else 0)

    @property
    def input_count(self) -> int:
        return self.feature_count + ACTION_INPUTS * len(self.choices)

    @property
    def object_input_count(self) -> int:
        """How many of the inputs, which come first, describe objects."""
        return OBJECT_SLOTS * self.scene.object_feature_count if self.scene else 0

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        kinds = [self.rule.follow, *self.rule.avoid, *(choice.aim for choice in self.choices)]
        if bool(self.scene) == bool(self.sensors):
            raise ValueError("it needs either a scene or sensors")
        if any(kind is not None and not (self.scene and kind < self.scene.kind_count) for kind in kinds):
            raise ValueError("a choice or the rule names a kind that the scene lacks")
        if self.rule.avoid and not (self.motion and self.scene and self.scene.player):
            raise ValueError("rule.avoid needs a player and its motion")
        if max(self.rule.cycle) >= len(self.choices):
            raise ValueError("rule.cycle names a choice that does not exist")
        if self.rule.clone and self.rule.clone.shape != (self.feature_count + 1, len(self.choices)):
            raise ValueError(
                "rule.clone needs a row for each feature and one more, and a column for each choice"
            )
        widths = [self.input_count - self.object_input_count, *(layer.shape[1] for layer in self.layers)]
        for number, (layer, (inputs, _)) in enumerate(
            zip(self.layers, itertools.pairwise(widths), strict=True)
        ):
            if layer.shape[0] != inputs + 1:
                raise ValueError(f"layers.{number} needs {inputs + 1} rows, not {layer.shape[0]}")
        if self.layers and widths[-1] != len(self.choices):
            raise ValueError(f"the last layer has {widths[-1]} outputs for {len(self.choices)} choices")
        if self.object_layers:
            rows, columns = zip(*(layer.shape for layer in self.object_layers), strict=True)
            if not self.scene or (*rows, *widths[1:2]) != (self.scene.object_feature_count, *columns):
                raise ValueError("object_layers do not lead from an object's features to the first layer")
        return self

    def incompatibility(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Return why it cannot serve these sensors and actions, if it cannot."""
        if self.sensors != len(sensors):
            return f"the network has {self.sensors} inputs for {len(sensors)} sensors"
        unknown = {name for choice in self.choices for name in choice.buttons} - set(actions)
        return f"a choice holds {min(unknown)}, which is not among the actions" if unknown else None
