"""`screenbot open`."""

import contextlib

from screenbot.ui import options


def open_game(game: options.Game, source: options.Source = None, browser: options.Browser = None) -> None:
    """Open a game for you to play. The bot neither looks nor presses."""
    from screenbot.api import opening

    with contextlib.suppress(KeyboardInterrupt):
        opening.open_game(game, source, browser)
