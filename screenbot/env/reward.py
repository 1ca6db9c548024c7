"""Computes the measures that summarise an episode, and the fitness that follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass

from screenbot.spec.calibration import Measure
from screenbot.spec.protocols import Values


@dataclass
class _RunningStats:
    first: float
    last: float
    min: float
    max: float
    total: float = 0
    count: int = 0
    integral: float = 0

    @property
    def mean(self) -> float:
        return self.total / self.count

    def add(self, value: float) -> None:
        self.last, self.min, self.max = value, min(self.min, value), max(self.max, value)
        self.total += value
        self.count += 1


class Measures:
    """Accumulates a calibration's measures over one episode."""

    def __init__(self, specs: Mapping[str, Measure]) -> None:
        self._specs = specs
        self._stats: dict[str, _RunningStats] = {}
        self._time: float | None = None

    def add(self, time: float, values: Values) -> None:
        seconds, self._time = 0 if self._time is None else time - self._time, time
        for name, spec in self._specs.items():
            if (value := values.get(spec.value)) is not None:
                stats = self._stats.setdefault(name, _RunningStats(value, value, value, value))
                stats.add(value)
                stats.integral += seconds * _scaled(value, spec)

    def results(self) -> dict[str, float]:
        return {name: self._result(name, spec) for name, spec in self._specs.items()}

    def _result(self, name: str, spec: Measure) -> float:
        if name not in self._stats:
            return spec.missing
        value: float = getattr(self._stats[name], spec.take)
        return value if spec.take == "integral" else _scaled(value, spec)


def _scaled(value: float, spec: Measure) -> float:
    if spec.range is None:
        return value
    zero, one = spec.range
    return min(max((value - zero) / (one - zero), 0), 1)


def weighted_sum(weights: Mapping[str, float], measures: Mapping[str, float]) -> float:
    """Return the fitness that some measures earn. An episode's rewards add up to it."""
    return sum(weight * measures[name] for name, weight in weights.items() if name in measures)
