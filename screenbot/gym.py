"""Every game as a Gymnasium environment.

env = gymnasium.make("screenbot.gym:screenbot/GAME-v0")
env = gymnasium.make("screenbot.gym:screenbot/game-v0", game="path/to/calibration", obs_type="pixels")
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from screenbot.api.launch import make_launch, require_positive
from screenbot.api.settings import layered_training
from screenbot.control.network import Memory
from screenbot.episode.loop import Episode, Limits
from screenbot.episode.player import Player
from screenbot.episode.watch import Watcher
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, NotFoundError, SpoiledError
from screenbot.spec.geometry import Area
from screenbot.spec.launch import StageName
from screenbot.spec.protocols import Action, Pixels
from screenbot.store.games import game_folders, load_game
from screenbot.vision.images import whole

try:
    import gymnasium
    from gymnasium import spaces
except ImportError:
    raise ImportError(
        "screenbot.gym needs Gymnasium. In screenbot's checkout, run pip install '.[gym]'."
    ) from None

__all__ = ["GameEnv"]

_MOST_DISCRETE_BUTTONS = 16
_UNBOUNDED = np.finfo(np.float32).max


class GameEnv(gymnasium.Env[Pixels, Any]):
    """A game, seen through its sensors or as pixels, and played by its buttons.

    A step's reward is the change in fitness, so an episode's rewards add up to its fitness.
    The browser starts at the first `reset`, and ends at `close`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        game: str | Path,
        *,
        obs_type: Literal["sensors", "pixels"] | None = None,
        observation: str | None = None,
        action_type: Literal["discrete", "multi_binary"] = "discrete",
        fitness: Mapping[str, float] | None = None,
        seconds: float | None = None,
        stage: StageName = "stepped",
        source: str | Path | None = None,
        browser: str | Path | None = None,
        seat: str | None = None,
        render_mode: Literal["rgb_array"] | None = None,
    ) -> None:
        require_positive(seconds=seconds)
        _require_choice("obs_type", obs_type, None, "sensors", "pixels")
        _require_choice("action_type", action_type, "discrete", "multi_binary")
        _require_choice("render_mode", render_mode, None, "rgb_array")
        loaded = _read_at_every_step(load_game(game))
        calibration = loaded.calibration
        flags = {"observation": observation, "fitness": fitness}
        training = layered_training(loaded, calibration.training, [], None, flags)
        inputs = calibration.observations.get(training.observation or "", ())
        if obs_type == "sensors" and not inputs:
            raise BadInputError(f"{loaded.name} has no observations. Use obs_type='pixels'.")

        self.buttons = calibration.actions
        """The names of the buttons, in the order of an action's bits."""
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": round(1 / calibration.timing.decide_seconds, 1)}
        self._inputs = () if obs_type == "pixels" else inputs
        self._whole = whole(calibration.size)
        if self._inputs:
            high = np.array([1 if each.clip else _UNBOUNDED for each in inputs], np.float32)
            self.observation_space = spaces.Box(-high, high, dtype=np.float32)
        else:
            self.observation_space = spaces.Box(0, 255, self._whole.shape, np.uint8)
        self.action_space = _action_space(action_type, len(self.buttons))

        self._weights, self._memory = training.fitness, Memory(self._inputs)
        self._limits = Limits(seconds or training.longest_seconds or training.seconds, training.stall_seconds)
        self._player = Player(loaded, make_launch(stage, source, browser, None, muted=True, seat=seat))
        self._watchers = [_Fetch(self._whole)] if render_mode or not self._inputs else []
        self._episode: Episode | None = None
        self._fitness = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Pixels, dict[str, Any]]:
        super().reset(seed=seed)
        self._episode, self._fitness = None, 0.0
        self._memory.reset()
        game, observed = self._player.game, [each.value for each in self._inputs]
        try:
            episode = Episode(game, self._player.stage, observed, self._watchers)
            episode.reset(int(self.np_random.integers(2**32)), self._limits)
        except SpoiledError as cause:
            raise NotFoundError(f"{cause}. `screenbot doctor {game.name}` tries the calibration.") from None
        except NotFoundError:
            self.close()  # So that the next reset opens the game anew.
            raise
        self._episode = episode
        return self._observe(episode), _info(episode)

    def step(self, action: Any) -> tuple[Pixels, float, bool, bool, dict[str, Any]]:
        if not (episode := self._episode) or episode.end:
            raise gymnasium.error.ResetNeeded("No game is under way. Call reset() first.")
        try:
            episode.step(self._held(action))
        except SpoiledError:
            episode.end = "lost"
        if episode.end == "lost":
            self._player.close()
        info, before = _info(episode), self._fitness
        self._fitness = sum(weight * info["measures"][name] for name, weight in self._weights.items())
        terminated, truncated = episode.end in ("over", "won"), episode.end in ("limit", "lost")
        return self._observe(episode), self._fitness - before, terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if not self._episode:
            raise gymnasium.error.ResetNeeded("There is nothing to show. Call reset() first.")
        return self._episode.frame.pixels[self._whole].copy()

    def close(self) -> None:
        self._episode = None
        self._player.close()

    def _held(self, action: Any) -> Action:
        if action not in self.action_space:
            raise BadInputError(f"The action {action!r} is not in {self.action_space}.")
        if isinstance(self.action_space, spaces.Discrete):
            action = [int(action) >> bit & 1 for bit in range(len(self.buttons))]
        return frozenset(name for name, is_down in zip(self.buttons, action, strict=True) if is_down)

    def _observe(self, episode: Episode) -> Pixels:
        if self._inputs:
            return np.array(self._memory.vector(episode.reading.values, episode.time), np.float32)
        return episode.frame.pixels[self._whole].copy()


class _Fetch(Watcher):
    def __init__(self, area: Area) -> None:
        self._area = area

    def areas(self) -> tuple[Area, ...]:
        return (self._area,)


def _info(episode: Episode) -> dict[str, Any]:
    return {"score": episode.score, "end": episode.end or "", "measures": episode.measures()}


def _action_space(action_type: str, buttons: int) -> spaces.Space[Any]:
    if action_type == "multi_binary":
        return spaces.MultiBinary(buttons)
    if buttons > _MOST_DISCRETE_BUTTONS:
        raise BadInputError(f"{buttons} buttons make too many actions. Use action_type='multi_binary'.")
    return spaces.Discrete(2**buttons)


def _require_choice(name: str, given: object, *choices: object) -> None:
    if given not in choices:
        raise BadInputError(f"There is no {name} {given!r}. Choose from {', '.join(map(repr, choices))}.")


def _read_at_every_step(game: Game) -> Game:
    """A learner needs each reward and each ending at the step that earned it."""
    always = dict.fromkeys(("look_seconds", "phase_seconds", "score_seconds"), 0)
    timing = game.calibration.timing.model_copy(update=always)
    return Game(game.name, game.calibration.model_copy(update={"timing": timing}), game.files)


def _register() -> None:
    games: dict[str, dict[str, str]] = {"game": {}}
    games |= {name: {"game": str(folder.absolute())} for name, folder in game_folders().items()}
    for name, arguments in games.items():
        if re.fullmatch(r"[\w.-]+", name):  # Gymnasium takes no other names.
            gymnasium.register(f"screenbot/{name}-v0", f"{__name__}:GameEnv", kwargs=arguments)


_register()
