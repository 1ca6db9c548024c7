"""From what happened in an episode to one number."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from screenbot.learn.own_fitness import OwnFitness, load_function
from screenbot.spec.errors import BadInputError
from screenbot.spec.results import EpisodeRecord

Fitness = Callable[[EpisodeRecord], float]
GivenFitness = str | Mapping[str, float] | Fitness
"""The text of `--fitness`, a weight for each measure, or a function."""

_FUNCTION = re.compile(r"(?P<file>.+\.py)(:(?P<name>[^:]*))?", re.IGNORECASE)
_WEIGHT = re.compile(r"(?P<name>[^\s=:;]+)(\s*=\s*(?P<weight>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?))?")
_FORMS = "Give weights, as in score=1,seconds=-0.5, or a function, as in my.py:score."


def weighted(weights: Mapping[str, float]) -> Fitness:
    return lambda record: sum(weight * record.measures[name] for name, weight in weights.items())


def read_fitness(given: GivenFitness | None) -> tuple[Mapping[str, float] | None, OwnFitness | None]:
    """The weights or the function that was given, with None for the other.

    This runs a file that the text names, so the text must be the user's own, never one that was stored.
    """
    if callable(given):
        return None, OwnFitness(given, getattr(given, "__name__", type(given).__name__))
    if not isinstance(given, str):
        return given, None
    if match := _FUNCTION.fullmatch(given.strip()):
        return None, load_function(Path(match["file"]).expanduser(), match["name"] or "score")
    return parse_weights(given), None


def parse_weights(text: str) -> dict[str, float]:
    """Weights from `name=number,...`. A name alone weighs 1."""
    weights: dict[str, float] = {}
    for part in filter(None, map(str.strip, text.split(","))):
        if part.isdecimal():
            raise BadInputError(f"--fitness: {part} has no measure. Write decimals with a point, as in 0.5.")
        if not (match := _WEIGHT.fullmatch(part)):
            raise BadInputError(f"--fitness: cannot read {part!r}. {_FORMS}")
        if match["name"] in weights:
            raise BadInputError(f"--fitness: {match['name']} comes twice. Give each measure one weight.")
        weights[match["name"]] = float(match["weight"] or 1)
    if not weights:
        raise BadInputError(f"--fitness is empty. {_FORMS}")
    return weights
