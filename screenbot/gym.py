"""Registers every game as a Gymnasium environment.

env = gymnasium.make("screenbot.gym:screenbot/GAME-v0")
env = gymnasium.make("screenbot.gym:screenbot/game-v0", game="path/to/calibration", obs_type="pixels")
"""

import re

from screenbot.store.games import game_folders

try:
    import gymnasium
except ImportError:
    raise ImportError(
        "screenbot.gym needs Gymnasium. In screenbot's checkout, run pip install '.[gym]'."
    ) from None

from screenbot.env.gymnasium_env import GameEnv

__all__ = ["GameEnv"]


def _register() -> None:
    games: dict[str, dict[str, str]] = {"game": {}}
    games |= {name: {"game": str(folder.absolute())} for name, folder in game_folders().items()}
    for name, arguments in games.items():
        if re.fullmatch(r"[\w.-]+", name):  # Gymnasium takes no other names.
            gymnasium.register(f"screenbot/{name}-v0", f"{__name__}:GameEnv", kwargs=arguments)


_register()
