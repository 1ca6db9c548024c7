"""From what happened in an episode to one number."""

from collections.abc import Callable, Mapping

from screenbot.spec.results import EpisodeRecord

Fitness = Callable[[EpisodeRecord], float]


def weighted(weights: Mapping[str, float]) -> Fitness:
    return lambda record: sum(weight * record.measures[name] for name, weight in weights.items())
