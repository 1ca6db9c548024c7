"""Finds out whether a game is played on a board, and by which rule."""

from collections.abc import Sequence

from screenbot.spec.rollout import Rollout
from screenbot.world.board.falling import FallingRule, fit_falling
from screenbot.world.board.lattice import propose_lattices
from screenbot.world.board.sliding import SlidingRule, fit_sliding
from screenbot.world.board.snake import SnakeRule, fit_snake

BoardRule = SlidingRule | FallingRule | SnakeRule

_LEAST_ACCURACY = 0.7
_SURE_ACCURACY = 0.9


def fit_boards(rollouts: Sequence[Rollout], actions: Sequence[str]) -> list[BoardRule]:
    """Return the best rule of each kind that predicts most of the play, the most accurate first."""
    rules: list[BoardRule] = []
    for proposal in propose_lattices(rollouts):
        found = (fit(rollouts, proposal, actions) for fit in (fit_sliding, fit_falling, fit_snake))
        rules += [rule for rule in found if rule and rule.accuracy >= _LEAST_ACCURACY]
        if any(rule.accuracy >= _SURE_ACCURACY for rule in rules):
            break
    best: dict[type, BoardRule] = {}
    for rule in sorted(rules, key=lambda rule: -rule.accuracy):
        best.setdefault(type(rule), rule)
    return list(best.values())
