"""Plays and learns games as a person does: it reads the screen and presses keys.

    result = screenbot.train("GAME", minutes=5)
    screenbot.play("GAME", genome=result.champion)
    screenbot.see("GAME", "screenshot.png")

These names and `screenbot.gym` are the public API; all else is internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from screenbot.api.playing import PlayResult, play
    from screenbot.api.seeing import Sighting, see
    from screenbot.api.training import TrainResult, train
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

_HOMES = ("spec.errors", "spec.results", "api.seeing", "api.playing", "api.training")


def __getattr__(name: str) -> Any:
    """Import late, so that the picker and `--help` need not wait for OpenCV."""
    if name in __all__:
        for home in _HOMES:
            if found := getattr(importlib.import_module(f"{__name__}.{home}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
