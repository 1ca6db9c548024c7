"""Proposes the policies that shoot bubbles at groups of their colour."""

from collections.abc import Sequence

from screenbot.env.study import DECIDE_SECONDS
from screenbot.spec.bubbles import BubblesSpec
from screenbot.spec.calibration import Calibration
from screenbot.spec.geometry import Area
from screenbot.spec.rollout import Rollout
from screenbot.world.bubbles.fit import fit_launcher


def first_policies(calibration: Calibration, area: Area, rollouts: Sequence[Rollout]) -> list[BubblesSpec]:
    click = calibration.click
    if not (click and (launcher := fit_launcher(rollouts, calibration.actions.index(click), area.step_x))):
        return []
    policy = BubblesSpec(
        size=calibration.size,
        step=area.step_x,
        decide_seconds=DECIDE_SECONDS,
        button=click,
        launcher=launcher,
    )
    return variants(policy)


def variants(policy: BubblesSpec) -> list[BubblesSpec]:
    """Only a game can tell whether its walls are as true as the model's."""
    return [policy.model_copy(update={"bounces": each}) for each in (True, False)]
