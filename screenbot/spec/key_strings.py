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
    """The steps that are played once."""
    loop: tuple[Step, ...]
    """The steps that then repeat. If there are none, nothing is held after the opening."""


def letters(actions: Sequence[str]) -> dict[str, str]:
    """Give each action a capital: the first letter of its name that no earlier action has taken."""
    if len(actions) > len(string.ascii_uppercase):
        raise ValueError(f"key strings have letters for 26 actions, not {len(actions)}")
    taken: dict[str, str] = {}
    for action in actions:
        choices = action.upper() + string.ascii_uppercase
        taken[action] = next(each for each in choices if each.isalpha() and each not in taken.values())
    return taken


def parse_keys(text: str, actions: Sequence[str], tick_ms: int = TICK_MS) -> KeySequence:
    """Parse a key string. Raise ValueError with the position of the first fault, counted from 1."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the key string is longer than {MAX_CHARACTERS:,} characters")
    capitals = {letter: action for action, letter in letters(actions).items()}
    if not set(text.strip()) <= set(capitals) and (states := state_letters(text.strip(), actions, tick_ms)):
        return states
    _check(text, capitals)
    opening_text, _, loop_text = text.rpartition("/")
    opening, held = _parse_pass(opening_text, _NOTHING, capitals, tick_ms)
    first, held = _parse_pass(loop_text, held, capitals, tick_ms)
    loop, _ = _parse_pass(loop_text, held, capitals, tick_ms)
    if not loop and (loop_text.strip() or not opening):
        raise ValueError("the key string loops without a wait; add + or a number of milliseconds")
    # Held keys carry over, so the first pass may begin differently from the later ones.
    differing = max((place + 1 for place, step in enumerate(first) if step != loop[place]), default=0)
    return KeySequence(joined(opening + first[:differing]), joined(loop[differing:] + loop[:differing]))


def format_keys(sequence: KeySequence, actions: Sequence[str]) -> str:
    """Return the string that `parse_keys` turns back into `sequence`, with equal neighbours merged."""
    capitals = letters(actions)

    def written(steps: Sequence[Step], prior_states: Sequence[frozenset[str]]) -> str:
        """Format steps so that they are right after any of `prior_states`."""
        text = ""
        for held, ms in steps:
            releases = [
                capitals[each].lower() for each in actions if any(each in b - held for b in prior_states)
            ]
            presses = [capitals[each] for each in actions if any(each in held - b for b in prior_states)]
            text += "".join([*releases, *presses, str(ms)])
            prior_states = [held]
        return text

    opening, loop = joined(sequence.opening), joined(sequence.loop)
    prior_states = [opening[-1].held if opening else _NOTHING, *(step.held for step in loop[-1:])]
    return (written(opening, [_NOTHING]) + "/" if opening else "") + written(loop, prior_states)


def timeline_steps(changes: Iterable[tuple[float, Iterable[str]]], end: float) -> tuple[Step, ...]:
    """Convert the actions held from each time on, until `end`, to steps. Times are in seconds."""
    timeline = [(round(1000 * time), frozenset(held)) for time, held in changes]
    timeline.append((round(1000 * end), _NOTHING))
    return joined(Step(held, until - since) for (since, held), (until, _) in itertools.pairwise(timeline))


def joined(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Drop steps of no length, and merge neighbours that hold the same actions."""
    runs = itertools.groupby((step for step in steps if step.ms > 0), key=lambda step: step.held)
    return tuple(Step(held, sum(step.ms for step in run)) for held, run in runs)


def state_letters(text: str, actions: Sequence[str], tick_ms: int) -> KeySequence | None:
    """Parse the notation in which one capital stands for a tick's keys. Return None for other text."""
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


def _parse_pass(
    text: str, held: frozenset[str], capitals: dict[str, str], tick_ms: int
) -> tuple[list[Step], frozenset[str]]:
    """Return the steps of one pass over the text, and the actions that are held after it."""
    steps = []
    for token in _TOKEN.findall(text):
        if token in capitals:
            held |= {capitals[token]}
        elif token.isalpha():
            held -= {capitals[token.upper()]}
        elif ms := tick_ms if token == "+" else int(token):
            steps.append(Step(held, ms))
    return steps, held
