"""Playing by planning."""

import math
from collections.abc import Callable, Sequence

from screenbot.policies.flappy_planner import dp
from screenbot.policies.flappy_planner.estimate import Estimator, Guess
from screenbot.policies.flappy_planner.hazard import Hazard
from screenbot.policies.flappy_planner.motion import Motion
from screenbot.policies.flappy_planner.problem import Gap, Kicks, Poser, Problem, State
from screenbot.policies.flappy_planner.scenery import Scenery, Standstill
from screenbot.spec.calibration import Calibration
from screenbot.spec.errors import BadInputError
from screenbot.spec.planner import Physics, PlannerModel, PlannerSpec, Solver
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Overlay, Policy
from screenbot.store.genomes import planner_model

ROUTE_COLOUR = (255, 0, 0)
# In real time, the share of the time between two looks that a solver may take.
_SOLVING_SHARE = 0.6
# How much of the way to mid-frame the looks move at a time.
_PHASE_GAIN = 0.5


class FlappyPlanner(Policy):
    def __init__(self, spec: PlannerSpec, calibration: Calibration, realtime: bool = False) -> None:
        """Only in `realtime` does a solver have a deadline, so a stepped game is the same on any machine."""
        self._model, self._physics = model, physics = _model_and_physics(spec, calibration)
        look_seconds = calibration.timing.decide_seconds
        self._motion, self._solve = Motion(physics), _solver(spec.solver)
        self._seconds = _SOLVING_SHARE * look_seconds if realtime else math.inf
        # A key is down for one look and up for the next.
        press_frames = round(2 * look_seconds * model.frame_rate)
        self._poser, self._hazard = Poser(model, physics, press_frames), Hazard(model, physics, press_frames)
        self._keeps_in_step = model.slips > 0 and round(look_seconds * model.frame_rate, 2) == 1
        self.needs = Needs.of(calibration.observations[model.observation])
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._scenery = Scenery(self._model, self._physics.scroll)
        self._standstill = Standstill(self._model)
        self._hazard.reset()
        self._estimator = Estimator(self._physics, self._model.jitter)
        self._presses: list[float] = []
        """The plan: in how many frames from this look to make each press."""
        self._pressing = False
        self._offset_frames = 0.0

    def act(self, observation: Observation) -> Action:
        values, game_time = observation.values, observation.time
        frames = self._scenery.see(values, game_time)
        self._estimator.see(frames, values.get(self._model.height))
        if self._scenery.slip:
            self._estimator.fall_behind(self._scenery.slip)
        self._presses = [press - frames for press in self._presses]
        if self._standstill.see(values, game_time):
            self._presses = []
        elif guess := self._estimator.best:
            state = self._when_a_press_lands(guess)
            hazards = self._hazard.chances(state) if self._model.slips else (0, 0)
            kicks = self._solve(self._poser.pose(state, hazards), self._seconds)
            if kicks is not None:
                self._presses = [*self._poser.kick_frames(kicks)]
        if self._keeps_in_step:
            self._keep_in_step()
        self._pressing = not self._pressing and bool(self._presses) and self._presses[0] < 0.5
        if not self._pressing:
            return NO_ACTION
        del self._presses[0]
        self._estimator.press()
        return Action(frozenset([self._model.button]))

    def next_step_offset(self) -> float:
        return self._offset_frames / self._model.frame_rate

    def overlays(self) -> Sequence[Overlay]:
        """The route, as it lies against the obstacles where they are now."""
        if not (guess := self._estimator.best):
            return ()
        flight = self._flight(guess, round(guess.delay) + self._model.horizon, self._presses)
        route = [(self._model.x + frame * self._physics.scroll, y) for frame, (y, _) in enumerate(flight)]
        return [Overlay("path", route, ROUTE_COLOUR)]

    def _keep_in_step(self) -> None:
        """Move the looks until a press made at one lands in mid-frame, out of the reach of jitter."""
        delay = guess.delay if (guess := self._estimator.best) else 0
        self._offset_frames = _PHASE_GAIN * (round(delay) - delay)
        self._estimator.fall_behind(self._offset_frames)

    def _when_a_press_lands(self, guess: Guess) -> State:
        delay = max(round(guess.delay), 0)
        # A press that is overdue takes effect no later than a new one would.
        height, speed = self._flight(guess, delay, ())[-1]
        if guess.waits and not delay:
            speed = self._motion.kicked
        gaps: list[Gap] = self._scenery.gaps_after(delay)
        return State(height, speed, gaps, guess.delay - delay, may_kick=not self._pressing)

    def _flight(self, guess: Guess, frames: int, presses: Sequence[float]) -> list[tuple[float, float]]:
        """The height and speed now and after each frame, with the presses on their way and those to come."""
        made = (*(-wait for wait in guess.waits), *presses)
        kicks = {max(round(press) + round(guess.delay), 0) for press in made}
        flight = [(guess.height, guess.speed)]
        for frame in range(frames):
            height, speed = flight[-1]
            speed = self._motion.next_speed(self._motion.kicked if frame in kicks else speed)
            flight.append((height + speed, speed))
        return flight


def _model_and_physics(spec: PlannerSpec, calibration: Calibration) -> tuple[PlannerModel, Physics]:
    model = planner_model(calibration)
    cure = "`screenbot train GAME --learner physics` fits them."
    if not (physics := spec.physics or model.physics):
        raise BadInputError(f"Neither the genome nor the calibration's planner has physics. {cure}")
    if incompatibility := model.incompatibility(physics):
        raise BadInputError(f"The genome's physics are impossible here: {incompatibility}. {cure}")
    return model, physics


def _solver(name: Solver) -> Callable[[Problem, float], Kicks | None]:
    if name == "dp":
        return dp.solve
    from screenbot.policies.flappy_planner import milp  # Late, as HiGHS is slow to import.

    return milp.solve
