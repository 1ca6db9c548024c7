"""The rule of a snake: its head moves on by one cell at a time, and its body follows. Cells are (x, y)."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.base import Colour
from screenbot.spec.boards import DIRECTIONS, MAX_LOOKS, Direction, Lattice
from screenbot.spec.protocols import Mask
from screenbot.spec.rollout import Rollout
from screenbot.vision.palette import Floats
from screenbot.world.board.lattice import CellReader, Proposal, contrasts, empty_colours
from screenbot.world.board.votes import elect

Cell = tuple[int, int]

SAME_LOOK = 30
_LEAST_CONTRAST = 25
_SAME_FLOOR = 10
_LEAST_FLOOR_AROUND = 7
_LEAST_SIDE = 8
_LEAST_MOVES = 30
_LONGEST_MOVE = 3
# A score may be confirmed this long after the bite.
_REWARD_SECONDS = 1
# What has filled its cell for fewer pictures may be a spark.
_LASTING_PICTURES = 4
# A snake goes straight on, so a line that it has reached this often and never passed is the last.
_LEAST_ARRIVALS = 3


class SnakeRule(NamedTuple):
    lattice: Lattice
    keys: dict[Direction, str]
    empty: Floats
    walls: Mask
    head: Colour
    food: tuple[Colour, ...]
    wraps: bool
    is_late: bool
    accuracy: float
    """The share of the head's moves that went straight on, or the way of a key."""


class Things(NamedTuple):
    """What lies on the board beside the snake."""

    labels: NDArray[np.intp]
    """For each cell, the number of its thing, or -1."""
    middles: tuple[NDArray[np.intp], NDArray[np.intp]]
    """The row and the column of each. Food may be drawn larger than its cell."""


class _Move(NamedTuple):
    cell: Cell
    heading: Direction
    is_turn: bool
    pressed: tuple[list[str], list[str]]
    """The keys since the last move, and those between the two moves before."""


class SnakeTracker:
    """Follows the head through one episode."""

    def __init__(self, empty: Floats, head_look: Colour) -> None:
        self._empty, self._head_look = empty, np.array(head_look, np.float32)
        self._rows, self._columns = empty.shape[:2]
        self.head: Cell | None = None
        self.heading: Direction | None = None
        self.has_wrapped = False
        self.filled = np.zeros(empty.shape[:2], np.bool_)
        self.body = self.filled.copy()
        self._was_head = self.filled.copy()
        self._entries = np.zeros(empty.shape[:2], np.intp)
        """For each cell of the body, the number of the move by which the head came there."""
        self._ages = np.full(empty.shape[:2], _LASTING_PICTURES)

    def read(self, colours: Floats) -> bool:
        """Take in the next picture's cells, and return whether the head has moved."""
        self.filled = contrasts(colours, self._empty) >= _LEAST_CONTRAST
        self._ages = (self._ages + 1) * self.filled
        unlikeness = contrasts(colours, self._head_look)
        is_head = self.filled & (unlikeness <= 2 * SAME_LOOK)
        fresh = [(x, y) for y, x in np.argwhere(is_head & ~(self._was_head & self.body)).tolist()]
        self._was_head = is_head
        # The tail leaves its cells in order. What then still fills one is food that had appeared under it.
        self.body &= self.filled & (self._entries >= self._entries[self.body & ~self.filled].max(initial=0))
        last = self.head
        steps = [(*step, cell) for cell in fresh if last and (step := self._step(last, cell))]
        if last and steps:
            length, self.heading, self.head = max(steps)
            self.has_wrapped = max(abs(self.head[0] - last[0]), abs(self.head[1] - last[1])) > length
            x, y = DIRECTIONS[self.heading]
            for along in range(1, length + 1):
                cell = (last[1] + along * y) % self._rows, (last[0] + along * x) % self._columns
                self.body[cell], self._entries[cell] = True, self._entries.max() + 1
        elif fresh and not (last and is_head[last[1], last[0]]):
            self.head = x, y = min(fresh, key=lambda cell: unlikeness[cell[1], cell[0]])
            labels = cv2.connectedComponents(self.filled.view(np.uint8), connectivity=4)[1]
            self.body, self.heading, self.has_wrapped = labels == labels[y, x], None, False
            self._entries[:] = 0
        return self.head != last

    def things(self) -> Things:
        is_lasting = (self._ages >= _LASTING_PICTURES) & ~self.body
        _, labels, _, middles = cv2.connectedComponentsWithStats(is_lasting.view(np.uint8))
        columns, rows = np.rint(middles[1:]).astype(np.intp).T
        return Things(np.asarray(labels, np.intp) - 1, (rows, columns))

    def _step(self, old: Cell, new: Cell) -> tuple[int, Direction] | None:
        """Return the length and the direction of a straight move between two cells, if there is one."""
        for length in range(1, _LONGEST_MOVE + 1):
            for direction, (x, y) in DIRECTIONS.items():
                if ((old[0] + length * x) % self._columns, (old[1] + length * y) % self._rows) == new:
                    return length, direction
        return None


def fit_snake(rollouts: Sequence[Rollout], proposal: Proposal, actions: Sequence[str]) -> SnakeRule | None:
    if min(proposal.changes.shape) < _LEAST_SIDE or not proposal.changes.any():
        return None
    reader = CellReader(proposal.lattice)
    colours = [np.array([reader.means(picture) for picture in each.pictures]) for each in rollouts]
    empty = empty_colours(colours)
    entered = _entered_cells(colours, empty)
    if len(entered) < _LEAST_MOVES:
        return None
    red, green, blue = np.median([look for _, look in entered], axis=0).astype(int).tolist()
    floor = _floor(empty, [cell for cell, _ in entered])
    # Food that is at one place in every new game has passed for the floor there.
    around = cv2.boxFilter(floor.view(np.uint8), -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    is_speck = ~floor & (around >= _LEAST_FLOOR_AROUND)
    empty[is_speck], floor = np.median(empty[floor], axis=0), floor | is_speck
    head = red, green, blue

    def surveyed(left: int, top: int, columns: int, rows: int) -> _Survey:
        part = np.s_[top : top + rows, left : left + columns]
        survey = _Survey(empty[part], head, actions)
        for rollout, cells in zip(rollouts, colours, strict=True):
            survey.add(rollout, cells[:, *part])
        return survey

    left, top, columns, rows = cv2.boundingRect(floor.view(np.uint8))
    survey = surveyed(left, top, columns, rows)
    if len(survey.moves) < _LEAST_MOVES:
        return None
    is_late = survey.turns_explained(is_late=True) > survey.turns_explained(is_late=False)
    # The page round a board may have the colour of its floor. A late picture may never show the last line.
    if not is_late:
        (left_margin, columns), (top_margin, rows) = survey.range_of(0, columns), survey.range_of(1, rows)
        left, top = left + left_margin, top + top_margin
        survey = surveyed(left, top, columns, rows)
    if len(keys := survey.keys(is_late)) < len(DIRECTIONS):
        return None
    is_lawful = [not each.is_turn or keys[each.heading] in chain(*each.pressed) for each in survey.moves]
    part = np.s_[top : top + rows, left : left + columns]
    return SnakeRule(
        lattice=proposal.lattice.part(left, top, columns, rows),
        keys=keys,
        empty=empty[part],
        walls=~floor[part],
        head=head,
        food=tuple(survey.food[-MAX_LOOKS:]),
        wraps=survey.wraps > 1,
        is_late=is_late,
        accuracy=sum(is_lawful) / len(is_lawful),
    )


def _entered_cells(colours: Sequence[Floats], empty: Floats) -> list[tuple[Cell, Floats]]:
    """Return the cells that were the only ones to fill at their step, each with its new look."""
    entered = []
    for cells in colours:
        filled = contrasts(cells, empty) >= _LEAST_CONTRAST
        new = filled[1:] & ~filled[:-1]
        new[new.sum(axis=(1, 2)) > 1] = False
        entered += [((x, y), cells[step + 1, y, x]) for step, y, x in np.argwhere(new).tolist()]
    return entered


def _floor(empty: Floats, visited: Sequence[Cell]) -> Mask:
    """Return the connected cells that look, when empty, like those on which the head was seen often."""
    looks, counts = np.unique([empty[y, x].round(-1) for x, y in visited], axis=0, return_counts=True)
    common = looks[counts >= min(counts.max(), len(visited) / 50)]
    is_alike = np.any([contrasts(empty, look) <= _SAME_FLOOR for look in common], axis=0)
    labels = np.asarray(cv2.connectedComponents(is_alike.view(np.uint8), connectivity=4)[1], np.intp)
    visits = np.bincount([labels[y, x] for x, y in visited], minlength=2)
    return np.asarray(labels == 1 + visits[1:].argmax())


class _Survey:
    """Collects what the keys did to the head, and what it ate."""

    def __init__(self, empty: Floats, head_look: Colour, actions: Sequence[str]) -> None:
        self._empty, self._head_look, self._actions = empty, head_look, actions
        self.moves: list[_Move] = []
        self.food: list[Colour] = []
        self.wraps = 0

    def add(self, rollout: Rollout, colours: Floats) -> None:
        tracker = SnakeTracker(self._empty, self._head_look)
        latest, earlier = list[str](), list[str]()
        for step, (cells, presses) in enumerate(zip(colours, rollout.pressed, strict=True)):
            before, things = tracker.heading, tracker.things()
            if tracker.read(cells) and tracker.head and tracker.heading:
                is_turn = before not in (None, tracker.heading)
                self.moves.append(_Move(tracker.head, tracker.heading, is_turn, (latest, earlier)))
                latest, earlier = [], latest
                self.wraps += tracker.has_wrapped
                thing = things.labels[tracker.head[::-1]]
                soon = rollout.times[step - 1 :] < rollout.times[step] + _REWARD_SECONDS
                if thing >= 0 and rollout.rewards[step - 1 :][soon].sum() > 0:
                    self._add_food(colours[step - 1][things.middles][thing])
            latest += [self._actions[each] for each in np.flatnonzero(presses).tolist()]

    def range_of(self, axis: int, length: int) -> tuple[int, int]:
        """Return the first line of the board along an axis, and how many of `length` lines it has."""
        places = [each.cell[axis] for each in self.moves]
        arrivals = [each.cell[axis] for each in self.moves if DIRECTIONS[each.heading][axis]]
        first = min(places) if arrivals.count(min(places)) >= _LEAST_ARRIVALS else 0
        end = max(places) + 1 if arrivals.count(max(places)) >= _LEAST_ARRIVALS else length
        return first, end - first

    def keys(self, is_late: bool) -> dict[Direction, str]:
        votes = defaultdict[str, list[Direction | None]](list)
        for move in self.moves:
            if move.is_turn and (pressed := move.pressed[is_late]):
                votes[pressed[-1]].append(move.heading)
        return elect(votes)

    def turns_explained(self, is_late: bool) -> int:
        keys = self.keys(is_late)
        return sum(each.is_turn and keys.get(each.heading) in each.pressed[is_late] for each in self.moves)

    def _add_food(self, look: Floats) -> None:
        if all(contrasts(look, np.array(each, np.float32)) > SAME_LOOK / 2 for each in self.food):
            red, green, blue = look.astype(int).tolist()
            self.food.append((red, green, blue))
