"""The episode loop that playing, training, recording, replaying and Gymnasium share."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from screenbot.env.callbacks import Callback, StepInfo
from screenbot.env.frame_picture import draw_reading
from screenbot.env.recognition import Novelty, PlayRecogniser, glance_area
from screenbot.env.reset import GameResetter
from screenbot.env.restart_guard import RestartGuard
from screenbot.env.reward import Measures, weighted_sum
from screenbot.env.schedule import ReadSchedule
from screenbot.env.scoring import Scorekeeper
from screenbot.env.watchdog import EpisodeDiagnostics, GameVanishedError, Watchdog
from screenbot.sensors.reader import Reader, Reading, ReadPlan
from screenbot.spec.calibration import Game
from screenbot.spec.errors import ScreenbotError, StageLostError
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.protocols import (
    NO_ACTION,
    NO_NEEDS,
    Action,
    Frame,
    FrameAlignedPolicy,
    Needs,
    Observation,
    Overlay,
    Policy,
    Stage,
)
from screenbot.spec.results import Costs, End, EpisodeRecord
from screenbot.store.failures import save_failure, wants_picture
from screenbot.vision.images import thumbnail, thumbnail_area, whole

_STEADY_SECONDS = 0.12
_LONGEST_UNSTEADY_SECONDS = 0.6
# Once an ending is sure, its score is watched with looks that are this far apart.
_ENDING_LOOK_SECONDS = 0.125
_PATIENCE_SHARE = 0.15
_RESUME_SECONDS = 1
_GLANCE_SECONDS = 0.2
# A game that starts by itself may begin with a splash screen, so all that it first shows counts as play.
_OPENING_SECONDS = 2


@dataclass(frozen=True)
class Limits:
    """Says when to cut an episode off, in game seconds."""

    seconds: float | None = None
    stall_seconds: float | None = None
    """The longest time for which the score may stay at or below its best."""
    stuck_seconds: float | None = None
    """The longest time for which the game may show nothing new."""

    def cut_off(self, when: float, last_progress: float) -> bool:
        # The allowed stall grows with progress, so that a policy has time to pass a late obstacle.
        patience = max(self.stall_seconds or math.inf, _PATIENCE_SHARE * last_progress)
        return when >= (self.seconds or math.inf) or when - last_progress >= patience


class Transition(NamedTuple):
    """The result of one step."""

    observation: Observation
    reward: float
    """The change in fitness, by the calibration's weights and from confirmed scores only."""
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
        self._name = game.name
        self._calibration = calibration = game.calibration.deciding_every(needs.decide_seconds)
        self._stage, self._needs, self._callbacks = stage, needs, callbacks
        self.reader = Reader(game)
        self._resetter = GameResetter(game, stage, self.reader)
        self._guard = RestartGuard(calibration)
        self._schedule = ReadSchedule(calibration, self.reader, needs, stage.realtime)
        self._image_areas = {
            name: each if isinstance(each, Area) else thumbnail_area(calibration.size, each)
            for name, each in needs.images.items()
        }
        self._glance = glance_area(calibration.size, self._image_areas.values())
        playing = (rule for rule in calibration.phases if rule.phase == "playing")
        self._assumes_play = any(not rule.probes for rule in playing)
        self._input_state = functools.lru_cache(maxsize=64)(calibration.input_state)
        self._step_offset = self._starting_wall = self._stepping_wall = 0.0
        self.frame, self.reading = Frame(0, {}), Reading(None, None, {})
        self.end: End | None = None
        self.loss: StageLostError | None = None
        """Why the episode ended as `lost`."""
        self.on_game_start: Callable[[], None] | None = None

    def reset(self, seed: int, limits: Limits | None = None, *, under_way: bool = False) -> Observation:
        """Start a new game, unless one is `under_way` from the next frame on, as in a recording."""
        self._seed, self._limits, self._began_wall = seed, limits or Limits(), time.perf_counter()
        for callback in self._callbacks:
            callback.on_episode_start(seed)
        if not under_way:
            self._resetter.new_game(seed)
        if self.on_game_start:
            self.on_game_start()
        self._starting_wall, self._stepping_wall = time.perf_counter() - self._began_wall, 0.0
        self.reader.reset()
        self._schedule.reset()
        self._guard.reset()
        self._measures = Measures(self._calibration.measures)
        self.end = self.loss = None
        self._scorekeeper = Scorekeeper(self._calibration, self.reader)
        self._may_resume = bool(self._calibration.steps.resume) and not under_way
        self._waiting_since: float | None = None
        self.time = self.stale_seconds = self._waited = self._progress_time = self._fitness = 0.0
        self._best_score = -math.inf
        self._recogniser, self._novelty = PlayRecogniser(), Novelty()
        self._looks_like_play, self._glanced_at = True, -math.inf
        self._hold(NO_ACTION, self._schedule.full.areas)
        self._began = self.frame.time
        # A page may greet a new game with an alert.
        self.frame = replace(self.frame, ended=None)
        self._note(self._schedule.full, self.reader.read(self.frame, self._schedule.full))
        frozen_seconds = self._calibration.timing.frozen_seconds
        self._watchdog = Watchdog(self._stage, frozen_seconds, self._schedule.minimal.areas, self.frame)
        self._diagnostics = EpisodeDiagnostics(self._calibration, self._needs.values, self.reading.values)
        return self.observe()

    @property
    def score(self) -> float | None:
        """The score confirmed so far, or the final one after the end. None if that is in doubt or lost."""
        if self.end == "lost":
            return None
        return self._scorekeeper.final() if self.end else self.running_score

    @property
    def running_score(self) -> float:
        return self._scorekeeper.running

    def step(self, action: Action) -> Transition:
        """Hold the action until the next decision is due, and then observe."""
        try:
            self._advance(action)
        except StageLostError as loss:
            self.end, self.loss = "lost", loss
        # A final score that is in doubt earns nothing more, and takes nothing back.
        measures = {"score": self.running_score} | self.measures()
        before, self._fitness = self._fitness, weighted_sum(self._calibration.training.fitness, measures)
        return Transition(self.observe(), self._fitness - before, self.end)

    def abandon(self) -> Transition:
        """End an interrupted episode as `lost`, for a caller that cannot play it again."""
        self.end = "lost"
        return Transition(self.observe(), 0, self.end)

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

        score = self.running_score if self.score is None else self.score
        step = StepInfo(self.time, self.frame, self.reading, score, action, self._stage.realtime, overlays)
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
        score = {} if self.score is None else {"score": self.score}
        return score | {"seconds": self.time, "won": float(self.end == "won")} | self._measures.results()

    def costs(self) -> Costs:
        return Costs(starting=self._starting_wall, stepping=self._stepping_wall)

    def record(self) -> EpisodeRecord:
        assert self.end
        return EpisodeRecord(
            seed=self._seed,
            score=self.score,
            end=self.end,
            game_seconds=self.time,
            wall_seconds=time.perf_counter() - self._began_wall,
            measures=self.measures(),
            symptoms=self._diagnostics.found(self.score is not None or self.end == "lost"),
        )

    def save_failure(self, label: str) -> Path | None:
        """Save the game's picture with what is read on it, and return its path. The episode cannot go on.

        If the stage does not answer, only the last frame's areas are shown.
        """
        if not wants_picture(self._name, label):
            return None
        frame, reading, plan = self.frame, self.reading, self.reader.plan_everything()
        with contextlib.suppress(ScreenbotError):
            frame = self._stage.step(NO_INPUT, 0, (*plan.areas, whole(self._calibration.size)))
            reading = self.reader.read(frame, plan)
        if not frame.pixels:
            return None
        return save_failure(self._name, label, draw_reading(frame, self._stage.view, self.reader, reading))

    def observe(self) -> Observation:
        """Return what the policy needs of the latest frame."""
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
            if self.frame.ended:
                self._end("over")
            return
        glances = plan.phase and self._is_glance_due()
        if glances and not self._looks_like_play:
            plan = self._schedule.full  # The score may show that it is play after all.
        self._hold(held, (*plan.areas, self._glance) if glances else plan.areas)
        # Further frames are taken while an ending is confirmed, and those hold no glance.
        glance = self.frame.pixels[self._glance].copy() if glances else None
        self._note(plan, self._recognised(self.reader.read(self.frame, plan), glances))
        self._count_step(action)
        self._schedule.note_read(plan, self.time)
        if self.frame.ended or self._scorekeeper.has_restarted:
            self._end("won" if self.reading.phase == "won" else "over")
        elif plan.phase:
            self._follow_phase()
        if glance is not None and not self.end:
            self._check_novelty(glance)
        if not self.end:
            self._watchdog.check_pixels(self.frame, self._waiting_since is not None)
            if is_last and self._limits.cut_off(soon, self._progress_time):
                self._cut_off()

    def _is_glance_due(self) -> bool:
        is_wanted = self._assumes_play or self._limits.stuck_seconds is not None
        return is_wanted and self.time - self._glanced_at >= _GLANCE_SECONDS

    def _recognised(self, reading: Reading, has_glanced: bool) -> Reading:
        """Return the reading with no phase, if play was only assumed and the picture is not like it."""
        if has_glanced:
            self._glanced_at = self.time
        if not (self._assumes_play and reading.phase == "playing"):
            return reading
        if has_glanced:
            picture = self.frame.pixels[self._glance]
            is_known = reading.score is not None or self.time < _OPENING_SECONDS
            self._looks_like_play = self._recogniser.recognises(picture, is_known)
        return reading if self._looks_like_play else replace(reading, phase=None)

    def _check_novelty(self, glance: Pixels) -> None:
        if (limit := self._limits.stuck_seconds) is None:
            return
        score = self.running_score if self._calibration.score else None
        self.stale_seconds = stale = self._novelty.stale_seconds(self.time, glance, score)
        if stale >= limit:
            self._scorekeeper.set_seconds_of_play(max(0, self.time - self._waited - stale))
            self._end("stuck")

    def _count_step(self, action: Action) -> None:
        before, self.time = self.time, self.frame.time - self._began
        self._diagnostics.add(action, self.time - before, self.reading.values)
        if self._waiting_since is not None:  # Waiting is neither play nor a stall.
            self._waited += self.time - before
            self._progress_time += self.time - before
        elif self._watchdog.game_unrecognised:
            self._waited += self.time - before
        scorekeeper = self._scorekeeper
        scorekeeper.set_seconds_of_play(self.time - self._waited)
        if scorekeeper.running > self._best_score:
            self._best_score = scorekeeper.running
            self._progress_time = max(self._progress_time, scorekeeper.running_since(self.time))

    def _follow_phase(self) -> None:
        phase = self.reading.phase
        try:
            self._watchdog.check_phase(self.frame.time, phase is not None)
        except GameVanishedError:
            if self._stage.realtime or not self._assumes_play:
                raise
            self._end("stuck")  # Nothing can cover a stepped page, so this screen is the game's own.
        if phase == "playing":
            self._waiting_since = None
        elif phase == "waiting":
            if self._waiting_since is None:
                self._waiting_since = self.time
            elif self._may_resume and self.time - self._waiting_since >= _RESUME_SECONDS:
                self._waiting_since = self.time
                self._resetter.resume()
        elif phase:
            self._confirm_ending()

    def _confirm_ending(self) -> None:
        """Read an ending until it stops changing, as one frame can mislead."""
        began = since = self.frame.time
        phase, shown, plan = self.reading.phase, None, self._schedule.ending
        while (
            self.frame.time - since < _STEADY_SECONDS and self.frame.time - began < _LONGEST_UNSTEADY_SECONDS
        ):
            self._send(self._guard.at_ending(), plan.areas)
            reading = self.reader.read(self.frame, plan)
            goes_on = reading.phase in ("playing", "waiting")
            if goes_on and self._scorekeeper.has_fallen(reading):
                break  # A key that was on its way has started the next game.
            self._note(plan, reading)
            if goes_on:
                return
            # An ending still counts if the start screen follows it.
            phase = reading.phase if reading.phase in ("over", "won") else phase
            if shown != (shown := (reading.phase, reading.score)):
                since = self.frame.time
            if self.frame.ended:
                break
        else:
            self._await_final_score(self._guard.at_ending, _ENDING_LOOK_SECONDS, has_ended=True)
        self._end("won" if phase == "won" else "over")

    def _cut_off(self) -> None:
        self._await_final_score(lambda: self._guard.in_play(NO_INPUT), 0, has_ended=False)
        self._end("limit")

    def _await_final_score(
        self, inputs: Callable[[], InputState], seconds: float, *, has_ended: bool
    ) -> None:
        """Read on while the score is hidden, counts up or may be about to."""
        scorekeeper, plan = self._scorekeeper, self._schedule.ending
        stopped_at = self.frame.time - self._began
        while scorekeeper.wants_more(self.frame.time - self._began, stopped_at):
            # A start screen may still show the last game's score, with its last points.
            is_gone = self.reading.score is None or scorekeeper.has_fallen(self.reading)
            if self.frame.ended or scorekeeper.has_restarted or (self.reading.phase == "ready" and is_gone):
                break
            self._step_offset = max(0, seconds - self._calibration.timing.decide_seconds)
            self._send(inputs(), plan.areas)
            reading = self.reader.read(self.frame, plan)
            if has_ended and reading.phase in ("playing", "waiting"):
                break  # The next game has begun.
            has_ended |= reading.phase in ("over", "won")
            self.reading = reading
            scorekeeper.add(self.frame.time - self._began, self.frame, plan, reading)

    def _end(self, end: End) -> None:
        if self.frame.ended == "alert":  # A page finishes its game once its alert is gone.
            self._stage.step(NO_INPUT, _ENDING_LOOK_SECONDS, (self._glance,))
        self._stage.step(NO_INPUT, 0, ())
        self.end = end

    def _note(self, plan: ReadPlan, reading: Reading) -> None:
        self.reading = reading
        self._scorekeeper.add(self.frame.time - self._began, self.frame, plan, reading)
        # A start screen shows the next game's values, and so may a page that has ended itself.
        if reading.phase != "ready" and not self.frame.ended:
            self._measures.add(self.frame.time, reading.values)

    def _extrapolate(self, action: Action) -> None:
        self._hold(action, ())
        self.reading = self.reader.extrapolate(self.frame.time, self._schedule.minimal)
        self._measures.add(self.frame.time, self.reading.values)

    def _hold(self, action: Action, areas: tuple[Area, ...]) -> None:
        self._send(self._guard.in_play(self._input_state(action)), areas)

    def _send(self, inputs: InputState, areas: tuple[Area, ...]) -> None:
        if self._image_areas or self._callbacks:
            requested = (area for callback in self._callbacks for area in callback.areas())
            areas = tuple(dict.fromkeys((*areas, *self._image_areas.values(), *requested)))
        seconds, self._step_offset = self._calibration.timing.decide_seconds + self._step_offset, 0
        began = time.perf_counter()
        self.frame = self._stage.step(inputs, seconds, areas)
        self._stepping_wall += time.perf_counter() - began
        for callback in self._callbacks:
            callback.on_frame(self.frame, self._stage.view)
