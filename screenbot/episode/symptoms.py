"""Signs, within one episode, that the set-up is at fault and not the player."""

from collections.abc import Iterable

from screenbot.spec.calibration import Calibration
from screenbot.spec.protocols import Action, Values

_LATE = 1.5
_MOST_LATE_SHARE = 0.2


class Symptoms:
    def __init__(self, calibration: Calibration, observed: Iterable[str], first: Values) -> None:
        self._calibration, self._observed = calibration, tuple(observed)
        self._unchanged = {name: first.get(name) for name in self._observed}
        self._player_values: set[float] = set()
        self._pressed = self._scored = False
        self._steps = self._late_steps = 0

    def add(self, action: Action, seconds: float, values: Values) -> None:
        self._pressed |= bool(action)
        self._scored |= self._calibration.score in values
        if len(self._player_values) < 2 and (player := self._calibration.player or "") in values:
            self._player_values.add(values[player])
        self._steps += 1
        self._late_steps += seconds > _LATE * self._calibration.timing.decide_seconds
        if self._unchanged:
            self._unchanged = {
                name: first for name, first in self._unchanged.items() if values.get(name) == first
            }

    def found(self) -> tuple[str, ...]:
        signs = {
            "slow": self._late_steps > _MOST_LATE_SHARE * self._steps,
            "no-score": bool(self._calibration.score) and not self._scored,
            "idle": not self._pressed,
            "no-effect": self._pressed and bool(self._calibration.player) and len(self._player_values) < 2,
            **{f"still:{name}": name in self._unchanged for name in self._observed},
        }
        return tuple(sign for sign, shown in signs.items() if shown)
