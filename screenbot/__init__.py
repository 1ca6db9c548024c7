"""Play and learn games as a person does, by reading the screen and using the keyboard and mouse.

    result = screenbot.learn("game/index.html", minutes=5)
    screenbot.play(result.game, genome=result.champion, record="recordings/mine")
    screenbot.replay("recordings/mine")

These names and `screenbot.gym` are the public API; all else is internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from screenbot.api.export import export
    from screenbot.api.learn import learn
    from screenbot.api.play import PlayResult, play
    from screenbot.api.replay import replay
    from screenbot.api.see import see
    from screenbot.api.train import train
    from screenbot.env.replay_comparison import ReplayResult
    from screenbot.env.screenshot import Sighting
    from screenbot.learning.run import TrainResult
    from screenbot.spec.errors import BadInputError, NotFoundError, ScreenbotError
    from screenbot.spec.results import EpisodeRecord

__all__ = [
    "BadInputError",
    "EpisodeRecord",
    "NotFoundError",
    "PlayResult",
    "ReplayResult",
    "ScreenbotError",
    "Sighting",
    "TrainResult",
    "export",
    "learn",
    "play",
    "replay",
    "see",
    "train",
]

_MODULES = {
    "spec.errors": ("BadInputError", "NotFoundError", "ScreenbotError"),
    "spec.results": ("EpisodeRecord",),
    "api.export": ("export",),
    "api.learn": ("learn",),
    "api.play": ("PlayResult", "play"),
    "api.replay": ("ReplayResult", "replay"),
    "api.see": ("Sighting", "see"),
    "api.train": ("TrainResult", "train"),
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that the picker and `--help` need not wait for OpenCV."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
