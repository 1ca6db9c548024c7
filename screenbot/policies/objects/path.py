"""Playing by planning the player's path among the objects, anew at every step."""

import itertools
from collections.abc import Sequence

import numpy as np

from screenbot.policies.objects.costs import Costs
from screenbot.policies.objects.overlays import box, boxes
from screenbot.policies.objects.search import Plans, PlanSearch
from screenbot.policies.objects.state import Paths, PlayerState
from screenbot.spec.base import derive_seed
from screenbot.spec.objects import POINTER_MOVES, PathSpec, PlayerModel
from screenbot.spec.protocols import OTHER, OWN, Action, Needs, Observation, Overlay, Policy
from screenbot.vision.palette import Floats
from screenbot.world.objects.motion import LONGEST_TAP
from screenbot.world.objects.reader import ObjectReader, Sight

_PRESS_COST, _HOLD_COST = 0.0006, 0.00005
_REPEAT_COST = 1
# This is not discounted, or a plan would swoop at the last moment, with no room for error.
_FAR_MOVE_COST = 0.004
# A game may wait for a first key, with no player to be seen.
_WAKING_STEPS = 30


class PathPolicy(Policy):
    def __init__(self, spec: PathSpec) -> None:
        self.needs = Needs(images={"game": spec.area}, decide_seconds=spec.decide_seconds)
        self._spec, self._costs, player = spec, Costs(spec), spec.player
        self._reader = ObjectReader(
            spec.scenery, spec.decide_seconds, spec.kinds, (player.look, player.start)
        )
        self._choices = _choices(player, spec.tactics.thrusts)
        self._held = np.array(
            [[name in choice for name in player.steering] for choice in self._choices], np.bool_
        )
        self._kicks = np.array(
            [any(name in axis.kicks for axis in player.axes) for name in player.steering], np.bool_
        )
        self._jumps = {name for name, kick in player.axes[1].kicks.items() if kick.needs_floor}
        lengths = {name: abs(move) for moves in POINTER_MOVES for name, move in moves.items()}
        self._is_far = np.array([any(lengths.get(name, 1) > 1 for name in each) for each in self._choices])
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._reader.reset()
        self._state = PlayerState(self._spec.player)
        self._search = PlanSearch(len(self._choices), self._spec.tactics.horizon, derive_seed(seed, "plans"))
        self._choice = self._steps = self._best = 0
        self._goal = list(self._spec.player.start)
        """Where the pointer sends the player."""
        self._sight: Sight | None = None
        self._paths: Paths | None = None

    def act(self, observation: Observation) -> Action:
        if self._paths and self._spec.player.is_pointed:
            next_place = self._state.predict(self._held[self._choice][None, None]).places
            self._reader.expect_player(np.array(next_place, np.float32).ravel())
        self._sight = sight = self._reader.read(observation.images["game"], observation.time)
        self._search.advance(self._state.update(self._held[self._choice], sight))
        self._steps += 1
        if self._state.is_known:
            self._costs.look(sight.objects, self._state.place, observation.time, self._state.stalled_steps)
            planned, self._best = self._search.improve(self._costs_of)
            self._choice = self._with_jump_held(planned)
        else:
            is_waking = self._steps % _WAKING_STEPS == 0
            self._choice, self._paths = is_waking * (self._steps // _WAKING_STEPS % len(self._choices)), None
        tactics = self._spec.tactics
        is_tapping = self._steps % tactics.tap_steps < (tactics.tap_steps + 1) // 2
        held = self._choices[self._choice].union(tactics.tapped if is_tapping else ())
        return Action(held.difference(*POINTER_MOVES), self._moved_pointer(held))

    def overlays(self) -> Sequence[Overlay]:
        if not self._sight:
            return ()
        step = self._spec.step
        shown = boxes(self._sight.objects, step, OTHER)
        if self._paths:
            x, y = (each[:, min(self._best, each.shape[1] - 1)] * step for each in self._paths.places)
            shown.append(Overlay("path", list(zip(x.tolist(), y.tolist(), strict=True)), OWN))
            shown.append(box(self._state.place, self._spec.player.look.size, step, OWN, "player"))
        return shown

    def _with_jump_held(self, planned: int) -> int:
        """A release may cut a jump short, and the model knows only full ones."""
        jumps = self._choices[self._choice] & self._jumps
        if not (jumps and self._state.is_rising):
            return planned
        wanted = self._choices[planned] | jumps
        return self._choices.index(wanted) if wanted in self._choices else self._choice

    def _moved_pointer(self, held: frozenset[str]) -> tuple[float, float] | None:
        axes, places = self._spec.player.axes, self._goal.copy()
        for number, (axis, moves) in enumerate(zip(axes, POINTER_MOVES, strict=True)):
            if pointing := axis.pointing:
                move = pointing.speed * sum(moves.get(name, 0) for name in held)
                self._goal[number] = min(max(self._goal[number] + move, axis.low), axis.high)
                places[number] = (self._goal[number] - pointing.offset) / pointing.scale
        x, y = (self._spec.step * each for each in places)
        return (x, y) if self._spec.player.is_pointed else None

    def _costs_of(self, plans: Plans) -> Floats:
        held = self._held[plans]
        self._paths = self._state.predict(held)
        costs = self._costs.of(self._paths)
        changes = np.diff(plans, axis=0, prepend=self._choice) != 0
        costs = costs + self._costs.weights @ ((_PRESS_COST * changes + _HOLD_COST) * (plans > 0))
        costs += _FAR_MOVE_COST * self._is_far[plans].sum(axis=0, dtype=np.float32)
        if self._kicks.any():
            too_long = 2 if self._spec.player.axes[1].flaps else LONGEST_TAP
            past = np.repeat(self._state.held[-too_long:, None, self._kicks], plans.shape[1], axis=1)
            counts = np.cumsum(np.concatenate([past, held[..., self._kicks]]), axis=0, dtype=np.int8)
            is_repeating = (counts[too_long:] - counts[:-too_long] == too_long).any(axis=2)
            costs += _REPEAT_COST * self._costs.weights @ is_repeating
        return np.asarray(costs)


def _choices(player: PlayerModel, thrusts: bool) -> list[frozenset[str]]:
    """Return no button, each button alone, and each pair of a button for one axis and one for the other."""
    across, down = ({*axis.pushes, *axis.kicks} for axis in player.axes)
    if player.thrust and player.gun:
        across, down = set(player.gun.turns), {player.thrust.button} if thrusts else set()
    alone = sorted({*across, *down, *(player.gun.turns if player.gun else ())})
    pairs = itertools.product(sorted(across - down), sorted(down - across))
    return [frozenset(), *(frozenset([name]) for name in alone), *map(frozenset, pairs)]
