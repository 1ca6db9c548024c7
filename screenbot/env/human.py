"""Runs a person's games through the episode loop, and reports their input as actions."""

import contextlib
import itertools
import logging
import math
import time
from collections.abc import Iterator, Sequence

import numpy as np

from screenbot.desktop.connection import has_display
from screenbot.desktop.listener import InputListener, listening_to_game_input
from screenbot.env.callbacks import Callback
from screenbot.env.episode import Episode, Limits
from screenbot.spec.calibration import Calibration, Game
from screenbot.spec.errors import BadInputError, EpisodeInterruptedError, NotFoundError
from screenbot.spec.inputs import MOUSE, NO_INPUT, InputState, nearest_inside
from screenbot.spec.launch import Launch, LaunchOptions, StageName
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Policy, Stage
from screenbot.spec.results import EpisodeRecord
from screenbot.stages.launch import make_launch
from screenbot.stages.live.stage import LiveStage
from screenbot.vision.images import whole

log = logging.getLogger(__name__)

_BETWEEN_GAMES_SECONDS = 1.5
_WAIT_SECONDS = 0.1
_POLLS_PER_SEARCH = 10
_TRIES = 3


class HumanPolicy(Policy):
    """Reports what a person does, as actions. It decides nothing."""

    def __init__(self, game: Game, stage: LiveStage, listener: InputListener, title: str) -> None:
        self._stage, self._listener, self._title = stage, listener, title
        self._calibration = game.calibration
        self._mouse_was_down = self._pressed_inside = False

    def is_present(self) -> bool:
        return self._stage.has_focus()

    def reset(self, seed: int) -> None:
        self._listener.claim()
        self._stage.announce(self._title)

    def act(self, observation: Observation) -> Action:
        state = self._listener.take()
        # The focus is checked last, so that neither the frame nor the input can be another window's.
        if not self.is_present():
            raise EpisodeInterruptedError("the game lost the focus")
        if not state.pointer:
            return action_of(self._calibration, state)
        view = self._stage.view
        x, y = (state.pointer[0] - view.left) / view.scale, (state.pointer[1] - view.top) / view.scale
        if state.mouse_down and not self._mouse_was_down:
            self._pressed_inside = 0 <= x < view.width and 0 <= y < view.size[1]
        self._mouse_was_down = state.mouse_down
        is_down = state.mouse_down and self._pressed_inside
        return action_of(
            self._calibration, InputState(state.keys, nearest_inside((x, y), view.size), is_down)
        )


def action_of(calibration: Calibration, state: InputState) -> Action:
    """Return the action that a person's input makes. Its pointer is in the game's pixels."""
    buttons = {action: calibration.buttons[action] for action in calibration.actions}
    held = {action for action, button in buttons.items() if button in state.keys}
    if not (pointer := state.pointer):
        return Action(frozenset(held))
    if state.mouse_down:
        # A click holds the buttons that are bound to the mouse, or else the nearest fixed one.
        free = [action for action, button in buttons.items() if button == MOUSE]
        fixed = {action: each for action, each in buttons.items() if not isinstance(each, str)}
        held.update(free or sorted(fixed, key=lambda action: math.dist(fixed[action], pointer))[:1])
    return Action(frozenset(held), nearest_inside(pointer, calibration.size) if calibration.pointer else None)


@contextlib.contextmanager
def human_policy(game: Game, stage: LiveStage, title: str) -> Iterator[HumanPolicy]:
    """Listen to a person's input. If we opened the window, `title` tells them so in its title bar."""
    buttons = [game.calibration.buttons[action] for action in game.calibration.actions]
    keys = [each for each in buttons if isinstance(each, str) and each != MOUSE]
    with listening_to_game_input(
        stage.desktop, keys, len(keys) < len(buttons), game.calibration.pointer
    ) as listener:
        yield HumanPolicy(game, stage, listener, title)


class _TimeIsUpError(Exception):
    """The session's time limit has passed."""


class HumanSession:
    """Starts each game for a person to play.

    A bot replays an interrupted game from the start. A person continues it, and the rest counts as a new
    episode.
    """

    def __init__(
        self,
        game: Game,
        stage: Stage,
        person: HumanPolicy,
        needs: Needs,
        callbacks: Sequence[Callback],
    ) -> None:
        self._game, self._stage, self._person, self._callbacks = game, stage, person, callbacks
        self._episode = Episode(game, stage, needs, callbacks)
        self._deadline = math.inf

    def games(self, limits: Limits, minutes: float | None) -> Iterator[EpisodeRecord]:
        """Yield each game's record as it ends. After one that is `lost`, raise the cause."""
        self._deadline = time.monotonic() + 60 * (minutes or math.inf)
        with contextlib.suppress(_TimeIsUpError):
            while True:
                yield self._play_through(limits)
                if self._episode.loss:
                    raise self._episode.loss
                time.sleep(_BETWEEN_GAMES_SECONDS)

    def _play_through(self, limits: Limits) -> EpisodeRecord:
        under_way, tries = False, _TRIES
        while True:
            self._check_time()
            try:
                observation = self._episode.reset(0, limits, under_way=under_way)
                tries = _TRIES
                return self._play(observation)
            except EpisodeInterruptedError as cause:
                if not (tries := tries - 1):
                    hint = f"`screenbot doctor {self._game.name}` tries the calibration"
                    raise NotFoundError(f"No game could be started: {cause}. {hint}.") from None
                log.warning("Interrupted: %s.", cause)
                under_way = self._await_return()

    def _play(self, observation: Observation) -> EpisodeRecord:
        episode, person = self._episode, self._person
        person.reset(0)
        while not episode.end:
            self._check_time()
            episode.notify_step(person.act(observation), person)
            observation = episode.step(NO_ACTION).observation
        return episode.finish(person)

    def _await_return(self) -> bool:
        """Wait for the person without calling the callbacks. Return whether their game is still in play."""
        reader, area = self._episode.reader, whole(self._game.calibration.size)
        plan, before = reader.plan(phase=True), None
        for count in itertools.count(1):
            self._check_time()
            with contextlib.suppress(EpisodeInterruptedError):
                frame = self._stage.step(NO_INPUT, _WAIT_SECONDS, (*plan.areas, area))
                phase, picture = reader.read(frame, plan).phase, frame.pixels[area]
                is_paused = (
                    phase == "playing"
                    and self._detects_pauses
                    and (before is None or np.array_equal(picture, before))
                )
                if phase and not is_paused and self._person.is_present():
                    break
                before = picture
                if not phase and not count % _POLLS_PER_SEARCH:
                    self._stage.find()
        return phase == "playing"

    @property
    def _detects_pauses(self) -> bool:
        return self._game.calibration.timing.frozen_seconds is not None

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise _TimeIsUpError


def launch_for_person(options: LaunchOptions, default_stage: StageName = "window") -> Launch:
    """Build a launch whose stage a person can see."""
    if (stage := options.get("stage")) in ("virtual", "stepped"):
        raise BadInputError(f"A person cannot see the {stage} stage. Use --stage window or --stage screen.")
    launch = make_launch(options, default_stage)
    if not has_display():
        raise NotFoundError("There is no display for a person to play on. Run this on a desktop.")
    return launch


def describe_action(game: Game, action: str) -> str:
    """Return an action's name with its key or click, for a message."""
    button = game.calibration.buttons[action]
    is_key = isinstance(button, str) and button != MOUSE
    return f"{action} (the {str(button).capitalize()} key)" if is_key else f"{action} (a click)"


def describe_controls(game: Game) -> str:
    """Return the game's controls as a list for a message."""
    buttons = (describe_action(game, action) for action in game.calibration.actions)
    return ", ".join([*buttons, *["the pointer"] * game.calibration.pointer])
