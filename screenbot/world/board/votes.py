"""Tells which key does what, from what followed each of its presses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeVar

Effect = TypeVar("Effect")

# A press may be blocked by a wall, and a piece may fall a row whatever was pressed.
_LEAST_SHARE = 0.35


def elect(votes: Mapping[str, Sequence[Effect | None]]) -> dict[Effect, str]:
    """Return the action that has each effect most reliably. None stands for a press with no known effect."""
    usual = []
    for action, effects in votes.items():
        for effect, count in Counter(each for each in effects if each is not None).most_common(1):
            if count >= _LEAST_SHARE * len(effects):
                usual.append((count / (len(effects) + 1), effect, action))
    return {effect: action for _, effect, action in sorted(usual, key=lambda each: each[0])}
