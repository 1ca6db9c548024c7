"""The policy that plays a Flappy game by model predictive control."""

import math
from collections.abc import Callable, Sequence

from screenbot.policies.flappy_planner import dp
from screenbot.policies.flappy_planner.estimate import Estimator, Hypothesis
from screenbot.policies.flappy_planner.hazard import Hazard
from screenbot.policies.flappy_planner.motion import Motion
from screenbot.policies.flappy_planner.problem import Gap, Kicks, Problem, ProblemBuilder, State
from screenbot.policies.flappy_planner.scenery import Scenery, Standstill
from screenbot.spec.calibration import Calibration
from screenbot.spec.errors import BadInputError
from screenbot.spec.planner import Physics, PlannerModel, PlannerSpec, Solver
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Overlay, Policy
from screenbot.store.genomes import planner_model

ROUTE_COLOUR = (255, 0, 0)
# In real time, a solver may take this share of the time between two decisions.
_SOLVING_SHARE = 0.6
# Each step corrects this share of the offset from the middle of a frame.
_PHASE_GAIN = 0.5


class FlappyPlanner(Policy):
    def __init__(self, spec: PlannerSpec, calibration: Calibration, realtime: bool = False) -> None:
        """The solver has a deadline only if `realtime`, so a stepped game is the same on any machine."""
        self._model, self._physics = model, physics = _model_and_physics(spec, calibration)
        decide_seconds = calibration.timing.decide_seconds
        self._motion, self._solve = Motion(physics), _solver(spec.solver)
        self._seconds = _SOLVING_SHARE * decide_seconds if realtime else math.inf
        # A key is down for one step and up for the next.
        press_frames = round(2 * decide_seconds * model.frame_rate)
        self._builder, self._hazard = (
            ProblemBuilder(model, physics, press_frames),
            Hazard(model, physics, press_frames),
        )
        self._aligns_with_frames = model.slips > 0 and round(decide_seconds * model.frame_rate, 2) == 1
        self.needs = Needs.of(calibration.observations[model.observation])
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._scenery = Scenery(self._model, self._physics.scroll)
        self._standstill = Standstill(self._model)
        self._hazard.reset()
        self._estimator = Estimator(self._physics, self._model.jitter)
        self._presses: list[float] = []
        """The number of frames from this step until each planned press."""
        self._pressing = False
        self._offset_frames = 0.0

    def act(self, observation: Observation) -> Action:
        values, game_time = observation.values, observation.time
        frames = self._scenery.see(values, game_time)
        self._estimator.update(frames, values.get(self._model.height))
        if self._scenery.slip:
            self._estimator.add_delay(self._scenery.slip)
        self._presses = [press - frames for press in self._presses]
        if self._standstill.see(values, game_time):
            self._presses = []
        elif hypothesis := self._estimator.best:
            state = self._state_after_delay(hypothesis)
            hazards = self._hazard.chances(state) if self._model.slips else (0, 0)
            kicks = self._solve(self._builder.build(state, hazards), self._seconds)
            if kicks is not None:
                self._presses = [*self._builder.kick_frames(kicks)]
        if self._aligns_with_frames:
            self._align_with_frames()
        self._pressing = not self._pressing and bool(self._presses) and self._presses[0] < 0.5
        if not self._pressing:
            return NO_ACTION
        del self._presses[0]
        self._estimator.press()
        return Action(frozenset([self._model.button]))

    def next_step_offset(self) -> float:
        return self._offset_frames / self._model.frame_rate

    def overlays(self) -> Sequence[Overlay]:
        """Return the planned route, relative to the present position of the obstacles."""
        if not (hypothesis := self._estimator.best):
            return ()
        flight = self._flight(hypothesis, round(hypothesis.delay) + self._model.horizon, self._presses)
        route = [(self._model.x + frame * self._physics.scroll, y) for frame, (y, _) in enumerate(flight)]
        return [Overlay("path", route, ROUTE_COLOUR)]

    def _align_with_frames(self) -> None:
        """Shift the decisions until presses land in mid-frame, where jitter cannot change their frame."""
        delay = hypothesis.delay if (hypothesis := self._estimator.best) else 0
        self._offset_frames = _PHASE_GAIN * (round(delay) - delay)
        self._estimator.add_delay(self._offset_frames)

    def _state_after_delay(self, hypothesis: Hypothesis) -> State:
        delay = max(round(hypothesis.delay), 0)
        # A press that is overdue takes effect no later than a new one would.
        height, speed = self._flight(hypothesis, delay, ())[-1]
        if hypothesis.waits and not delay:
            speed = self._motion.kicked
        gaps: list[Gap] = self._scenery.gaps_after(delay)
        return State(height, speed, gaps, hypothesis.delay - delay, may_kick=not self._pressing)

    def _flight(
        self, hypothesis: Hypothesis, frames: int, presses: Sequence[float]
    ) -> list[tuple[float, float]]:
        """Return the height and speed now and after each frame, given the pending and planned presses."""
        made = (*(-wait for wait in hypothesis.waits), *presses)
        kicks = {max(round(press) + round(hypothesis.delay), 0) for press in made}
        flight = [(hypothesis.height, hypothesis.speed)]
        for frame in range(frames):
            height, speed = flight[-1]
            speed = self._motion.next_speed(self._motion.kicked if frame in kicks else speed)
            flight.append((height + speed, speed))
        return flight


def _model_and_physics(spec: PlannerSpec, calibration: Calibration) -> tuple[PlannerModel, Physics]:
    model = planner_model(calibration)
    remedy = "`screenbot train GAME --learner physics` fits them."
    if not (physics := spec.physics or model.physics):
        raise BadInputError(f"Neither the genome nor the calibration's planner has physics. {remedy}")
    if reason := model.incompatibility(physics):
        raise BadInputError(f"The genome's physics are impossible here: {reason}. {remedy}")
    return model, physics


def _solver(name: Solver) -> Callable[[Problem, float], Kicks | None]:
    if name == "dp":
        return dp.solve
    from screenbot.policies.flappy_planner import milp  # HiGHS is slow to import.

    return milp.solve
