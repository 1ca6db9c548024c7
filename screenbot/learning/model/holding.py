"""Proposes the policy that aims by the length of a press, for a game with one button."""

from screenbot.env.study import DECIDE_SECONDS, Film
from screenbot.spec.calibration import Calibration
from screenbot.spec.geometry import Area
from screenbot.spec.holding import HoldSpec
from screenbot.world.holding import fit_reach

_RANDOM_FILMS, _AIMED_FILMS = 3, 1
_SPEED_FACTORS = (1, 0.97, 1.03)


def first_policies(calibration: Calibration, area: Area, film: Film) -> list[HoldSpec]:
    """Press for random times, each on a picture at rest, and fit the reach to the presses that scored."""
    if len(calibration.actions) != 1 or calibration.pointer:
        return []
    policy = HoldSpec(
        size=calibration.size, step=area.step_x, decide_seconds=DECIDE_SECONDS, button=calibration.actions[0]
    )
    rollouts = []
    for films in (_RANDOM_FILMS, _AIMED_FILMS):
        rollouts += [rollout for _ in range(films) for rollout in film(policy)]
        if not (reach := fit_reach(rollouts, 0)):
            return []
        policy = policy.model_copy(update={"reach": reach})
    return variants(policy)


def variants(policy: HoldSpec) -> list[HoldSpec]:
    """Deciding twice as often lets a press end more exactly."""
    if not (reach := policy.reach):
        return [policy]
    reaches = (reach.model_copy(update={"speed": reach.speed * factor}) for factor in _SPEED_FACTORS)
    return [
        policy.model_copy(update={"reach": each, "decide_seconds": DECIDE_SECONDS / 2}) for each in reaches
    ]
