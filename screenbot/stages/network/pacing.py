"""Keeps all the browsers of a command from asking a site more often than it wants."""

import logging
import time

import urllib3

from screenbot.spec.errors import NotFoundError
from screenbot.stages.network.site_copy import Answer, SiteCopy

log = logging.getLogger(__name__)

LOAD_SECONDS = 3
"""With `--online`, the time from one load to the next, after the first few."""
_LOADS_AT_ONCE = 4
_USUAL_WAIT_SECONDS = 10
_LONGEST_WAIT_SECONDS = 600


class Pacing:
    def __init__(self, copy: SiteCopy) -> None:
        self._copy = copy

    def note_answer(self, host: str, answer: Answer) -> bool:
        """Return whether an answer says to come back later. If so, leave the host alone until then."""
        asked = answer.header("retry-after")
        if not (answer.status == 429 or (answer.status == 503 and asked)):
            return False
        try:
            seconds = max(1, urllib3.Retry().parse_retry_after(asked))
        except urllib3.exceptions.InvalidHeader:
            seconds = _USUAL_WAIT_SECONDS
        self._copy.note(f"retry {host}", time.time() + seconds)
        return True

    def is_left_alone(self, host: str) -> bool:
        return self._copy.seconds_until(f"retry {host}") > 0

    def wait_as_asked(self, host: str) -> None:
        seconds = self._copy.seconds_until(f"retry {host}")
        if seconds > _LONGEST_WAIT_SECONDS:
            raise NotFoundError(f"{host} has too many requests. Try again in {seconds / 60:.0f} minutes.")
        if seconds:
            log.warning("%s has too many requests. Waiting %.0f s, as it asks.", host, seconds)
            time.sleep(seconds)

    def wait_for_turn(self, host: str) -> None:
        """Wait until the site may be loaded once more."""
        with self._copy.locked(f"turn {host}"):
            backlog = self._copy.seconds_until(f"turn {host}")
            self._copy.note(f"turn {host}", time.time() + backlog + LOAD_SECONDS)
        time.sleep(max(0, backlog - (_LOADS_AT_ONCE - 1) * LOAD_SECONDS))
