"""Settings of the learner that imitates recordings."""

from typing import Annotated

from pydantic import Field

from screenbot.spec.base import Model, Name


class ImitateSettings(Model):
    actions: Annotated[tuple[Name, ...], Field(min_length=1)] | None = None
    """The actions to learn. By default all of the game's, and the recordings must show each."""
    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=256)], ...], Field(max_length=8)] = (12,)
    """The sizes of the hidden layers."""
    reaction_seconds: Annotated[float, Field(ge=0, le=5)] | None = None
    """How long after a look the teacher's keys answer it. By default, it is fitted."""
