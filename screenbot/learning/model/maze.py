"""Proposes the policies that collect pellets in a maze."""

import random
from collections.abc import Sequence

from screenbot.env.study import DECIDE_SECONDS
from screenbot.spec.geometry import Area
from screenbot.spec.maze import MazeSpec
from screenbot.spec.rollout import Rollout
from screenbot.world.maze.fit import fit_maze

_VARIANTS = 3
_MARGINS, _ESCAPES = (0, 1, 2, 3), (3, 5, 8, 12, 18)


def first_policies(actions: Sequence[str], area: Area, rollouts: Sequence[Rollout]) -> list[MazeSpec]:
    if not (rule := fit_maze(rollouts, actions)):
        return []
    size = area.width, area.height
    policy = MazeSpec(
        size=size, step=area.step_x, decide_seconds=DECIDE_SECONDS, maze=rule.maze, keys=rule.keys
    )
    return [policy, policy.model_copy(update={"taps": True})]


def variants(policy: MazeSpec, seed: int) -> list[MazeSpec]:
    """Vary how wide a berth it gives the enemies, as only a game can tell how they hunt."""
    chance = random.Random(seed)
    tactics = [(policy.margin, policy.escape)]
    tactics += [(chance.choice(_MARGINS), chance.choice(_ESCAPES)) for _ in range(_VARIANTS)]
    return [
        policy.model_copy(update={"margin": margin, "escape": escape})
        for margin, escape in dict.fromkeys(tactics)
    ]
