"""Fits the whole model of a game's objects to some play."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from screenbot.spec.base import Model
from screenbot.spec.objects import AxisSpec, Look, ObjectKind, PlayerModel, ScenerySpec
from screenbot.spec.rollout import Rollout
from screenbot.world.objects.bouncing import fit_bounce
from screenbot.world.objects.flight import with_flight
from screenbot.world.objects.gun import fit_gun
from screenbot.world.objects.kinds import fit_kinds
from screenbot.world.objects.motion_fit import fit_axis
from screenbot.world.objects.outcomes import with_clicks, with_touches
from screenbot.world.objects.player_fit import find_player
from screenbot.world.objects.pointing import Mouse, find_follower, fit_pointing
from screenbot.world.objects.reader import ObjectReader
from screenbot.world.objects.thrust import fit_thrust
from screenbot.world.objects.watching import Watched, watch

Appearance = tuple[Look, tuple[float, float]]
"""The player's look, and where it first appears."""


class Vision(Model):
    """All that is needed to read the objects and the player from pictures."""

    scenery: ScenerySpec
    player: Appearance | None


def fit_vision(
    scenery: ScenerySpec, rollouts: Sequence[Rollout], mouse: Mouse, decide_seconds: float
) -> Vision:
    episodes = [watch(each, ObjectReader(scenery, decide_seconds)) for each in rollouts]
    return Vision(scenery=scenery, player=_appearance(episodes, fit_kinds(episodes), mouse, decide_seconds))


def _appearance(
    episodes: Sequence[Watched], kinds: Sequence[ObjectKind], mouse: Mouse, decide_seconds: float
) -> Appearance | None:
    found = find_follower(episodes, kinds, mouse) or find_player(episodes, kinds, decide_seconds)
    return (found.look, found.start) if found else None


class World(NamedTuple):
    scenery: ScenerySpec
    kinds: tuple[ObjectKind, ...]
    player: PlayerModel | None


@dataclass(frozen=True)
class WorldFitter:
    scenery: ScenerySpec
    mouse: Mouse
    decide_seconds: float
    actions: Sequence[str]
    seed: int

    def fit(self, rollouts: Sequence[Rollout]) -> World:
        episodes = self._watch(rollouts, (), None)
        kinds, player = fit_kinds(episodes), None
        if appearance := _appearance(episodes, kinds, self.mouse, self.decide_seconds):
            episodes = self._watch(rollouts, kinds, appearance)
            player = self._player(episodes, appearance, len(kinds))
        if player:
            return World(self.scenery, tuple(with_touches(kinds, episodes, player.look.size)), player)
        return self.refit(World(self.scenery, tuple(kinds), None), rollouts)

    def refit(self, world: World, rollouts: Sequence[Rollout]) -> World:
        """Add the kinds and the outcomes of more play. The motion is fitted to that play alone."""
        if not rollouts or (not world.player and self.mouse.button is None):
            return world
        player = world.player
        appearance = (player.look, player.start) if player else None
        episodes = self._watch(rollouts, world.kinds, appearance)
        kinds = fit_kinds(episodes, world.kinds)
        if len(kinds) > len(world.kinds):
            episodes = self._watch(rollouts, kinds, appearance)
        if player:
            kinds = with_touches(kinds, episodes, player.look.size)
            player = _with_forces_of(player, self._player(episodes, (player.look, player.start), len(kinds)))
        elif self.mouse.button is not None:
            kinds = with_clicks(kinds, episodes, self.mouse.button, self.mouse.step)
        return World(self.scenery, tuple(kinds), player)

    def _watch(
        self, rollouts: Sequence[Rollout], kinds: Sequence[ObjectKind], player: Appearance | None
    ) -> list[Watched]:
        reader = ObjectReader(self.scenery, self.decide_seconds, kinds, player)
        return [watch(each, reader) for each in rollouts]

    def _player(self, episodes: Sequence[Watched], appearance: Appearance, kinds: int) -> PlayerModel | None:
        (look, start), (left, top, width, height) = appearance, self.scenery.active
        # The pointer may steer as well, so games without it show best what the keys do.
        by_keys = [each for each in episodes if np.isnan(each.rollout.pointers).all()] or episodes
        paths = [
            each.path(np.arange(len(each.sights)), each.player_places, self.decide_seconds)
            for each in by_keys
        ]
        across = fit_pointing(episodes, 0, self.mouse, width) or fit_axis(
            paths, 0, self.actions, (left, left + width), look.size[0], self.seed
        )
        down = fit_pointing(episodes, 1, self.mouse, height) or fit_axis(
            paths, 1, self.actions, (top, top + height), look.size[1], self.seed
        )
        down = with_flight(down, paths, self.actions)
        steering = {*across.pushes, *across.kicks, *down.pushes, *down.kicks}
        gun = fit_gun(episodes, self.actions, look.size, self.decide_seconds, steering)
        bounce = None if down.is_steered else fit_bounce(episodes, kinds, look.size, self.decide_seconds)
        only_turns = not (across.is_steered or down.is_steered)
        thrust = fit_thrust(paths, self.actions, gun) if gun and gun.turns and only_turns else None
        player = PlayerModel(
            look=look, start=start, axes=(across, down), gun=gun, thrust=thrust, bounce=bounce
        )
        return player if player.steering else None


def _with_forces_of(old: PlayerModel, new: PlayerModel | None) -> PlayerModel:
    """Good play keeps clear of the ends of the range, so those stay as they were."""

    def merged(before: AxisSpec, now: AxisSpec) -> AxisSpec:
        ends = {"low": before.low, "high": before.high, "ends": before.ends}
        return (
            now.model_copy(update=ends)
            if now.is_steered and before.is_steered and not before.pointing
            else before
        )

    if not new:
        return old
    across, down = map(merged, old.axes, new.axes)
    is_same_gun = old.gun and new.gun and old.gun.turns.keys() == new.gun.turns.keys()
    return old.model_copy(update={"axes": (across, down), "gun": new.gun if is_same_gun else old.gun})
