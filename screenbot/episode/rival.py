"""A genome that plays from another seat of the stage that a person plays on."""

from collections.abc import Collection

from screenbot.control.build import build_controller
from screenbot.episode.watch import Moment, Watcher
from screenbot.game.reader import Reader
from screenbot.spec.calibration import Game
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import Frame, Held, Stage
from screenbot.spec.steps import Seat
from screenbot.stages.seated import Chair, RelayedStage


class Rival(Watcher):
    """Reads the person's own frames, turned round, with sensors of its own."""

    def __init__(self, game: Game, seat: Seat, genome: Genome) -> None:
        self._calibration, self._reader = game.calibration, Reader(game)
        self._chair = Chair(game, seat)
        self._look = self._reader.look([each.value for each in genome.sensors], score=True)
        self._areas = self._chair.mirror.areas(self._look.areas)
        self.replace(genome)
        self.begin(0)

    def replace(self, genome: Genome) -> None:
        """Play on with a genome that reads the same values. Any thread may call this."""
        controller = build_controller(genome, self._calibration)
        controller.reset()
        self._controller = controller

    def begin(self, seed: int) -> None:
        self._reader.reset()
        self._controller.reset()
        self._held: Held = frozenset()
        self.score = 0.0

    def areas(self) -> tuple[Area, ...]:
        return self._areas

    def see(self, moment: Moment) -> None:
        reading = self._reader.read(self._chair.mirror.frame(moment.frame, self._look.areas), self._look)
        self.score = self.score if reading.score is None else reading.score
        action = self._controller.act(reading.values, moment.time)
        self._held = frozenset(self._calibration.buttons[name] for name in action)

    def take_keys(self, starting: Held) -> Held:
        """What it decided on the last look, given only once, and its part in starting a game."""
        held, self._held = self._held, frozenset()
        return self._chair.held(held | starting)


class SharedStage(RelayedStage):
    """A stage on which a rival's keys are pressed too."""

    def __init__(self, stage: Stage, rival: Rival) -> None:
        super().__init__(stage)
        self._rival = rival

    def step(self, held: Held, seconds: float, areas: Collection[Area]) -> Frame:
        return self._stage.step(held | self._rival.take_keys(held), seconds, areas)
