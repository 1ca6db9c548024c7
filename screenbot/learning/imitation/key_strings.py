"""Turn recordings into key strings."""

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from screenbot.learning.imitation.demonstrations import open_episodes, require_each_action
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.key_strings import KeySequence, Step, format_keys, timeline_steps
from screenbot.spec.training import Training
from screenbot.store.recordings import RecordedEpisode

_MOST_EPISODES = 4
_MOST_SECONDS = 300
_LEAST_STRIDES = 3


def with_recorded_seeds(game: Game, training: Training, folders: Sequence[Path]) -> Training:
    """Return the settings of the `keys` learner, with the recordings added as seeds."""
    if training.learner != "keys":
        raise BadInputError(
            f"The learner {training.learner} takes no --from. "
            "Use --learner model or q, or use --learner imitate and evolve its result with --genome."
        )
    seeds = dict.fromkeys([*training.keys.seeds, *recorded_strings(game, folders, game.calibration.actions)])
    return training.model_copy(update={"keys": training.keys.model_copy(update={"seeds": tuple(seeds)})})


def recorded_strings(game: Game, folders: Sequence[Path], actions: Sequence[str]) -> list[str]:
    """Return two strings for each top episode, best first: the whole play, and its typical stride looped."""
    if not actions:
        raise BadInputError(
            f"{game.name} has no buttons, and a key string cannot move the pointer. "
            "Use --learner imitate, with an observation in the calibration."
        )
    episodes = open_episodes(game, folders)
    pairs = zip([None, *episodes], episodes, strict=False)
    games = [each for before, each in pairs if not _continues_game(before, each)]
    plays = [_steps(each, actions) for each in sorted(games, key=_rank_key, reverse=True)]
    require_each_action(game, actions, {action for steps in plays for step in steps for action in step.held})
    sequences = []
    for steps in [steps for steps in plays if any(step.held for step in steps)][:_MOST_EPISODES]:
        sequences += [KeySequence((), steps), *filter(None, [typical_stride(steps)])]
    return list(dict.fromkeys(format_keys(each, actions) for each in sequences))


def typical_stride(steps: Sequence[Step]) -> KeySequence | None:
    """Return the play up to where it first repeats, then the repetition of median length as a loop."""
    commonest, count = Counter(step.held for step in steps if step.held).most_common(1)[0]
    if count <= _LEAST_STRIDES:
        return None
    starts = [place for place, step in enumerate(steps) if step.held == commonest]
    strides = [tuple(steps[start:end]) for start, end in itertools.pairwise(starts)]
    strides.sort(key=lambda stride: sum(step.ms for step in stride))
    return KeySequence(tuple(steps[: starts[0]]), strides[len(strides) // 2])


def _continues_game(before: RecordedEpisode | None, episode: RecordedEpisode) -> bool:
    """Return whether a person's episode follows an interrupted one, and so begins in mid-game."""
    is_same_session = (
        before and before.path.parent == episode.path.parent and episode.manifest.player == "person"
    )
    return bool(before and is_same_session and not before.outline.record)


def _rank_key(episode: RecordedEpisode) -> tuple[bool, float, float]:
    """Return a sort key. An interrupted episode has no score, so it ranks below the rest."""
    record = episode.outline.record
    return record is not None, (record and record.score) or 0, episode.outline.seconds


def _steps(episode: RecordedEpisode, actions: Sequence[str]) -> tuple[Step, ...]:
    decisions = [(time, action) for time, _, action in episode.snapshots() if action is not None]
    times = [time for time, _ in decisions if time - decisions[0][0] <= _MOST_SECONDS]
    held = [action.buttons.intersection(actions) for _, action in decisions]
    # A bot's keys go down after the frame that they are stored with. A person's went down before it.
    changes = zip(times, held[episode.manifest.player == "person" :], strict=False)
    return timeline_steps(changes, times[-1]) if times else ()
