"""Play that knows no physics, and brings them out."""

import random

from screenbot.control.planner.scenery import Standstill
from screenbot.episode.replay import Decision
from screenbot.spec.planner import PlannerModel
from screenbot.spec.protocols import Action, Controller, Values

# Shares of the way from the ceiling to the floor.
_TOP, _BOTTOM = 0.35, 0.68
# Uneven, so that only one delay can explain when the impulses came.
_REST_SECONDS = (0.18, 0.4)


class Prober(Controller):
    """Climbs by taps and then drops a long way, again and again. It pays the obstacles no heed."""

    def __init__(self, model: PlannerModel, seed: int) -> None:
        self._model, self._chance = model, random.Random(seed)
        self.reset()

    def reset(self) -> None:
        self.flight: list[Decision] = []
        self._standstill = Standstill(self._model)
        self._climbing, self._rested = True, 0.0

    def act(self, observation: Values, game_time: float) -> Action:
        model, action = self._model, frozenset[str]()
        height = observation.get(model.height)
        if not self._standstill.see(observation, game_time) and height is not None:
            share = (height - model.ceiling) / (model.floor - model.ceiling)
            self._climbing = share > (_TOP if self._climbing else _BOTTOM)
            if self._climbing and game_time >= self._rested and not (self.flight and self.flight[-1].action):
                action = frozenset([model.button])
                self._rested = game_time + self._chance.uniform(*_REST_SECONDS)
        self.flight.append(Decision(game_time, observation, action))
        return action
