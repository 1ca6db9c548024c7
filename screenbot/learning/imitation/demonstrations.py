"""Open recordings, and turn what a teacher saw and did into arrays for fitting."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.env.human import describe_action
from screenbot.env.replay import Decision
from screenbot.policies.network import scaled
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.network import Input
from screenbot.spec.training import Training
from screenbot.store.recordings import RecordedEpisode, open_recording

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]


class LaggedFeature(NamedTuple):
    """One of a demonstration's inputs, as it was `ago` seconds earlier."""

    column: int
    ago: float


@dataclass(frozen=True)
class Demonstration:
    """One continuous period of play, with a row for each step."""

    times: Numbers
    seen: Numbers
    """A column for each input, scaled as a network sees it."""
    held: Flags
    """A column for each action."""
    aim: Numbers
    """The pointer's x and y, from -1 to 1 across the game. It has no columns in a game without a pointer."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> "Demonstration":
        return Demonstration(self.times[rows], self.seen[rows], self.held[rows], self.aim[rows])

    @property
    def seconds(self) -> float:
        return float(self.times[-1] - self.times[0]) if len(self) else 0

    def lagged(self, features: Iterable[LaggedFeature]) -> Numbers:
        """Return what `policies.network.Memory` gives at each step, with a column for each feature."""
        midpoints = (self.times[:-1] + self.times[1:]) / 2
        return np.column_stack(
            [
                self.seen[np.searchsorted(midpoints, self.times - ago, "right"), column]
                for column, ago in features
            ]
        )


def make_demonstration(
    decisions: Iterable[Decision],
    inputs: Sequence[Input],
    actions: Sequence[str],
    by_person: bool,
    aim_within: tuple[int, int] | None = None,
) -> Demonstration:
    """Convert decisions to arrays. `aim_within` is the game's size, if it has a pointer."""
    rows, aim = [], [0.0, 0.0] if aim_within else []
    for time, values, action in decisions:
        if aim_within and action.pointer:
            aim = [2 * at / max(side - 1, 1) - 1 for at, side in zip(action.pointer, aim_within, strict=True)]
        rows.append((time, *scaled(inputs, values), *(each in action.buttons for each in actions), *aim))
    table = np.array(rows, np.float64).reshape(len(rows), 1 + len(inputs) + len(actions) + len(aim))
    times, seen, held, aims = np.split(table, np.cumsum([1, len(inputs), len(actions)]), axis=1)
    # A bot's input follows the frame that it is stored with. A person's came before it.
    frames, answers = (np.s_[:-1], np.s_[1:]) if by_person else (np.s_[:], np.s_[:])
    return Demonstration(times[frames, 0], seen[frames], held[answers] > 0, aims[answers])


def classes_of(held: Flags) -> NDArray[np.intp]:
    """Return a class for each row, which is the same wherever the same actions are held."""
    if not held.shape[1]:
        return np.zeros(len(held), np.intp)
    return np.unique(held, axis=0, return_inverse=True)[1].ravel()


def balancing_weights(held: Flags, power: float = 1) -> Numbers:
    """Return weights with a mean of 1. At a `power` of 1, a rare action counts as much as a common one."""
    classes = classes_of(held)
    # A combination that was pressed a few times by accident must not weigh as much as a whole class.
    weights = 1 / np.maximum(np.bincount(classes), 0.02 * len(held))[classes] ** power
    return np.asarray(weights / weights.mean())


def open_episodes(game: Game, folders: Sequence[Path]) -> list[RecordedEpisode]:
    if not folders:
        raise BadInputError(f"Name a recording with --from DIR. `screenbot record {game.name}` makes one.")
    # A folder that is named twice would otherwise be used for both fitting and validation.
    unique = {folder.resolve(): folder for folder in folders}.values()
    return [episode for folder in unique for episode in open_recording(folder, game).episodes]


def actions_to_learn(game: Game, training: Training) -> tuple[str, ...]:
    known, wanted = game.calibration.actions, training.imitate.actions or game.calibration.actions
    if unknown := [action for action in wanted if action not in known]:
        raise BadInputError(
            f"imitate.actions: there is no action {unknown[0]!r}. Choose from {', '.join(known)}."
        )
    return tuple(action for action in known if action in wanted)


def require_each_action(game: Game, actions: Sequence[str], shown: Collection[str]) -> None:
    if lacking := [describe_action(game, action) for action in actions if action not in shown]:
        otherwise = ", or list the other actions as imitate.actions in --config" if shown else ""
        raise BadInputError(
            f"The recordings never use {' or '.join(lacking)}. Record some play that does with "
            f"`screenbot record {game.name}` and add it with another --from{otherwise}."
        )
