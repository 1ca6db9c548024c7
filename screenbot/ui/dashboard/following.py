"""Keeping up with a run's folder."""

import asyncio
from collections.abc import Callable

from screenbot.spec.errors import BadInputError
from screenbot.store.history import History

_POLL_SECONDS = 0.5


async def follow(history: History, on_change: Callable[[], None], on_error: Callable[[str], None]) -> None:
    """Until cancelled, or until a file cannot be read."""
    shown: object = None
    while True:
        try:
            caught_up = await asyncio.to_thread(history.catch_up)
        except (BadInputError, OSError) as error:
            return on_error(str(error))
        if shown != (shown := (len(history.summaries), history.heartbeat)):
            on_change()
        if caught_up:
            await asyncio.sleep(_POLL_SECONDS)
