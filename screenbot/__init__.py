"""Play and learn games as a person does, by reading the screen and using the keyboard and mouse.

    result = screenbot.train("GAME", minutes=5)
    screenbot.play("GAME", genome=result.champion)
    screenbot.see("GAME", "screenshot.png")

These names and `screenbot.gym` are the public API; all else is internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from screenbot.api.play import PlayResult, play
    from screenbot.api.see import see
    from screenbot.api.train import train
    from screenbot.env.screenshot import Sighting
    from screenbot.learn.run import TrainResult
    from screenbot.spec.errors import BadInputError, NotFoundError, ScreenbotError
    from screenbot.spec.results import EpisodeRecord

__all__ = [
    "BadInputError",
    "EpisodeRecord",
    "NotFoundError",
    "PlayResult",
    "ScreenbotError",
    "Sighting",
    "TrainResult",
    "play",
    "see",
    "train",
]

_MODULES = ("spec.errors", "spec.results", "api.see", "api.play", "api.train")


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that the picker and `--help` need not wait for OpenCV."""
    if name in __all__:
        for module in _MODULES:
            if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
