"""Proposes policies that use a model of a game's objects."""

import random
from collections.abc import Sequence

import numpy as np

from screenbot.env.study import DECIDE_SECONDS, Film, mouse_of, score_cells
from screenbot.spec.calibration import Calibration
from screenbot.spec.geometry import Area
from screenbot.spec.objects import AimSpec, PathSpec, Tactics
from screenbot.spec.rollout import Rollout
from screenbot.world.objects.blobs import ALIKE, distances, vectors_of
from screenbot.world.objects.fit import World, WorldFitter
from screenbot.world.objects.outcomes import hazards_of
from screenbot.world.objects.scenery import fit_scenery

_MOST_SOUGHT, _MOST_TAPPED = 3, 2
_LEAST_ACTIVITY, _MOST_ACTIVITY = 0.15, 12
_VARIANTS = 3
_FACTORS = (0.3, 0.55, 1, 1, 1.8, 3.3)
_HORIZONS = (20, 32, 44, 56)
_TAP_STEPS = (1, 2, 4, 8)
_LEADS, _REST_STEPS = (0.5, 1, 2, 4), (2, 5, 8, 14)


def first_policies(
    calibration: Calibration, area: Area, rollouts: Sequence[Rollout], film: Film, seed: int
) -> list[PathSpec] | list[AimSpec]:
    """Fit a model, let its policy play, and fit again with that play, as it gets further than chance."""
    scenery = fit_scenery(rollouts, score_cells(calibration, area))
    fitter = WorldFitter(scenery, mouse_of(calibration, area), DECIDE_SECONDS, calibration.actions, seed)
    if not (policy := _policy(fitter.fit(rollouts), calibration, area)):
        return []
    own = film(_curious(policy))
    if isinstance(policy, PathSpec) and _has_untried_kinds(policy):
        own = own + film(_with(policy, meets="harmless"))
    policy = _policy(fitter.fit([*rollouts, *own]), calibration, area) or policy
    if isinstance(policy, AimSpec):
        clicking = [policy.model_copy(update={"rest_steps": each}) for each in _REST_STEPS[::2]]
        return [*clicking, policy.model_copy(update={"holds": True})]
    return [_with(policy, **changes) for changes in _first_tactics(policy, calibration.actions)]


def variants(
    calibration: Calibration, policy: PathSpec | AimSpec, film: Film, seed: int
) -> list[PathSpec] | list[AimSpec]:
    """Add what the policy's own play shows to its model, and vary its tactics."""
    chance = random.Random(seed)
    mouse = mouse_of(calibration, policy.area)
    fitter = WorldFitter(policy.scenery, mouse, policy.decide_seconds, calibration.actions, seed)
    player = policy.player if isinstance(policy, PathSpec) else None
    world = fitter.refit(World(policy.scenery, policy.kinds, player), film(_curious(policy)))
    if isinstance(policy, AimSpec):
        aiming = [(policy.lead, policy.rest_steps)]
        aiming += [(chance.choice(_LEADS), chance.choice(_REST_STEPS)) for _ in range(_VARIANTS)]
        return [
            policy.model_copy(update={"kinds": world.kinds, "lead": lead, "rest_steps": rest})
            for lead, rest in dict.fromkeys(aiming)
        ]
    policy = policy.model_copy(update={"kinds": world.kinds})
    moved = [policy.model_copy(update={"player": world.player})] if world.player != policy.player else []
    mutants = [_with(policy, **_mutated(policy.tactics, chance)) for _ in range(_VARIANTS - len(moved))]
    return [policy, *moved, *mutants]


def _policy(world: World, calibration: Calibration, area: Area) -> PathSpec | AimSpec | None:
    if not world.kinds:
        return None
    common = {
        "size": calibration.size,
        "step": area.step_x,
        "decide_seconds": DECIDE_SECONDS,
        "scenery": world.scenery,
        "kinds": world.kinds,
    }
    if player := world.player:
        tactics = Tactics(tapped=(player.gun.button,) if player.gun and player.gun.button else ())
        if calibration.click and any(axis.pointing and axis.pointing.needs_button for axis in player.axes):
            tactics = Tactics(tapped=tuple(sorted({calibration.click, *tactics.tapped})), tap_steps=1)
        if player.bounce:  # A plan must reach the end of a whole jump.
            tactics = tactics.model_copy(update={"horizon": _HORIZONS[-2], "greed": 1})
        elif player.axes[1].kicks and not player.axes[1].has_floor:  # Each flap decides how the next can be.
            tactics = tactics.model_copy(update={"horizon": _HORIZONS[-1]})
        return PathSpec.model_validate(common | {"player": player, "tactics": tactics})
    click = calibration.click
    return AimSpec.model_validate(common | {"button": click}) if click else None


def _has_untried_kinds(policy: PathSpec) -> bool:
    untried = (policy.kinds[each] for each in _others(policy) if not policy.kinds[each].outcomes.contacts)
    return sum(each.activity for each in untried) >= _LEAST_ACTIVITY


def _others(policy: PathSpec) -> list[int]:
    """Return the numbers of the kinds that are not the player's."""
    looks = vectors_of([each.look for each in policy.kinds])
    return np.flatnonzero(distances(looks, vectors_of([policy.player.look])) > ALIKE / 2).tolist()


def _curious(policy: PathSpec | AimSpec) -> PathSpec | AimSpec:
    return policy.model_copy(update={"curiosity": 1}) if isinstance(policy, AimSpec) else policy


def _first_tactics(policy: PathSpec, actions: Sequence[str]) -> list[dict[str, object]]:
    """List what only a game can tell: whether a kind is to be met, and whether another button helps."""
    own = policy.tactics.tapped
    others = [name for name in actions if name not in (*policy.player.steering, *own)][:_MOST_TAPPED]
    tactics: list[dict[str, object]] = [{}]
    if policy.player.thrust:
        tactics.append({"thrusts": True})
    tactics += [{"tapped": (*own, name)} for name in others]
    if not any(axis.is_steered for axis in policy.player.axes):
        return tactics
    kinds, looks = policy.kinds, vectors_of([each.look for each in policy.kinds])
    is_alike, left = distances(looks, looks) <= ALIKE, _others(policy)
    is_deadly = hazards_of(kinds) == 1
    seeking: list[dict[str, object]] = [{"meets": "harmless"}]
    # Where a missed thing ends the game, those that were only grazed before seem deadly.
    fearless: list[dict[str, object]] = [{"meets": "all"}] if is_deadly.any() and not own else []
    # What seems deadly is tried last, as a ball that is missed by a hair seems to have taken a life.
    for number in sorted(left, key=lambda each: (is_deadly[each], -min(kinds[each].activity, 1))):
        if number in left and _LEAST_ACTIVITY <= kinds[number].activity <= _MOST_ACTIVITY:
            seeking.append({"sought": tuple(each for each in left if is_alike[number, each])})
            left = [each for each in left if not is_alike[number, each]]
    tapping = {"tapped": own or tuple(others[:1])}
    return tactics + [each | tapping for each in (*seeking[: 1 + _MOST_SOUGHT], *fearless)]


def _mutated(tactics: Tactics, chance: random.Random) -> dict[str, object]:
    return {
        "margin": min(max(tactics.margin * chance.choice(_FACTORS) ** 0.5, 0.5), 20),
        "greed": min(tactics.greed * chance.choice(_FACTORS), 20),
        "homing": min(tactics.homing * chance.choice(_FACTORS), 1),
        "slant": min(tactics.slant * chance.choice(_FACTORS) ** 0.5, 0.9),
        "thrusts": chance.choice((tactics.thrusts, tactics.thrusts, not tactics.thrusts)),
        "horizon": chance.choice((tactics.horizon, *_HORIZONS)),
        "tap_steps": chance.choice((tactics.tap_steps, tactics.tap_steps, *_TAP_STEPS)),
    }


def _with(policy: PathSpec, **changes: object) -> PathSpec:
    return policy.model_copy(update={"tactics": policy.tactics.model_copy(update=changes)})
