"""Play short games with scripted input, to observe how a calibration behaves."""

import itertools
import math
import random
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from screenbot.calibrate.patches import changed
from screenbot.env.callbacks import Callback
from screenbot.env.episode import Episode, Limits
from screenbot.env.watchdog import GameVanishedError
from screenbot.policies.random_input import RandomPolicy
from screenbot.sensors.reader import Reading
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Stage, Values
from screenbot.spec.results import End
from screenbot.spec.sensors.state import DigitsSpec, NumberSpec

FIRST_SEED = 101
"""Exploring takes lower seeds, so that the checks meet games which it has not seen."""
_THINNING = 3
_PICTURED_SECONDS = 10
_GRID_SIDE = 6
_HOLD_SECONDS = (0.1, 0.4)


class Look(NamedTuple):
    """A picture of the score's area, and what was read in it."""

    picture: Pixels
    value: float | None


@dataclass(frozen=True)
class Trial:
    steps: list[Values]
    pictures: list[Pixels]
    """The whole game, thinned, at each step of the last few seconds."""
    looks: list[Look]
    seconds: float
    end: End | None
    """This is None if the episode was interrupted."""
    score: float | None
    trouble: str
    """This says why the episode was interrupted or lost."""
    picture: Path | None = None
    """This shows the game at that moment."""

    @property
    def has_ended(self) -> bool:
        return self.end in ("over", "won")

    @property
    def has_scored(self) -> bool:
        """Whether its final score is above the first that it showed."""
        first = next((look.value for look in self.looks if look.value is not None), None)
        return first is not None and self.score is not None and self.score > first

    def stands_still(self, steps: int) -> bool:
        """Return whether nothing moved in so many of its last steps."""
        last = self.pictures[-steps:]
        return len(self.pictures) > steps and not any(changed(last[-1], each).any() for each in last)


class Trials(Callback):
    """Plays trials on one stage, and keeps them all."""

    def __init__(self, game: Game, stage: Stage, give_up_at: float = math.inf) -> None:
        """After `give_up_at`, by the monotonic clock, long trials are cut short."""
        self.calibration = calibration = game.calibration
        self.game, self.stage, self.give_up_at = game, stage, give_up_at
        self.played: list[Trial] = []
        self.has_reloaded = False
        """Whether the last restart was by a reload."""
        self._overview = Area(0, 0, *calibration.size, _THINNING, _THINNING)
        self._wants_overview = True
        observed = [each.value for inputs in calibration.observations.values() for each in inputs]
        spec = calibration.sensors.get((calibration.score or "").partition(".")[0])
        images = {}
        if isinstance(spec, NumberSpec | DigitsSpec):
            images["score"] = Area(*spec.area, colour=True, anchor=spec.anchor)
        needs = Needs((*observed, *filter(None, [calibration.score])), images)
        self.episode = Episode(game, stage, needs, [self])

    def areas(self) -> tuple[Area, ...]:
        return (self._overview,) if self._wants_overview else ()

    def play(self, actions: Iterable[Action], seed: int, seconds: float) -> Trial:
        episode, steps, looks, trouble = self.episode, [], list[Look](), ""
        pictures: list[Pixels] = []
        self._wants_overview = seconds <= _PICTURED_SECONDS
        episode.reset(seed, Limits(seconds))
        try:
            for action in actions:
                steps.append(episode.reading.values)
                self._add_look(looks)
                if self._overview in episode.frame.pixels:
                    pictures.append(episode.frame.pixels[self._overview].copy())
                if episode.end or (episode.time > _PICTURED_SECONDS and time.monotonic() > self.give_up_at):
                    break
                self._wants_overview = seconds - episode.time <= _PICTURED_SECONDS
                episode.step(action)
        except EpisodeInterruptedError as cause:
            trouble = str(cause)
        if isinstance(episode.loss, GameVanishedError) or episode.end == "stuck":
            trouble = "no phase matched for a long time"
        elif episode.loss:
            raise episode.loss
        picture = episode.save_failure("doctor-plays") if trouble else None
        self.played.append(
            Trial(steps, pictures, looks, episode.time, episode.end, episode.score, trouble, picture)
        )
        return self.played[-1]

    def watch(self, actions: Iterable[Action], seconds: float) -> Iterator[Reading]:
        """Yield the phase and the score while some actions are taken, outside any episode."""
        reader, decide_seconds = self.episode.reader, self.calibration.timing.decide_seconds
        plan = reader.plan(phase=True, score=True)
        for action in itertools.islice(actions, self.steps_in(seconds)):
            yield reader.read(
                self.stage.step(self.calibration.input_state(action), decide_seconds, plan.areas), plan
            )
        self.stage.step(NO_INPUT, 0, ())

    def read_phase(self, after_seconds: float = 0) -> Reading:
        plan = self.episode.reader.plan(phase=True)
        return self.episode.reader.read(self.stage.step(NO_INPUT, after_seconds, plan.areas), plan)

    def overview(self, after_seconds: float = 0) -> Pixels:
        return self.stage.step(NO_INPUT, after_seconds, (self._overview,)).pixels[self._overview].copy()

    def _add_look(self, looks: list[Look]) -> None:
        episode = self.episode
        if (picture := episode.observe().images.get("score")) is None:
            return
        value = episode.reading.values.get(self.calibration.score or "")
        if episode.end and looks and value != episode.score:
            return  # An ending may show another number, or none.
        is_same = looks and looks[-1].value == value
        shown = (
            looks[-1].picture if is_same else (picture[:, ::-1] if episode.frame.mirrored else picture).copy()
        )
        looks += [Look(shown, value)] * (2 if episode.end else 1)

    def no_keys(self) -> Iterator[Action]:
        return itertools.repeat(NO_ACTION)

    def tapping(self, button: str) -> Iterator[Action]:
        short, long = map(self.steps_in, _HOLD_SECONDS)
        if not self.calibration.pointer:
            # The first tap is short, as a game may act on the release, and be lost before a long one.
            pressed, rest = [Action(frozenset([button]))], [NO_ACTION] * short
            return itertools.cycle(pressed * short + rest + pressed * long + rest)
        # A click may do something only in some places, so quick taps go all over the game.
        (width, height), shares = self.calibration.size, [(n + 0.5) / _GRID_SIDE for n in range(_GRID_SIDE)]
        places = [(x * width, y * height) for x in shares for y in shares]
        random.Random(0).shuffle(places)
        held = [frozenset([button])] * short + [frozenset[str]()]
        return itertools.cycle([Action(buttons, place) for place in places for buttons in held])

    def in_turns(self, others: Sequence[str | None], button: str | None) -> Iterator[Action]:
        """Yield taps of other buttons, each followed by one of `button`, so that it meets many states."""
        chance, tap, rest = random.Random(0), self.steps_in(0.2), self.steps_in(0.3)
        while True:
            for name in (chance.choice(others or [None]), button):
                yield from [Action(frozenset([name] if name else []))] * tap + [NO_ACTION] * rest

    def random_keys(self, seed: int) -> Iterator[Action]:
        policy, seconds = RandomPolicy(self.calibration), self.calibration.timing.decide_seconds
        policy.reset(seed)
        return (policy.act(Observation(step * seconds, {})) for step in itertools.count())

    def steps_in(self, seconds: float) -> int:
        return max(1, round(seconds / self.calibration.timing.decide_seconds))
