"""Registers every game as a Gymnasium environment.

env = gymnasium.make("screenbot.gym:screenbot/GAME-v0")
env = gymnasium.make("screenbot.gym:screenbot/game-v0", game="path/to/calibration", obs_type="pixels")
env = gymnasium.make("screenbot.gym:screenbot/page-v0", source="game/index.html", obs_type="objects")
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from screenbot.policies.object_table import OBJECT_COLUMNS
from screenbot.spec.launch import LaunchOptions
from screenbot.store.games import USER_CALIBRATIONS, game_folders

try:
    import gymnasium
except ImportError:
    raise ImportError(
        "screenbot.gym needs Gymnasium. In screenbot's checkout, run pip install '.[gym]'."
    ) from None

from screenbot.env.gymnasium_env import GameEnv

__all__ = ["OBJECT_COLUMNS", "GameEnv", "PageEnv"]


class PageEnv(GameEnv):
    """A game from its address alone. It is calibrated into `./calibration`, unless that was done before.

    Args:
        source: The game's address or file.
        name: The calibration's name. By default, from the address.
        viewport: The width and height at which to show the page.
        buttons: The keys to test as controls, and `"mouse"`. By default, they are searched for.
        **arguments: Those of `GameEnv`.

    Raises:
        BadInputError: An argument is wrong.
        NotFoundError: The browser is missing, or the page shows no game that can be learned.
    """

    def __init__(
        self,
        source: str | Path,
        *,
        name: str | None = None,
        viewport: tuple[int, int] | None = None,
        buttons: Sequence[str] = (),
        **arguments: Any,
    ) -> None:
        from screenbot.api.learn import Preparation  # The calibrator is slow to import.

        launch = LaunchOptions(browser=arguments.get("browser"), online=arguments.get("online"))
        # The processes of a vector environment start together, and only the first is to calibrate.
        with FileLock(user_cache_path("screenbot", ensure_exists=True) / "calibrating.lock"):
            game = Preparation(str(source), name, launch)
            game.calibrate(viewport, buttons)
        super().__init__((USER_CALIBRATIONS / game.name).absolute(), **arguments)


def _register() -> None:
    gymnasium.register("screenbot/page-v0", f"{__name__}:PageEnv")
    games: dict[str, dict[str, str]] = {"game": {}}
    games |= {name: {"game": str(folder.absolute())} for name, folder in game_folders().items()}
    for name, arguments in games.items():
        if name != "page" and re.fullmatch(r"[\w.-]+", name):  # Gymnasium takes no other names.
            gymnasium.register(f"screenbot/{name}-v0", f"{__name__}:GameEnv", kwargs=arguments)


_register()
