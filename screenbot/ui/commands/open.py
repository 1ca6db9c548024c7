"""The `screenbot open` command."""

import contextlib

from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options


@options.launch_flags(stage=None, reload_minutes=None, seat=None)
def open_game(game: options.Game, *, launch: LaunchOptions) -> None:
    """Open a game for you to play. The bot neither looks nor presses."""
    from screenbot.api import open as command

    with contextlib.suppress(KeyboardInterrupt):
        command.open_game(game, launch)
