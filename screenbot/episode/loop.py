"""The episode: reset, then step until it ends."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from screenbot.episode.start import Starter
from screenbot.episode.symptoms import Symptoms
from screenbot.episode.vigil import Vigil
from screenbot.episode.watch import Moment, Watcher
from screenbot.game.measures import Measures
from screenbot.game.reader import Look, Reader, Reading
from screenbot.spec.calibration import Game
from screenbot.spec.errors import SpoiledError, StageLostError
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import Action, Controller, Mark, Stage
from screenbot.spec.results import End, EpisodeRecord

_NO_ACTION: Action = frozenset()
_STEADY_SECONDS = 0.12
_SETTLE_SECONDS = 0.6
_PATIENCE_SHARE = 0.15


@dataclass(frozen=True)
class Limits:
    """When to cut an episode off, in game seconds."""

    seconds: float | None = None
    stall_seconds: float | None = None
    """Since the score last reached a new height."""

    def cut_off(self, when: float, last_progress: float) -> bool:
        # Long progress earns patience, or no player would be given the time to get over a late obstacle.
        patience = max(self.stall_seconds or math.inf, _PATIENCE_SHARE * last_progress)
        return when >= (self.seconds or math.inf) or when - last_progress >= patience


class Episode:
    """Games on one stage, one after another.

    episode = Episode(game, stage, ["ahead.distance"])
    reading = episode.reset(seed)
    while not episode.end:
        reading = episode.step(decide(reading.values))
    print(episode.record().score)

    Both `reset` and `step` raise `SpoiledError` when something outside the game disturbs it.
    """

    def __init__(
        self, game: Game, stage: Stage, observed: Iterable[str] = (), watchers: Sequence[Watcher] = ()
    ) -> None:
        self._calibration = calibration = game.calibration
        self._stage, self._observed, self._watchers = stage, tuple(observed), watchers
        self.reader = Reader(game)
        self._starter = Starter(game, stage, self.reader)
        always = [*self._observed, *(measure.value for measure in calibration.measures.values())]
        with_phase = [*always, calibration.player] if calibration.player else always
        self._looks = {
            (phase, score): self.reader.look(
                with_phase if phase else always, phase=phase, score=score, brief=not phase
            )
            for phase in (False, True)
            for score in (False, True)
        }
        self._lag = 0.0
        self.end: End | None = None
        self.loss: StageLostError | None = None
        """Why the episode ended as `lost`."""

    def reset(self, seed: int, limits: Limits | None = None, *, under_way: bool = False) -> Reading:
        """Start a new game, unless one is `under_way` from the next frame on, as in a recording."""
        self._seed, self._limits, self._began_wall = seed, limits or Limits(), time.perf_counter()
        for watcher in self._watchers:
            watcher.begin(seed)
        if not under_way:
            self._starter.new_game(seed)
        self.reader.reset()
        self._measures = Measures(self._calibration.measures)
        self.end = self.loss = None
        self.time = self.score = self._progress_time = 0.0
        self._look_time = self._phase_time = self._score_time = 0.0
        self._best_score = -math.inf
        self._look(_NO_ACTION, self._looks[True, True])
        self._began = self.frame.time
        moving = self._looks[False, False].areas
        self._vigil = Vigil(self._stage, self._calibration.timing.frozen_seconds, moving, self.frame)
        self._symptoms = Symptoms(self._calibration, self._observed, self.reading.values)
        return self.reading

    def step(self, action: Action, lag: float = 0) -> Reading:
        """Hold the action's buttons until `lag` seconds after the next decision is due, then look."""
        self._lag = lag
        try:
            self._advance(action)
        except StageLostError as loss:
            self.end, self.loss = "lost", loss
        return self.reading

    def play(self, controller: Controller, seed: int, limits: Limits | None = None) -> EpisodeRecord:
        self.reset(seed, limits)
        controller.reset()
        while not self.end:
            action = controller.act(self.reading.values, self.time)
            self.show(action, controller)
            self.step(action, controller.lag())
        self.show(_NO_ACTION, controller)
        record = self.record()
        for watcher in self._watchers:
            watcher.finish(record)
        return record

    def show(self, action: Action, controller: Controller) -> None:
        """Let the watchers see the last look, with what was decided on it."""
        if not self._watchers:
            return

        def marks() -> list[Mark]:
            sensors = self._looks[False, False].sensors
            return [*self.reader.marks(sensors, self._stage.view.shortfall), *controller.marks()]

        moment = Moment(self.time, self.frame, self.reading, self.score, action, marks)
        for watcher in self._watchers:
            watcher.see(moment)

    def measures(self) -> dict[str, float]:
        """As they stand so far."""
        built_in = {"score": self.score, "seconds": self.time, "won": float(self.end == "won")}
        return built_in | self._measures.results()

    def record(self) -> EpisodeRecord:
        assert self.end
        return EpisodeRecord(
            seed=self._seed,
            score=self.score,
            end=self.end,
            game_seconds=self.time,
            wall_seconds=time.perf_counter() - self._began_wall,
            measures=self.measures(),
            symptoms=self._symptoms.found(),
        )

    def _advance(self, action: Action) -> None:
        timing = self._calibration.timing
        # Half a step early, so that an uneven clock does not put a reading off by a whole one.
        soon = self.time + 1.5 * timing.decide_seconds
        is_last = self._limits.cut_off(soon, self._progress_time)
        held = _NO_ACTION if self._vigil.blind else action
        # Only many looks can tell an old picture from a slow thing, so a desktop gets them all.
        is_due = is_last or not self.frame.fresh or soon - self._look_time >= timing.look_seconds
        if not is_due and self.reader.can_coast(self._began + soon, self._looks[False, False]):
            self._coast(held)
            self._count_step(action)
            return
        read_phase = is_last or soon - self._phase_time >= timing.phase_seconds
        # The score gives way to the phase by one step, as both in one look would hold the keys up.
        score_seconds = timing.score_seconds + read_phase * timing.decide_seconds
        read_score = is_last or soon - self._score_time >= score_seconds
        self._look(held, self._looks[read_phase, read_score])
        self._count_step(action)
        self._look_time = self.time
        if read_score:
            self._score_time = self.time
        if read_phase:
            self._phase_time = self.time
            self._vigil.see_phase(self.frame.time, self.reading.phase is not None)
            if self.reading.phase not in (None, "playing"):
                self._settle()
        if not self.end:
            self._vigil.see_pixels(self.frame)
            if is_last and self._limits.cut_off(soon, self._progress_time):
                self._stage.step(frozenset(), 0, ())
                self.end = "limit"

    def _count_step(self, action: Action) -> None:
        before, self.time = self.time, self.frame.time - self._began
        self._symptoms.add(action, self.time - before, self.reading.values)
        if not self._calibration.score:
            self.score = self.time
        if self.score > self._best_score:
            self._best_score, self._progress_time = self.score, self.time

    def _settle(self) -> None:
        """Watch an ending until it stands still: one frame can mislead, and the score may lag behind."""
        began = since = self.frame.time
        phase = self.reading.phase
        shown = None
        while self.frame.time - since < _STEADY_SECONDS and self.frame.time - began < _SETTLE_SECONDS:
            reading = self._look(_NO_ACTION, self._looks[True, True])
            if reading.phase == "playing":
                return
            # An ending that gives way to the start screen has still been an ending.
            phase = reading.phase if reading.phase in ("over", "won") else phase
            if shown != (shown := (reading.phase, reading.score)):
                since = self.frame.time
        if phase == "ready" and any(rule.phase == "over" for rule in self._calibration.phases):
            raise SpoiledError("the game went back to its start screen")
        self.end = "won" if phase == "won" else "over"

    def _look(self, action: Action, look: Look) -> Reading:
        self._hold(action, look.areas)
        self.reading = reading = self.reader.read(self.frame, look)
        if reading.phase != "ready":  # A start screen shows the next game's values.
            self._measures.add(reading.values)
            self.score = self.score if reading.score is None else reading.score
        return reading

    def _coast(self, action: Action) -> None:
        self._hold(action, ())
        self.reading = self.reader.coast(self.frame.time, self._looks[False, False])
        self._measures.add(self.reading.values)

    def _hold(self, action: Action, areas: tuple[Area, ...]) -> None:
        for watcher in self._watchers:
            areas += tuple(area for area in watcher.areas() if area not in areas)
        held = frozenset(self._calibration.buttons[name] for name in action)
        seconds, self._lag = self._calibration.timing.decide_seconds + self._lag, 0
        self.frame = self._stage.step(held, seconds, areas)
        for watcher in self._watchers:
            watcher.glimpse(self.frame, self._stage.view)
