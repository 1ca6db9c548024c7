"""Proposes the policies that time a press, for a game with one button and a thing that goes to and fro."""

import random

from screenbot.env.study import DECIDE_SECONDS, Film, score_cells
from screenbot.spec.calibration import Calibration
from screenbot.spec.geometry import Area
from screenbot.spec.timing import TimingSpec
from screenbot.world.sweep import fit_middle

_LEADS, _RESTS = (0, 0.02, 0.04, 0.07, 0.12), (0.1, 0.3, 0.7, 1.3)
_SHIFT_SHARE = 0.015


def first_policies(calibration: Calibration, area: Area, film: Film) -> list[TimingSpec]:
    """Watch a policy with no mark, which only presses when it has waited long, and so sees whole sweeps."""
    if len(calibration.actions) != 1:
        return []
    waiting = TimingSpec(
        size=calibration.size,
        step=area.step_x,
        decide_seconds=DECIDE_SECONDS,
        button=calibration.actions[0],
        ignored=score_cells(calibration, area),
    )
    if (middle := fit_middle(film(waiting), waiting.ignored)) is None:
        return []
    # Deciding twice as often halves the error of a press.
    policy = waiting.model_copy(update={"column": middle, "decide_seconds": DECIDE_SECONDS / 2})
    # A tower that stands before the first press is mostly in the middle of the picture.
    central = {"column": (area.columns - 1) / 2, "lead_seconds": _LEADS[1]}
    tactics = ({"is_one_way": True}, {"is_one_way": True, "rest_seconds": _RESTS[-1]}, central)
    return [policy.model_copy(update=each) for each in tactics]


def variants(policy: TimingSpec, seed: int) -> list[TimingSpec]:
    """Change one thing at a time."""
    chance = random.Random(seed)
    changes: list[dict[str, object]] = [
        {"column": max(chance.gauss(policy.column, _SHIFT_SHARE * policy.area.columns), 0)},
        {"lead_seconds": chance.choice([each for each in _LEADS if each != policy.lead_seconds])},
        {"rest_seconds": chance.choice([each for each in _RESTS if each != policy.rest_seconds])},
        {"is_one_way": not policy.is_one_way},
    ]
    return [policy, *(policy.model_copy(update=each) for each in changes)]
