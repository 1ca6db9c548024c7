"""The kinds of policy that a genome can hold."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from screenbot.spec.base import Bounds, DecideSeconds, Model, Name, Share
from screenbot.spec.boards import FallingSpec, SlidingSpec, SnakeSpec
from screenbot.spec.bubbles import BubblesSpec
from screenbot.spec.holding import HoldSpec
from screenbot.spec.key_strings import parse_keys
from screenbot.spec.maze import MazeSpec
from screenbot.spec.network import Input, NetworkSpec
from screenbot.spec.objects import AimSpec, PathSpec
from screenbot.spec.pictures import missing_action
from screenbot.spec.planner import PlannerSpec
from screenbot.spec.q_policy import QPolicySpec
from screenbot.spec.timing import TimingSpec


class KeySequenceSpec(Model):
    uses_sensors: ClassVar[bool] = False

    kind: Literal["keys"] = "keys"
    keys: str
    """A key string, in the letters of the genome's actions."""

    def incompatibility(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Return why the key string does not fit these actions, or None if it does."""
        try:
            parse_keys(self.keys, actions)
        except ValueError as error:
            return str(error)
        return None


class PacedSequenceSpec(Model):
    """A key string whose loop a network speeds up or slows down, step by step, from sensor values."""

    uses_sensors: ClassVar[bool] = True

    kind: Literal["paced"] = "paced"
    keys: str
    network: NetworkSpec
    """It has an output for each step of the loop. While that is x, the step passes e^x times as fast."""

    def incompatibility(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Return why the policy does not fit these sensors and actions, or None if it does."""
        try:
            steps = len(parse_keys(self.keys, actions).loop)
        except ValueError as error:
            return str(error)
        if self.network.inputs != len(sensors):
            return f"the network has {self.network.inputs} inputs for {len(sensors)} sensors"
        if not steps or len(self.network.outputs) != steps:
            return f"the network has {len(self.network.outputs)} outputs for a loop of {steps} steps"
        return None


class RandomSpec(Model):
    """Random input, which shows what chance alone scores."""

    uses_sensors: ClassVar[bool] = False

    kind: Literal["random"] = "random"
    hold_seconds: Bounds = (0.1, 0.4)
    rest_seconds: Bounds | None = None
    """With this, a rest follows every press. Without it, holding nothing is a choice like any other."""
    only: tuple[Name, ...] = ()
    """The actions that it chooses from, if not all."""
    repeat_chance: Share = 0
    """The chance that a rest is followed by the same button again."""
    moves_pointer: bool = True
    decide_seconds: DecideSeconds | None = None

    def incompatibility(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        return missing_action(self.only, actions)


ModelPolicy = (
    SlidingSpec
    | FallingSpec
    | SnakeSpec
    | MazeSpec
    | BubblesSpec
    | PathSpec
    | AimSpec
    | HoldSpec
    | TimingSpec
)
"""The policies that play by a fitted model of the game."""

PolicySpec = Annotated[
    NetworkSpec | KeySequenceSpec | PacedSequenceSpec | PlannerSpec | QPolicySpec | RandomSpec | ModelPolicy,
    Field(discriminator="kind"),
]
