"""Play short games with scripted input, to observe how a calibration behaves."""

import itertools
import random
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Episode, Limits
from screenbot.env.watchdog import GameVanishedError
from screenbot.policies.random_input import RandomPolicy
from screenbot.sensors.reader import Reading
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.geometry import Area
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Stage, Values
from screenbot.spec.results import End

_THINNING = 3
_GRID_SIDE = 6
_HOLD_SECONDS = (0.1, 0.4)


@dataclass(frozen=True)
class Trial:
    steps: list[Values]
    pictures: list[int]
    """Each step has one checksum of the whole picture."""
    seconds: float
    end: End | None
    """This is None if the episode was interrupted."""
    trouble: str
    """This says why the episode was interrupted or lost."""
    picture: Path | None = None
    """This shows the game at that moment."""

    @property
    def has_ended(self) -> bool:
        return self.end in ("over", "won")


class Trials(Callback):
    """Plays trials on one stage, and keeps them all."""

    def __init__(self, game: Game, stage: Stage) -> None:
        self.calibration = calibration = game.calibration
        self.game, self.stage = game, stage
        self.played: list[Trial] = []
        self._overview = Area(0, 0, *calibration.size, _THINNING, _THINNING)
        observed = [each.value for inputs in calibration.observations.values() for each in inputs]
        self.episode = Episode(game, stage, Needs((*observed, *filter(None, [calibration.score]))), [self])

    def areas(self) -> tuple[Area, ...]:
        return (self._overview,)

    def play(self, actions: Iterable[Action], seed: int, seconds: float) -> Trial:
        episode, steps, pictures, trouble = self.episode, [], [], ""
        episode.reset(seed, Limits(seconds))
        try:
            for action in actions:
                steps.append(episode.reading.values)
                pictures.append(zlib.crc32(episode.frame.pixels[self._overview].tobytes()))
                if episode.end:
                    break
                episode.step(action)
        except EpisodeInterruptedError as cause:
            trouble = str(cause)
        if isinstance(episode.loss, GameVanishedError):
            trouble = "no phase matched for a long time"
        elif episode.loss:
            raise episode.loss
        picture = episode.save_failure("doctor-plays") if trouble else None
        self.played.append(Trial(steps, pictures, episode.time, episode.end, trouble, picture))
        return self.played[-1]

    def read_phase(self, after_seconds: float = 0) -> Reading:
        plan = self.episode.reader.plan(phase=True)
        return self.episode.reader.read(self.stage.step(NO_INPUT, after_seconds, plan.areas), plan)

    def no_keys(self) -> Iterator[Action]:
        return itertools.repeat(NO_ACTION)

    def tapping(self, button: str) -> Iterator[Action]:
        short, long = map(self._steps, _HOLD_SECONDS)
        if not self.calibration.pointer:
            return itertools.cycle([Action(frozenset([button]))] * long + [NO_ACTION] * short)
        # A click may do something only in some places, so quick taps go all over the game.
        (width, height), shares = self.calibration.size, [(n + 0.5) / _GRID_SIDE for n in range(_GRID_SIDE)]
        places = [(x * width, y * height) for x in shares for y in shares]
        random.Random(0).shuffle(places)
        held = [frozenset([button])] * short + [frozenset[str]()]
        return itertools.cycle([Action(buttons, place) for place in places for buttons in held])

    def random_keys(self, seed: int) -> Iterator[Action]:
        policy, seconds = RandomPolicy(self.calibration), self.calibration.timing.decide_seconds
        policy.reset(seed)
        return (policy.act(Observation(step * seconds, {})) for step in itertools.count())

    def _steps(self, seconds: float) -> int:
        return max(1, round(seconds / self.calibration.timing.decide_seconds))
