"""Turns a board's rule into a policy, whose values are learned in games that the rule plays out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from screenbot.env.study import DECIDE_SECONDS, Film, sweeping_player
from screenbot.spec.arrays import Array
from screenbot.spec.boards import MAX_RANKS, FallingSpec, SlidingSpec, SnakeSpec
from screenbot.spec.geometry import Area
from screenbot.spec.rollout import Rollout
from screenbot.world.board.falling import FallingRule
from screenbot.world.board.fit import BoardRule, fit_boards
from screenbot.world.board.sliding import SlidingRule
from screenbot.world.board.snake import SnakeRule
from screenbot.world.board.stack_values import learn_weights
from screenbot.world.board.tile_values import TileValues

BoardPolicySpec = SlidingSpec | FallingSpec | SnakeSpec

_PRACTICE_MOVES = 2_000_000
_FIRST_HASTE = 0.01


def first_policies(
    actions: Sequence[str], area: Area, rollouts: Sequence[Rollout], film: Film, seed: int
) -> list[BoardPolicySpec]:
    """A game may pass for two kinds of board, and then only the race can tell."""
    rules = fit_boards(rollouts, actions)
    return [policy for rule in rules for policy in _policies_of(rule, actions, area, rollouts, film, seed)]


def _policies_of(
    rule: BoardRule, actions: Sequence[str], area: Area, rollouts: Sequence[Rollout], film: Film, seed: int
) -> list[BoardPolicySpec]:
    def fitted_again(play: Sequence[Rollout]) -> BoardRule | None:
        return next((each for each in fit_boards(play, actions) if type(each) is type(rule)), None)

    if isinstance(rule, FallingRule):  # Random input seldom takes a piece as far as the walls.
        rollouts = [*rollouts, *film(sweeping_player([rule.keys["left"], rule.keys["right"]]))]
        rule = fitted_again(rollouts) or rule
    policy = _policy(rule, area, seed)
    if isinstance(policy, SlidingSpec):
        return [policy]
    # Random input may never have eaten, or have seen every piece.
    better = fitted_again([*rollouts, *film(policy)])
    return [_policy(better, area, seed), policy] if better else [policy]


def variants(policy: BoardPolicySpec, seed: int) -> list[BoardPolicySpec]:
    """Return the policy with more practice, and at other paces."""
    paces = [{"decide_seconds": each} for each in (DECIDE_SECONDS, DECIDE_SECONDS / 2)]
    match policy:
        case SlidingSpec():
            policy = _practised(policy, seed)
            paces += [{"haste": min(policy.haste * factor, 1)} for factor in (0.5, 2)]
        case FallingSpec():
            policy = policy.model_copy(
                update={"weights": learn_weights(policy.pieces, policy.lattice.columns, seed)}
            )
    return [policy.model_copy(update=each) for each in paces]


def _policy(rule: BoardRule, area: Area, seed: int) -> BoardPolicySpec:
    common: dict[str, Any] = {
        "size": (area.width, area.height),
        "step": area.step_x,
        "decide_seconds": DECIDE_SECONDS,
        "lattice": rule.lattice,
        "keys": rule.keys,
    }
    match rule:
        case SlidingRule():
            untrained = SlidingSpec(
                **common,
                looks=rule.looks,
                spawns=rule.spawns,
                settle_seconds=rule.settle_seconds,
                haste=_FIRST_HASTE,
            )
            return _practised(untrained, seed)
        case FallingRule():
            return FallingSpec(
                **common,
                empty=Array.of(rule.empty.reshape(rule.lattice.rows, -1), "float16"),
                least_contrast=rule.least_contrast,
                pieces=rule.pieces,
                weights=learn_weights(rule.pieces, rule.lattice.columns, seed),
            )
        case SnakeRule():
            return SnakeSpec(
                **common,
                empty=Array.of(rule.empty.reshape(rule.lattice.rows, -1), "float16"),
                walls=Array.of(rule.walls, "uint16"),
                head=rule.head,
                food=rule.food,
                wraps=rule.wraps,
                is_late=rule.is_late,
            )


def _practised(spec: SlidingSpec, seed: int) -> SlidingSpec:
    """Return the policy with its values learned further."""
    shape = spec.lattice.rows, spec.lattice.columns
    values = TileValues(shape, sorted(spec.keys), spec.values.decode() if spec.values else None)
    values.learn(spec.spawns, _PRACTICE_MOVES, np.random.default_rng(seed))
    return spec.model_copy(update={"values": Array.of(values.weights.reshape(-1, MAX_RANKS**2), "float16")})
