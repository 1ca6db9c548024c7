"""The Gymnasium environment."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Episode, Limits
from screenbot.env.runner import EpisodeRunner, show_failure
from screenbot.env.stage_choice import unattended_launch
from screenbot.env.study import studied_vision, study_area
from screenbot.policies.network import Memory, pointer_at
from screenbot.policies.object_table import OBJECT_COLUMNS, OBJECT_ROWS, ObjectTable
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, EpisodeInterruptedError, NotFoundError, require_positive
from screenbot.spec.geometry import Area
from screenbot.spec.images import ImageSpec, Pixels
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.protocols import NO_NEEDS, Action, Needs, Observation
from screenbot.spec.training import Training
from screenbot.stages.launch import make_launch
from screenbot.stages.network.folder import one_visit
from screenbot.store.failures import see_picture
from screenbot.store.files import validated
from screenbot.store.games import load_game
from screenbot.store.training import layered_training
from screenbot.vision.images import whole

_MAX_DISCRETE_BUTTONS = 16
_UNBOUNDED = np.finfo(np.float32).max


class GameEnv(gymnasium.Env[Pixels, Any]):
    """A game as a Gymnasium environment.

    A step's reward is the change in fitness, so an episode's rewards add up to its fitness. The browser
    starts at the first `reset` and ends at `close`.

    Args:
        game: The name of a game, or the folder of its calibration.
        obs_type: `"sensors"`, `"objects"` or `"pixels"`. By default, sensors if the calibration has an
            observation, and otherwise pixels. For objects, the first `reset` plays a little at random.
        observation: The calibration's observation to use. By default, the one that `train` uses.
        image_size: The width and height to which to shrink the pixels. Small objects stay visible.
        action_type: `"discrete"`, `"multi_binary"` or `"continuous"`.
        fitness: A weight for each measure. By default, the calibration's.
        seconds: The game time at which an episode is truncated.
        render_mode: With `"rgb_array"`, `render` returns the whole game.
        **launch: `stage`, `source`, `browser`, `reload_minutes`, `seat` and `online`,
            as for `screenbot.play`. By default the page is stepped, or played live if it cannot be stepped.

    Raises:
        BadInputError: An argument or the calibration is wrong.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        game: str | Path,
        *,
        obs_type: Literal["sensors", "objects", "pixels"] | None = None,
        observation: str | None = None,
        image_size: tuple[int, int] | None = None,
        action_type: Literal["discrete", "multi_binary", "continuous"] = "discrete",
        fitness: Mapping[str, float] | None = None,
        seconds: float | None = None,
        render_mode: Literal["rgb_array"] | None = None,
        **launch: Unpack[LaunchOptions],
    ) -> None:
        require_positive(seconds=seconds)
        _require_choice("obs_type", obs_type, None, "sensors", "objects", "pixels")
        _require_choice("action_type", action_type, "discrete", "multi_binary", "continuous")
        _require_choice("render_mode", render_mode, None, "rgb_array")
        make_launch(launch, "stepped")  # This refuses bad options now. The first reset chooses the stage.
        loaded = load_game(game)
        flags = {"observation": observation, "fitness": fitness}
        training = layered_training(loaded, loaded.calibration.training, [], None, flags)
        self._game, self._options = _read_at_every_step(loaded, training), launch
        calibration = self._game.calibration
        inputs = calibration.observations.get(training.observation or "", ())
        if obs_type == "sensors" and not inputs:
            raise BadInputError(f"{loaded.name} has no observations. Use obs_type='objects' or 'pixels'.")
        if obs_type in ("sensors", "objects") and image_size:
            raise BadInputError("image_size is for obs_type='pixels'.")

        self.buttons = calibration.actions
        """The names of the buttons, in the order of an action's bits."""
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": round(1 / calibration.timing.decide_seconds, 1)}
        self._whole = whole(calibration.size)
        self._sees_objects = obs_type == "objects"
        self._table: ObjectTable | None = None
        if self._sees_objects:
            self._needs = Needs(images={"game": study_area(calibration)})
            self.observation_space = spaces.Box(-1, 1, (OBJECT_ROWS, len(OBJECT_COLUMNS)), np.float32)
        elif image_size:
            image = validated(ImageSpec, {"size": image_size}, "image_size")
            self._needs = Needs(images={"game": image})
            self.observation_space = spaces.Box(0, 255, (image.size[1], image.size[0], 3), np.uint8)
        elif inputs and obs_type != "pixels":
            self._needs = Needs.of(inputs)
            high = np.array([1 if each.clip else _UNBOUNDED for each in inputs], np.float32)
            self.observation_space = spaces.Box(-high, high, dtype=np.float32)
        else:
            self._needs = NO_NEEDS
            self.observation_space = spaces.Box(0, 255, self._whole.shape, np.uint8)
        self.action_space = _action_space(action_type, len(self.buttons), calibration.pointer)

        self._memory = Memory(inputs)
        self._limits = Limits(seconds or training.longest_seconds or training.seconds, training.stall_seconds)
        self._callbacks = [_CaptureArea(self._whole)] if render_mode or self._needs == NO_NEEDS else []
        self._runner: EpisodeRunner | None = None
        self._visit = contextlib.ExitStack()
        self._episode: Episode | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Pixels, dict[str, Any]]:
        """Start a game, and return its first observation and `info`.

        Raises:
            NotFoundError: The browser or the game is missing, or the game does not start.
        """
        super().reset(seed=seed)
        game, self._episode = self._game, None
        self._memory.reset()
        if not self._runner:
            self._visit.enter_context(one_visit())
            self._runner = EpisodeRunner(game, unattended_launch(game, self._options))
        if self._sees_objects and not self._table:
            area, seconds = study_area(game.calibration), game.calibration.timing.decide_seconds
            self._table = ObjectTable(studied_vision(self._runner), area, seconds)
        if self._table:
            self._table.reset()
        try:
            episode = Episode(game, self._runner.stage, self._needs, self._callbacks)
            observation = episode.reset(int(self.np_random.integers(2**32)), self._limits)
        except EpisodeInterruptedError as cause:
            see = see_picture(episode.save_failure("not-played"))
            hint = f"`screenbot doctor {game.name}` tries the calibration"
            raise NotFoundError(f"{cause}. {hint}.{see}") from None
        except NotFoundError:
            self.close()  # The next reset opens the game again.
            raise
        self._episode = episode
        return self._as_array(episode, observation), _info(episode)

    def step(self, action: Any) -> tuple[Pixels, float, bool, bool, dict[str, Any]]:
        """Hold an action for one decision. Return the observation, reward, terminated, truncated and `info`.

        Raises:
            BadInputError: The action is not in `action_space`.
            gymnasium.error.ResetNeeded: No game is under way.
        """
        if not (episode := self._episode) or episode.end:
            raise gymnasium.error.ResetNeeded("No game is under way. Call reset() first.")
        try:
            transition = episode.step(self._decode(action))
        except EpisodeInterruptedError:
            transition = episode.abandon()
        if transition.end:
            show_failure(episode)
        if transition.end == "lost" and self._runner:
            self._runner.close()
        terminated = transition.end in ("over", "won")
        truncated = transition.end is not None and not terminated
        observation = self._as_array(episode, transition.observation)
        return observation, transition.reward, terminated, truncated, _info(episode)

    def render(self) -> Any:
        """Return the whole game in RGB, or None without a `render_mode`."""
        if self.render_mode is None:
            return None
        if not self._episode:
            raise gymnasium.error.ResetNeeded("There is nothing to show. Call reset() first.")
        return self._episode.frame.pixels[self._whole].copy()

    def close(self) -> None:
        """End the browser. A later `reset` starts another."""
        self._episode = None
        if self._runner:
            self._runner.close()
        self._visit.close()

    def _decode(self, action: Any) -> Action:
        space, count = self.action_space, len(self.buttons)
        try:
            if isinstance(space, spaces.Box):
                levels = np.asarray(action, float).reshape(space.shape)
                held, pointer = levels[:count] > 0, levels[count:]
            elif isinstance(space, spaces.Dict):
                held = _held(space["buttons"], action["buttons"], count)
                levels = pointer = np.asarray(action["pointer"], float).reshape(2)
            else:
                held, levels = _held(space, action, count), np.zeros(0)
                pointer = levels
            if not np.isfinite(levels).all():
                raise ValueError
        except (KeyError, IndexError, TypeError, ValueError):
            raise BadInputError(f"The action {action!r} is not in {space}.") from None
        buttons = frozenset(name for name, is_down in zip(self.buttons, held, strict=True) if is_down)
        return Action(
            buttons, pointer_at(pointer[0], pointer[1], self._game.calibration.size) if len(pointer) else None
        )

    def _as_array(self, episode: Episode, observation: Observation) -> Pixels:
        if self._table:
            return self._table.read(observation.images["game"], observation.time)
        if self._needs.values:
            return np.array(self._memory.vector(observation.values, observation.time), np.float32)
        return observation.images["game"] if observation.images else episode.frame.pixels[self._whole].copy()


class _CaptureArea(Callback):
    """Adds one area to every frame."""

    def __init__(self, area: Area) -> None:
        self._area = area

    def areas(self) -> tuple[Area, ...]:
        return (self._area,)


def _info(episode: Episode) -> dict[str, Any]:
    # Vector environments gather each key into an array of floats, which cannot hold None.
    score = np.nan if episode.score is None else episode.score
    measures = {name: float(value) for name, value in episode.measures().items()}
    return {"score": float(score), "end": episode.end or "", "measures": measures}


def _require_choice(name: str, given: object, *choices: object) -> None:
    if given not in choices:
        raise BadInputError(f"There is no {name} {given!r}. Choose from {', '.join(map(repr, choices))}.")


def _action_space(action_type: str, buttons: int, pointer: bool) -> spaces.Space[Any]:
    if action_type == "continuous" or not buttons:
        return spaces.Box(-1, 1, (buttons + 2 * pointer,), np.float32)
    if action_type == "discrete" and buttons > _MAX_DISCRETE_BUTTONS:
        raise BadInputError(f"{buttons} buttons make too many actions. Use action_type='multi_binary'.")
    held: spaces.Space[Any] = (
        spaces.Discrete(2**buttons) if action_type == "discrete" else spaces.MultiBinary(buttons)
    )
    return spaces.Dict(buttons=held, pointer=spaces.Box(-1, 1, (2,), np.float32)) if pointer else held


def _held(space: spaces.Space[Any], action: Any, buttons: int) -> Any:
    if action not in space:
        raise ValueError
    return (
        [int(action) >> bit & 1 for bit in range(buttons)] if isinstance(space, spaces.Discrete) else action
    )


def _read_at_every_step(game: Game, training: Training) -> Game:
    """Return the game with all values read at every step, so that no reward or ending comes late."""
    always = dict.fromkeys(("look_seconds", "phase_seconds", "score_seconds"), 0)
    changes = {"timing": game.calibration.timing.model_copy(update=always), "training": training}
    return replace(game, calibration=game.calibration.model_copy(update=changes))
