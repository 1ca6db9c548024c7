"""The learner `imitate`: from recordings to a genome, judged on episodes that it did not learn from."""

import logging
from collections.abc import Sequence

import numpy as np
from pydantic import JsonValue

from screenbot.env.replay import Replay
from screenbot.learn.algorithm import FitInputs
from screenbot.learn.imitation.clone import Clone, fit_clone
from screenbot.learn.imitation.demonstrations import (
    Demonstration,
    actions_to_learn,
    make_demonstration,
    open_episodes,
    require_each_action,
)
from screenbot.learn.imitation.key_strings import recorded_strings
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.network import at_present
from screenbot.spec.policies import KeySequenceSpec
from screenbot.spec.protocols import Needs

log = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.2
_LEAST_LOOKS = 60
_POOR_RECALL = 0.5


def fit_imitation(given: FitInputs) -> Genome:
    game, training = given.game, given.settings.training
    if given.settings.parent:
        raise BadInputError("imitate learns from recordings alone, so it takes no --genome.")
    actions = actions_to_learn(game, training)
    if game.calibration.training.learner == "keys" or not training.observation:
        keys = recorded_strings(game, given.recordings, actions)[0]
        return Genome(game=game.name, actions=actions, controller=KeySequenceSpec(keys=keys))
    inputs = at_present(game.calibration.observations[training.observation])
    lessons = [
        make_demonstration(
            Replay(game, each, Needs.of(inputs)).decisions(),
            inputs,
            actions,
            by_person=each.manifest.player == "person",
            aim_within=game.calibration.size if game.calibration.pointer else None,
        )
        for each in open_episodes(game, given.recordings)
    ]
    lessons = [lesson for lesson in lessons if len(lesson)]
    seconds = sum(lesson.seconds for lesson in lessons)
    if sum(map(len, lessons)) < _LEAST_LOOKS:
        raise BadInputError(
            f"The recordings hold only {seconds:.1f} s of play. Record a few minutes with "
            f"`screenbot record {game.name}`."
        )
    shown = np.any([lesson.held.any(axis=0) for lesson in lessons], axis=0)
    require_each_action(
        game, actions, {action for action, is_shown in zip(actions, shown, strict=True) if is_shown}
    )

    def learn(some: Sequence[Demonstration]) -> Clone:
        return fit_clone(some, game.calibration, inputs, training.imitate, given.settings.seed)

    taught, held_out = split(lessons)
    recall = recalls(learn(taught), held_out, actions)
    clone = learn(lessons)  # The held-out part has served its purpose, and is too precious to leave out.
    log.info("Learnt from %.0f s of play. The teacher reacts in %.0f ms.", seconds, 1000 * clone.reaction)
    _tell(recall, held_out, is_whole=len(lessons) > 1)
    facts: dict[str, JsonValue] = {
        "recorded_seconds": round(seconds),
        "reaction_seconds": clone.reaction,
        "recall": {**recall},
    }
    return Genome(
        game=game.name,
        observation=training.observation,
        sensors=clone.sensors(inputs),
        actions=actions,
        controller=clone.network,
        trained=Origin(learner=training.learner, settings=facts),
    )


def split(lessons: Sequence[Demonstration]) -> tuple[list[Demonstration], list[Demonstration]]:
    """Those to learn from, and whole ones to judge on. Of a single lesson, its end is held out."""
    if len(lessons) == 1:
        cut = round(len(lessons[0]) * (1 - _HELD_OUT_SHARE))
        return [lessons[0][:cut]], [lessons[0][cut:]]
    wanted = _HELD_OUT_SHARE * sum(map(len, lessons))
    taught, held_out = list(lessons), list[Demonstration]()
    while True:
        nearest = min(range(len(taught)), key=lambda place: abs(len(taught[place]) - wanted))
        if held_out and len(taught[nearest]) >= 2 * wanted:
            return taught, held_out
        held_out.append(taught.pop(nearest))
        wanted -= len(held_out[-1])


def recalls(clone: Clone, lessons: Sequence[Demonstration], actions: Sequence[str]) -> dict[str, float]:
    """For each action that occurs, and for `no action`: the share of its looks on which the clone agrees."""
    truth, foretold = (
        np.column_stack([held, ~held.any(axis=1)])
        for held in (
            np.vstack([each.held for each in lessons]),
            np.vstack([clone.foretell(each) for each in lessons]),
        )
    )
    return {
        name: round(float(guessed[true].mean()), 3)
        for name, true, guessed in zip([*actions, "no action"], truth.T, foretold.T, strict=True)
        if true.any()
    }


def _tell(recall: dict[str, float], held_out: Sequence[Demonstration], is_whole: bool) -> None:
    count, seconds = len(held_out), sum(lesson.seconds for lesson in held_out)
    part = f"{count} held-out episode{'s' * (count > 1)}" if is_whole else "the end of the only episode"
    log.info(
        "Recall on %s (%.0f s): %s.",
        part,
        seconds,
        ", ".join(f"{name} {share:.0%}" for name, share in recall.items()),
    )
    if poor := [name for name, share in recall.items() if share < _POOR_RECALL]:
        log.warning(
            "The clone misses most of %s. Record more, "
            "or choose an observation that shows what the teacher looks at.",
            " and of ".join(poor),
        )
