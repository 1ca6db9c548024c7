"""The learner `physics` collects flights, from recordings or by probing, and fits a planner's physics."""

import logging
import random
from collections.abc import Iterator

from screenbot.env.episode import Limits
from screenbot.env.replay import Decision, Replay
from screenbot.env.runner import EpisodeRunner
from screenbot.learning.algorithm import FitInputs
from screenbot.learning.physics.measure import Flight, measure
from screenbot.policies.flappy_planner.scenery import Standstill
from screenbot.spec.base import derive_seed
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.planner import PlannerModel
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Policy
from screenbot.store.genomes import planner_genome, planner_model
from screenbot.store.recordings import open_recording

log = logging.getLogger(__name__)

_PROBE_SECONDS = 20
_MOST_RECORDED_SECONDS = 120
_MOST_GAMES = 15
# These heights are fractions of the way from the ceiling to the floor.
_TOP, _BOTTOM = 0.35, 0.68
# The pauses vary, so that only one delay can explain when the impulses came.
_REST_SECONDS = (0.18, 0.4)


def fit_physics(inputs: FitInputs) -> Genome:
    """Return a planner's genome, with physics fitted to the recordings or else to a short period of play."""
    model = planner_model(inputs.game.calibration)
    needs = Needs.of(inputs.game.calibration.observations[model.observation])
    flights = list(_recorded(inputs, needs) if inputs.recordings else _probed(inputs, needs))
    physics, presses, error = measure(flights, model)
    if incompatibility := model.incompatibility(physics):
        raise BadInputError(f"The fitted {incompatibility}. Check planner.floor and planner.ceiling.")
    seconds = sum(flight[-1].time for flight in flights if flight)
    log.info(
        "Fitted %s, from %d presses in %.0f s of play, to within %.1f pixels.",
        ", ".join(f"{name} {figure:g}" for name, figure in physics if figure is not None),
        *(presses, seconds, error),
    )
    origin = Origin(
        learner="physics",
        settings={"flight_seconds": round(seconds, 1), "presses": presses, "error_pixels": round(error, 2)},
    )
    return planner_genome(inputs.game, physics).model_copy(update={"trained": origin})


def _probed(inputs: FitInputs, needs: Needs) -> Iterator[Flight]:
    game, seed, seconds = inputs.game, inputs.settings.seed, 0.0
    policy = ProbingPolicy(planner_model(game.calibration), needs, seed)
    with EpisodeRunner(game, inputs.settings.launch) as runner:
        for number in range(_MOST_GAMES):
            played = runner.play_policy(policy, derive_seed(seed, "physics", number), Limits(_PROBE_SECONDS))
            seconds += played.game_seconds
            if runner.loss:
                raise runner.loss
            yield policy.flight
            if seconds >= _PROBE_SECONDS:
                return


def _recorded(inputs: FitInputs, needs: Needs) -> Iterator[Flight]:
    seconds = 0.0
    for folder in inputs.recordings:
        for recorded in open_recording(folder, inputs.game).episodes:
            flight = []
            for decision in Replay(inputs.game, recorded, needs).decisions():
                flight.append(decision)
                if seconds + decision.time >= _MOST_RECORDED_SECONDS:
                    yield flight
                    return
            seconds += flight[-1].time if flight else 0
            yield flight


class ProbingPolicy(Policy):
    """Collects trajectories for the fit by repeatedly climbing and falling. It ignores obstacles."""

    def __init__(self, model: PlannerModel, needs: Needs, seed: int) -> None:
        self._model, self._random = model, random.Random(seed)
        self.needs = needs
        self.reset(seed)

    def reset(self, seed: int) -> None:
        self.flight: list[Decision] = []
        self._standstill = Standstill(self._model)
        self._climbing, self._next_press_time = True, 0.0

    def act(self, observation: Observation) -> Action:
        model, action, values, game_time = self._model, NO_ACTION, observation.values, observation.time
        height = values.get(model.height)
        if not self._standstill.see(values, game_time) and height is not None:
            share = (height - model.ceiling) / (model.floor - model.ceiling)
            self._climbing = share > (_TOP if self._climbing else _BOTTOM)
            if (
                self._climbing
                and game_time >= self._next_press_time
                and not (self.flight and self.flight[-1].action.buttons)
            ):
                action = Action(frozenset([model.button]))
                self._next_press_time = game_time + self._random.uniform(*_REST_SECONDS)
        self.flight.append(Decision(game_time, values, action))
        return action
