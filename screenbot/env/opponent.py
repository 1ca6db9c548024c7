"""Lets a genome play against a person, from another seat of the same stage."""

from collections.abc import Collection

from screenbot.env.callbacks import Callback, StepInfo
from screenbot.policies.factory import build_policy
from screenbot.sensors.reader import Reader
from screenbot.sensors.score import ScoreFilter
from screenbot.spec.calibration import Game
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.protocols import Frame, Observation, Stage
from screenbot.spec.steps import Seat
from screenbot.stages.seated import InputRemap, StageWrapper


class Opponent(Callback):
    """Plays from mirrored copies of the person's frames, which it reads with its own sensors."""

    def __init__(self, game: Game, seat: Seat, genome: Genome) -> None:
        self._calibration, self._reader = game.calibration, Reader(game)
        self._remap = InputRemap(game.page, seat)
        self._plan = self._reader.plan([each.value for each in genome.sensors], score=True)
        self._areas = self._remap.mirror.areas(self._plan.areas)
        self.replace(genome)
        self.on_episode_start(0)

    def replace(self, genome: Genome) -> None:
        """Switch to a genome that reads the same values. Any thread may call this."""
        policy = build_policy(genome, self._calibration)
        policy.reset(0)
        self._policy = policy

    def on_episode_start(self, seed: int) -> None:
        self._reader.reset()
        self._policy.reset(0)
        self._inputs = NO_INPUT
        self._filter = ScoreFilter()

    @property
    def score(self) -> float:
        """The score that has been confirmed so far."""
        return self._filter.running

    def final_score(self) -> float | None:
        return self._filter.final()

    def areas(self) -> tuple[Area, ...]:
        return self._areas

    def on_step(self, step: StepInfo) -> None:
        reading = self._reader.read(self._remap.mirror.frame(step.frame, self._plan.areas), self._plan)
        self._filter.add(step.time, reading.candidates, step.reading.phase)
        action = self._policy.act(Observation(step.time, reading.values))
        self._inputs = self._calibration.input_state(action)

    def take_inputs(self, starting: InputState) -> InputState:
        """Return the last chosen input, only once, together with its seat's version of `starting`."""
        inputs, self._inputs = self._inputs, NO_INPUT
        return self._remap.apply(inputs | starting)


class SharedStage(StageWrapper):
    """Adds an opponent's input to every step of a stage."""

    def __init__(self, stage: Stage, opponent: Opponent) -> None:
        super().__init__(stage)
        self._opponent = opponent

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        return self._stage.step(inputs | self._opponent.take_inputs(inputs), seconds, areas)
