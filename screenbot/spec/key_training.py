"""Settings of the learners that work on key sequences."""

from typing import Annotated

from pydantic import Field

from screenbot.spec.base import Model, Name, Share


class KeysSettings(Model):
    """The genetic algorithm over key strings."""

    seeds: Annotated[tuple[str, ...], Field(max_length=1000)] = ()
    """Key strings to start from, in place of random ones."""
    exclusive: tuple[Annotated[tuple[Name, ...], Field(min_length=2)], ...] = ()
    """Groups of actions of which only one counts at a time: the first that is held."""
    grain_ms: Annotated[float, Field(ge=5, le=10_000)] = 1000 / 30
    """Every delay is a multiple of this. A game's frame is the best choice."""
    shortest_loop_ms: Annotated[float, Field(ge=5, le=60_000)] = 400
    """Of a random string."""
    longest_loop_ms: Annotated[float, Field(ge=5, le=60_000)] = 1200
    """Of a random string."""
    viable_score: float | None = None
    """A string is viable if it reaches this score, and at most half of its games end as `over`."""
    founders: Annotated[int, Field(ge=1, le=1000)] = 4
    """Random strings are tried until so many are viable."""
    pool: Annotated[int, Field(ge=1, le=1000)] = 8
    """How many of the best are kept as parents."""
    retried: Annotated[int, Field(ge=0, le=1000)] = 2
    """How many of those play again in each generation, so that luck wears off."""
    crossover: Share = 0.2
    """The share of children that have two parents."""
