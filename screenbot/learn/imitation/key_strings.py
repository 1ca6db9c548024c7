"""From recordings to key strings."""

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from screenbot.learn.imitation.demonstrations import open_episodes, require_each_action
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.key_strings import KeySequence, Step, format_keys, timeline_steps
from screenbot.spec.training import Training
from screenbot.store.recordings import RecordedEpisode

_MOST_EPISODES = 4
_MOST_SECONDS = 300
_LEAST_STRIDES = 3


def seeded(game: Game, training: Training, folders: Sequence[Path]) -> Training:
    """The settings of a learner that evolves, with the recordings as its seeds."""
    if training.learner != "keys":
        raise BadInputError(
            f"The learner {training.learner} takes no --from. "
            "Use --learner imitate, and evolve its result with --genome."
        )
    seeds = dict.fromkeys([*training.keys.seeds, *recorded_strings(game, folders, game.calibration.actions)])
    return training.model_copy(update={"keys": training.keys.model_copy(update={"seeds": tuple(seeds)})})


def recorded_strings(game: Game, folders: Sequence[Path], actions: Sequence[str]) -> list[str]:
    """The best episodes, best first: each as it was played, and as its typical stride over and over."""
    episodes = open_episodes(game, folders)
    pairs = zip([None, *episodes], episodes, strict=False)
    games = [each for before, each in pairs if not _goes_on(before, each)]
    plays = [_steps(each, actions) for each in sorted(games, key=_merit, reverse=True)]
    require_each_action(game, actions, {action for steps in plays for step in steps for action in step.held})
    sequences = []
    for steps in [steps for steps in plays if any(step.held for step in steps)][:_MOST_EPISODES]:
        sequences += [KeySequence((), steps), *filter(None, [typical_stride(steps)])]
    return list(dict.fromkeys(format_keys(each, actions) for each in sequences))


def typical_stride(steps: Sequence[Step]) -> KeySequence | None:
    """The play up to where it first repeats, then the repetition of median length as a loop."""
    commonest, count = Counter(step.held for step in steps if step.held).most_common(1)[0]
    if count <= _LEAST_STRIDES:
        return None
    starts = [place for place, step in enumerate(steps) if step.held == commonest]
    strides = [tuple(steps[start:end]) for start, end in itertools.pairwise(starts)]
    strides.sort(key=lambda stride: sum(step.ms for step in stride))
    return KeySequence(tuple(steps[: starts[0]]), strides[len(strides) // 2])


def _goes_on(before: RecordedEpisode | None, episode: RecordedEpisode) -> bool:
    """A person's episode after an interrupted one begins in the middle of a game."""
    is_same_sitting = (
        before and before.path.parent == episode.path.parent and episode.manifest.player == "person"
    )
    return bool(before and is_same_sitting and not before.outline.record)


def _merit(episode: RecordedEpisode) -> tuple[bool, float, float]:
    """An interrupted episode has no score, so it ranks below the rest."""
    record = episode.outline.record
    return record is not None, record.score if record else 0, episode.outline.seconds


def _steps(episode: RecordedEpisode, actions: Sequence[str]) -> tuple[Step, ...]:
    looks = [(time, action) for time, _, action in episode.snapshots() if action is not None]
    times = [time for time, _ in looks if time - looks[0][0] <= _MOST_SECONDS]
    held = [action.buttons.intersection(actions) for _, action in looks]
    # A bot's keys go down after the look on which they stand. A person's went down before it.
    changes = zip(times, held[episode.manifest.player == "person" :], strict=False)
    return timeline_steps(changes, times[-1]) if times else ()
