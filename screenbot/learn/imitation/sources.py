"""The recordings to learn from, and what to record when they will not do."""

from collections.abc import Collection, Sequence
from pathlib import Path

from screenbot.episode.person import describe_action
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.training import Training
from screenbot.store.recordings import RecordedEpisode, open_recording


def open_episodes(game: Game, folders: Sequence[Path]) -> list[RecordedEpisode]:
    if not folders:
        raise BadInputError(f"Name a recording with --from DIR. `screenbot record {game.name}` makes one.")
    # One that was named twice would be judged on what was learnt from it.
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
