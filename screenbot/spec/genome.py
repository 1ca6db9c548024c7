"""The genome file, which holds a policy, its inputs and actions, its origin and its scores."""

from typing import Literal, Self

from pydantic import JsonValue, model_validator

from screenbot.spec.base import Model, Name
from screenbot.spec.network import Input
from screenbot.spec.pictures import PictureSpec
from screenbot.spec.policies import PolicySpec


class Origin(Model):
    """How a genome was made."""

    learner: str
    stage: str | None = None
    seed: int | None = None
    generation: int | None = None
    candidate: int | None = None
    """Its index in that generation, from 1."""
    game_seconds: float | None = None
    settings: dict[str, JsonValue] = {}
    parent: "Origin | None" = None
    """The origin of the genome that training started from. Only one ancestor is kept."""


class Scores(Model):
    """What a genome scored in some games."""

    stage: str
    scores: tuple[float, ...]
    fitness: float | None = None
    """The mean over those games."""
    limit: float | None = None
    """The seconds after which each game was cut off."""


class Genome(Model):
    format: Literal["screenbot-genome"] = "screenbot-genome"
    version: Literal[1] = 1
    game: Name
    observation: Name | None = None
    """The calibration's name for `sensors`. A policy that uses no sensors has none."""
    sensors: tuple[Input, ...] = ()
    actions: tuple[Name, ...]
    controller: PolicySpec
    trained: Origin | None = None
    scored: tuple[Scores, ...] = ()

    @property
    def sees_picture(self) -> bool:
        return isinstance(self.controller, PictureSpec) or (self.controller.kind == "q" and not self.sensors)

    @model_validator(mode="after")
    def _policy_is_compatible(self) -> Self:
        if reason := self.controller.incompatibility(self.sensors, self.actions):
            raise ValueError(reason)
        return self
