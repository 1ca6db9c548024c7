"""The episode loop that playing, training, recording, replaying and Gymnasium share."""

import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from screenbot.env.callbacks import Callback, StepInfo
from screenbot.env.reset import GameResetter
from screenbot.env.reward import Measures, weighted_sum
from screenbot.env.schedule import ReadSchedule
from screenbot.env.watchdog import EpisodeDiagnostics, Watchdog
from screenbot.sensors.reader import Reader, Reading, ReadPlan
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError, StageLostError
from screenbot.spec.geometry import Area
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.protocols import (
    NO_ACTION,
    NO_NEEDS,
    Action,
    FrameAlignedPolicy,
    Needs,
    Observation,
    Overlay,
    Policy,
    Stage,
)
from screenbot.spec.results import End, EpisodeRecord
from screenbot.vision.images import thumbnail, thumbnail_area

_STEADY_SECONDS = 0.12
_SETTLE_SECONDS = 0.6
_PATIENCE_SHARE = 0.15


@dataclass(frozen=True)
class Limits:
    """Says when to cut an episode off, in game seconds."""

    seconds: float | None = None
    stall_seconds: float | None = None
    """The longest time for which the score may stay at or below its best."""

    def cut_off(self, when: float, last_progress: float) -> bool:
        # The allowed stall grows with progress, so that a policy has time to pass a late obstacle.
        patience = max(self.stall_seconds or math.inf, _PATIENCE_SHARE * last_progress)
        return when >= (self.seconds or math.inf) or when - last_progress >= patience


class Transition(NamedTuple):
    """The result of one step."""

    observation: Observation
    reward: float
    """The change in fitness, by the calibration's weights."""
    end: End | None


class Episode:
    """Plays games on one stage, one after another.

        episode = Episode(game, stage, policy.needs)
        observation, end = episode.reset(seed), None
        while not end:
            observation, reward, end = episode.step(policy.act(observation))

    `reset` and `step` raise `EpisodeInterruptedError` when something outside the game disturbs it.
    """

    def __init__(
        self, game: Game, stage: Stage, needs: Needs = NO_NEEDS, callbacks: Sequence[Callback] = ()
    ) -> None:
        self._calibration = calibration = game.calibration
        self._stage, self._needs, self._callbacks = stage, needs, callbacks
        self.reader = Reader(game)
        self._resetter = GameResetter(game, stage, self.reader)
        self._schedule = ReadSchedule(calibration, self.reader, needs, stage.realtime)
        self._image_areas = {
            name: each if isinstance(each, Area) else thumbnail_area(calibration.size, each)
            for name, each in needs.images.items()
        }
        self._input_state = functools.lru_cache(maxsize=64)(calibration.input_state)
        self._step_offset = 0.0
        self.end: End | None = None
        self.loss: StageLostError | None = None
        """Why the episode ended as `lost`."""

    def reset(self, seed: int, limits: Limits | None = None, *, under_way: bool = False) -> Observation:
        """Start a new game, unless one is `under_way` from the next frame on, as in a recording."""
        self._seed, self._limits, self._began_wall = seed, limits or Limits(), time.perf_counter()
        for callback in self._callbacks:
            callback.on_episode_start(seed)
        if not under_way:
            self._resetter.new_game(seed)
        self.reader.reset()
        self._schedule.reset()
        self._measures = Measures(self._calibration.measures)
        self.end = self.loss = None
        self.time = self.score = self._progress_time = self._fitness = 0.0
        self._best_score = -math.inf
        self._read(NO_ACTION, self._schedule.full)
        self._began = self.frame.time
        frozen_seconds = self._calibration.timing.frozen_seconds
        self._watchdog = Watchdog(self._stage, frozen_seconds, self._schedule.minimal.areas, self.frame)
        self._diagnostics = EpisodeDiagnostics(self._calibration, self._needs.values, self.reading.values)
        return self._observe()

    def step(self, action: Action) -> Transition:
        """Hold the action until the next decision is due, and then observe."""
        try:
            self._advance(action)
        except StageLostError as loss:
            self.end, self.loss = "lost", loss
        before, self._fitness = (
            self._fitness,
            weighted_sum(self._calibration.training.fitness, self.measures()),
        )
        return Transition(self._observe(), self._fitness - before, self.end)

    def abandon(self) -> Transition:
        """End an interrupted episode as `lost`, for a caller that cannot play it again."""
        self.end = "lost"
        return Transition(self._observe(), 0, self.end)

    def play(
        self,
        policy: Policy,
        seed: int,
        limits: Limits | None = None,
        on_transition: Callable[[Transition], None] | None = None,
    ) -> EpisodeRecord:
        """Play a whole episode with a policy."""
        observation = self.reset(seed, limits)
        policy.reset(seed)
        aligned = policy if isinstance(policy, FrameAlignedPolicy) else None
        while not self.end:
            action = policy.act(observation)
            self.notify_step(action, policy)
            self._step_offset = aligned.next_step_offset() if aligned else 0
            transition = self.step(action)
            observation = transition.observation
            if on_transition:
                on_transition(transition)
        return self.finish(policy)

    def notify_step(self, action: Action, policy: Policy) -> None:
        """Pass the last frame to the callbacks, with the action that was chosen on it."""
        if not self._callbacks:
            return

        def overlays() -> list[Overlay]:
            sensors = self._schedule.minimal.sensors
            return [*self.reader.overlays(sensors, self._stage.view.shortfall), *policy.overlays()]

        step = StepInfo(
            self.time, self.frame, self.reading, self.score, action, self._stage.realtime, overlays
        )
        for callback in self._callbacks:
            callback.on_step(step)

    def finish(self, policy: Policy) -> EpisodeRecord:
        """Pass the last frame and the record of an episode that has ended to the callbacks."""
        self.notify_step(NO_ACTION, policy)
        record = self.record()
        for callback in self._callbacks:
            callback.on_episode_end(record)
        return record

    def measures(self) -> dict[str, float]:
        """Return every measure as it stands so far."""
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
            symptoms=self._diagnostics.found(),
        )

    def _observe(self) -> Observation:
        images = {}
        for name, wanted in self._needs.images.items():
            pixels = self.frame.pixels[self._image_areas[name]]
            images[name] = pixels if isinstance(wanted, Area) else thumbnail(pixels, wanted.size)
        return Observation(self.time, self.reading.values, images)

    def _advance(self, action: Action) -> None:
        # Round up by half a step, so that an uneven clock does not delay a reading by a whole step.
        soon = self.time + 1.5 * self._calibration.timing.decide_seconds
        is_last = self._limits.cut_off(soon, self._progress_time)
        held = NO_ACTION if self._watchdog.game_unrecognised else action
        plan = self._schedule.full if is_last else self._schedule.next_plan(soon, self._began)
        if not plan:
            self._extrapolate(held)
            self._count_step(action)
            return
        self._read(held, plan)
        self._count_step(action)
        self._schedule.note_read(plan, self.time)
        if plan.phase:
            self._watchdog.check_phase(self.frame.time, self.reading.phase is not None)
            if self.reading.phase not in (None, "playing"):
                self._confirm_ending()
        if not self.end:
            self._watchdog.check_pixels(self.frame)
            if is_last and self._limits.cut_off(soon, self._progress_time):
                self._stage.step(NO_INPUT, 0, ())
                self.end = "limit"

    def _count_step(self, action: Action) -> None:
        before, self.time = self.time, self.frame.time - self._began
        self._diagnostics.add(action, self.time - before, self.reading.values)
        if not self._calibration.score:
            self.score = self.time
        if self.score > self._best_score:
            self._best_score, self._progress_time = self.score, self.time

    def _confirm_ending(self) -> None:
        """Read an ending until it stops changing, as one frame can mislead and the score may update late."""
        began = since = self.frame.time
        phase = self.reading.phase
        shown = None
        while self.frame.time - since < _STEADY_SECONDS and self.frame.time - began < _SETTLE_SECONDS:
            reading = self._read(NO_ACTION, self._schedule.full)
            if reading.phase == "playing":
                return
            # An ending still counts if the start screen follows it.
            phase = reading.phase if reading.phase in ("over", "won") else phase
            if shown != (shown := (reading.phase, reading.score)):
                since = self.frame.time
        if phase == "ready" and any(rule.phase == "over" for rule in self._calibration.phases):
            raise EpisodeInterruptedError("the game went back to its start screen")
        self.end = "won" if phase == "won" else "over"

    def _read(self, action: Action, plan: ReadPlan) -> Reading:
        self._hold(action, plan.areas)
        self.reading = reading = self.reader.read(self.frame, plan)
        if reading.phase != "ready":  # A start screen shows the next game's values.
            self._measures.add(reading.values)
            self.score = self.score if reading.score is None else reading.score
        return reading

    def _extrapolate(self, action: Action) -> None:
        self._hold(action, ())
        self.reading = self.reader.extrapolate(self.frame.time, self._schedule.minimal)
        self._measures.add(self.reading.values)

    def _hold(self, action: Action, areas: tuple[Area, ...]) -> None:
        if self._image_areas or self._callbacks:
            requested = (area for callback in self._callbacks for area in callback.areas())
            areas = tuple(dict.fromkeys((*areas, *self._image_areas.values(), *requested)))
        seconds, self._step_offset = self._calibration.timing.decide_seconds + self._step_offset, 0
        self.frame = self._stage.step(self._input_state(action), seconds, areas)
        for callback in self._callbacks:
            callback.on_frame(self.frame, self._stage.view)
