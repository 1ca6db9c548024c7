"""Key strings, such as `O100o/Q140qW160w`. docs/key-sequences.md defines the notation."""

import itertools
import re
import string
from collections.abc import Iterable, Sequence
from typing import NamedTuple

TICK_MS = 150
MAX_CHARACTERS = 100_000
MAX_WAIT_MS = 86_400_000
_TOKEN = re.compile(r"[0-9]+|\S")
_NOTHING: frozenset[str] = frozenset()


class Step(NamedTuple):
    """Hold exactly these actions for this long."""

    held: frozenset[str]
    ms: int


class KeySequence(NamedTuple):
    opening: tuple[Step, ...]
    """Played once."""
    loop: tuple[Step, ...]
    """Played for ever after. If it is empty, nothing is held after the opening."""


def letters(actions: Sequence[str]) -> dict[str, str]:
    """Each action's capital: the first letter of its name that no action before it has taken."""
    if len(actions) > len(string.ascii_uppercase):
        raise ValueError(f"key strings have letters for 26 actions, not {len(actions)}")
    taken: dict[str, str] = {}
    for action in actions:
        choices = action.upper() + string.ascii_uppercase
        taken[action] = next(each for each in choices if each.isalpha() and each not in taken.values())
    return taken


def parse_keys(text: str, actions: Sequence[str], tick_ms: int = TICK_MS) -> KeySequence:
    """Raises ValueError, naming the position of the first fault, from 1."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the key string is longer than {MAX_CHARACTERS:,} characters")
    capitals = {letter: action for action, letter in letters(actions).items()}
    if not set(text.strip()) <= set(capitals) and (states := state_letters(text.strip(), actions, tick_ms)):
        return states
    _check(text, capitals)
    opening_text, _, loop_text = text.rpartition("/")
    opening, held = _played(opening_text, _NOTHING, capitals, tick_ms)
    first, held = _played(loop_text, held, capitals, tick_ms)
    loop, _ = _played(loop_text, held, capitals, tick_ms)
    if not loop and (loop_text.strip() or not opening):
        raise ValueError("the key string loops without a wait; add + or a number of milliseconds")
    # Held keys carry over, so the first pass may begin unlike all the later ones.
    unlike = max((place + 1 for place, step in enumerate(first) if step != loop[place]), default=0)
    return KeySequence(joined(opening + first[:unlike]), joined(loop[unlike:] + loop[:unlike]))


def format_keys(sequence: KeySequence, actions: Sequence[str]) -> str:
    """The string that `parse_keys` turns back into `sequence`, with its like neighbours joined."""
    capitals = letters(actions)

    def written(steps: Sequence[Step], befores: Sequence[frozenset[str]]) -> str:
        """`befores` are all that may be held when the steps begin."""
        text = ""
        for held, ms in steps:
            releases = [capitals[each].lower() for each in actions if any(each in b - held for b in befores)]
            presses = [capitals[each] for each in actions if any(each in held - b for b in befores)]
            text += "".join([*releases, *presses, str(ms)])
            befores = [held]
        return text

    opening, loop = joined(sequence.opening), joined(sequence.loop)
    befores = [opening[-1].held if opening else _NOTHING, *(step.held for step in loop[-1:])]
    return (written(opening, [_NOTHING]) + "/" if opening else "") + written(loop, befores)


def timeline_steps(changes: Iterable[tuple[float, Iterable[str]]], end: float) -> tuple[Step, ...]:
    """Steps from the actions that were held from each time on, until `end`. Times are in seconds."""
    marks = [(round(1000 * time), frozenset(held)) for time, held in changes]
    marks.append((round(1000 * end), _NOTHING))
    return joined(Step(held, until - since) for (since, held), (until, _) in itertools.pairwise(marks))


def joined(steps: Iterable[Step]) -> tuple[Step, ...]:
    """The same play, without steps of no length and with like neighbours as one."""
    runs = itertools.groupby((step for step in steps if step.ms > 0), key=lambda step: step.held)
    return tuple(Step(held, sum(step.ms for step in run)) for held, run in runs)


def state_letters(text: str, actions: Sequence[str], tick_ms: int) -> KeySequence | None:
    """The text in the notation with one capital for all that is held in a tick, if it is in it."""
    sizes = (*range(1, len(actions) + 1), 0)
    subsets = (frozenset(each) for size in sizes for each in itertools.combinations(actions, size))
    states = dict(zip(string.ascii_uppercase, subsets, strict=False))
    if not text or len(states) < 2 ** len(actions) or not set(text) <= set(states):
        return None
    return KeySequence((), joined(Step(states[letter], tick_ms) for letter in text))


def _check(text: str, capitals: dict[str, str]) -> None:
    known = {"+", "/", *capitals, *map(str.lower, capitals)}
    for match in _TOKEN.finditer(text):
        token, place = match[0], f"at position {match.start() + 1} of the key string"
        if token[0] in string.digits:
            if len(token) > len(str(MAX_WAIT_MS)) or int(token) > MAX_WAIT_MS:
                raise ValueError(f"the wait {place} is longer than a day")
        elif token not in known:
            presses = "".join(capitals)
            raise ValueError(
                f"{token!r} {place} is not a key. Use {presses} to press, {presses.lower()} to release, "
                "+ or a number to wait, and / to end the opening"
            )
        elif token == "/" and match.start() != text.index("/"):
            raise ValueError(f"the / {place} is a second one, and there is only one opening")


def _played(
    text: str, held: frozenset[str], capitals: dict[str, str], tick_ms: int
) -> tuple[list[Step], frozenset[str]]:
    """One pass over the text, and what is held after it."""
    steps = []
    for token in _TOKEN.findall(text):
        if token in capitals:
            held |= {capitals[token]}
        elif token.isalpha():
            held -= {capitals[token.upper()]}
        elif ms := tick_ms if token == "+" else int(token):
            steps.append(Step(held, ms))
    return steps, held
