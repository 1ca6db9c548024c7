"""Plays genomes on a stage, and repeats any episode that is interrupted."""

import contextlib
import logging
import time
from collections.abc import Callable, Sequence
from typing import Self

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Episode, Limits
from screenbot.env.rollouts import FilmedPolicy
from screenbot.env.watchdog import GameVanishedError
from screenbot.policies.factory import build_policy
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError, FocusLostError, NotFoundError, StageLostError
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Policy, Stage, problems_of
from screenbot.spec.results import Costs, EpisodeRecord
from screenbot.spec.rollout import Rollout
from screenbot.spec.trajectory import ChoosingPolicy, Trajectory, TrajectoryBuilder
from screenbot.stages.browser.devtools import PageError
from screenbot.stages.factory import open_stage
from screenbot.store.failures import see_picture

log = logging.getLogger(__name__)

_TRIES = 3
# A person may be busy with the desktop, or a frozen browser that is not ours may come back.
_LIVE_TRIES = 12
_REOPEN_SECONDS = 1
_STILL_SECONDS = 1
_MOST_LOST_IN_A_ROW = 3


class NotPlayedError(NotFoundError):
    """Every try at an episode was interrupted."""


_FAULTS_OF_THE_GAME = (NotPlayedError, GameVanishedError, PageError)


def show_failure(episode: Episode) -> None:
    """If an episode ended with its game lost or its score in doubt, save the picture and log its path."""
    if episode.loss:
        if isinstance(episode.loss, GameVanishedError) and (path := episode.save_failure("vanished")):
            log.warning("No phase matches what the game shows.%s", see_picture(path))
    elif episode.score is None and (path := episode.save_failure("score")):
        log.warning("The final score could not be read with confidence.%s", see_picture(path))


class EpisodeRunner:
    """Opens its stage when first needed, and closes it as a context manager."""

    def __init__(self, game: Game, launch: Launch, callbacks: Sequence[Callback] = ()) -> None:
        self.game, self.launch, self._callbacks = game, launch, callbacks
        self._stack = contextlib.ExitStack()
        self._stage: Stage | None = None
        self._has_played = False
        self._costs: Costs | None = None
        self._lost_in_a_row = 0
        self.loss: NotFoundError | None = None
        """Why the last episode ended as `lost`."""
        self.why_stuck: str | None = None
        """Why the last episode ended as `stuck`."""
        self.has_stood_still = False
        """The last episode was cut off in a game that had long shown nothing new."""
        self.on_game_start: Callable[[], None] | None = None
        self.keeps_trajectories = False
        self.trajectory: Trajectory | None = None
        """The last episode's steps, if they are kept and its policy can be learned from."""
        self.filmed_area: Area | None = None
        self.rollout: Rollout | None = None
        """The last episode, if an area of it is filmed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._stage = None
        # Pass the error on, so that the stage can turn a closed display into a clear message.
        self._stack.__exit__(type(error) if error else None, error, error.__traceback__ if error else None)

    def close(self) -> None:
        with contextlib.suppress(NotFoundError):
            self.__exit__(None, None, None)

    @property
    def stage(self) -> Stage:
        if self._stage is None:
            self._stage = self._stack.enter_context(open_stage(self.game.page, self.launch))
        return self._stage

    def play(self, genome: Genome, seed: int, limits: Limits | None = None) -> EpisodeRecord:
        """Play one episode with a genome, and repeat it if it is interrupted."""
        for callback in self._callbacks:
            callback.on_genome(genome)
        policy = build_policy(genome, self.game.calibration, self.launch.realtime)
        return self.play_policy(policy, seed, limits)

    def play_policy(self, policy: Policy, seed: int, limits: Limits | None = None) -> EpisodeRecord:
        """Play one episode with a policy, and repeat it if it is interrupted."""
        if self.filmed_area:
            policy = FilmedPolicy(policy, self.filmed_area, self.game.calibration.actions)
        episode = Episode(self.game, self.stage, policy.needs, self._callbacks)
        episode.on_game_start = self.on_game_start
        tries = self._tries
        while True:
            try:
                record = self._play_once(episode, policy, seed, limits)
            except EpisodeInterruptedError as cause:
                # Without the focus, the picture could be that of another of the user's windows.
                is_fault = not isinstance(cause, FocusLostError)
                tries -= is_fault
                label = "interrupted" if tries else "not-played"
                see = see_picture(episode.save_failure(label)) if is_fault else ""
                if not tries:
                    hint = f"`screenbot doctor {self.game.name}` tries the calibration"
                    failure = f"No game could be played through: {cause}.{problems_of(self.stage)}"
                    raise NotPlayedError(f"{failure} {hint}.{see}") from None
                log.warning("Playing the episode again: %s.%s", cause, see)
            else:
                self.loss, self._has_played = episode.loss, self._has_played or not episode.loss
                self._costs = episode.costs()
                self.why_stuck = self._explain_stuck(episode) if record.end == "stuck" else None
                is_cut_off = record.end in ("limit", "stuck")
                self.has_stood_still = is_cut_off and episode.stale_seconds >= _STILL_SECONDS
                show_failure(episode)
                return record

    def play_through(self, genome: Genome, seed: int, limits: Limits | None = None) -> EpisodeRecord:
        """Play as `play` does, but open a lost game again and repeat the episode.

        A stepped game that is itself at fault would fail in the same way again. That episode ends as `lost`,
        and the error is raised only if several do so in a row.
        """
        tries, began = self._tries, time.perf_counter()
        while True:
            try:
                record = self.play(genome, seed, limits)
                if self.loss:
                    raise self.loss
                self._lost_in_a_row = 0
                return record.model_copy(update={"costs": self._costs})
            except NotFoundError as cause:
                if isinstance(cause, _FAULTS_OF_THE_GAME) and not self.launch.realtime:
                    return self._give_up(cause, seed, time.perf_counter() - began)
                # If no episode has ever run, the set-up is at fault and trying again does not help.
                was_lost = isinstance(cause, StageLostError) and self._stage is not None
                if not (tries := tries - 1) or not (self._has_played or self.loss or was_lost):
                    raise
                log.warning("%s. Opening the game again.", str(cause).partition(". ")[0].rstrip("."))
                self.close()
                time.sleep(_REOPEN_SECONDS)

    def _explain_stuck(self, episode: Episode) -> str:
        problems = problems_of(self.stage)
        see = see_picture(episode.save_failure("stuck"))
        if problems.errors:
            return f"The game has stopped, as its script failed with {problems.errors[-1].rstrip('.')}.{see}"
        return f"The game stays on a screen that the bot cannot leave, and shows nothing new.{problems}{see}"

    def _give_up(self, cause: NotFoundError, seed: int, wall_seconds: float) -> EpisodeRecord:
        self._lost_in_a_row += 1
        # A page that could not even be opened has no other episode to offer.
        if self._lost_in_a_row >= _MOST_LOST_IN_A_ROW or not (self._stage or self._has_played):
            raise cause
        log.warning("An episode is left out. %s", cause)
        self.close()
        self.trajectory = self.rollout = None
        return EpisodeRecord(
            seed=seed, score=None, end="lost", game_seconds=0, wall_seconds=wall_seconds, measures={}
        )

    def _play_once(self, episode: Episode, policy: Policy, seed: int, limits: Limits | None) -> EpisodeRecord:
        self.trajectory = self.rollout = None
        if isinstance(policy, FilmedPolicy):
            film = policy.builder
            record = episode.play(policy, seed, limits, lambda transition: film.add_reward(transition.reward))
            self.rollout = film.build(terminated=record.end == "over")
            return record
        if not (self.keeps_trajectories and isinstance(policy, ChoosingPolicy)):
            return episode.play(policy, seed, limits)
        builder = TrajectoryBuilder(policy)
        record = episode.play(policy, seed, limits, lambda transition: builder.add(transition.reward))
        self.trajectory = builder.build(terminated=record.end == "over")
        return record

    @property
    def _tries(self) -> int:
        return _LIVE_TRIES if self._has_played and self.launch.realtime else _TRIES
