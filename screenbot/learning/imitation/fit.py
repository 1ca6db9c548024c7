"""The learner `imitate` fits a genome to recordings, and validates it on held-out episodes."""

import logging
from collections.abc import Sequence

import numpy as np
from pydantic import JsonValue

from screenbot.env.replay import Replay
from screenbot.learning.algorithm import FitInputs
from screenbot.learning.imitation.clone import Clone, fit_clone
from screenbot.learning.imitation.demonstrations import (
    Demonstration,
    actions_to_learn,
    make_demonstration,
    open_episodes,
    require_each_action,
)
from screenbot.learning.imitation.key_strings import recorded_strings
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.network import at_present
from screenbot.spec.policies import KeySequenceSpec
from screenbot.spec.protocols import Needs
from screenbot.spec.system import command_line

log = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.2
_LEAST_SAMPLES = 60
_POOR_RECALL = 0.5


def fit_imitation(given: FitInputs) -> Genome:
    game, training = given.game, given.settings.training
    if given.settings.parent:
        raise BadInputError("imitate learns from recordings alone, so it takes no --genome.")
    actions = actions_to_learn(game, training)
    if game.calibration.training.learner in ("model", "q") and not training.observation:
        shown = [word for folder in given.recordings for word in ("--from", str(folder))]
        command = command_line(["screenbot", "train", game.name, *shown])
        raise BadInputError(
            f"{game.name} has no observation, so imitate could only repeat your keys blindly. "
            f"This learns from the picture of your play: {command}"
        )
    if game.calibration.training.learner == "keys" or not training.observation:
        keys = recorded_strings(game, given.recordings, actions)[0]
        return Genome(game=game.name, actions=actions, controller=KeySequenceSpec(keys=keys))
    inputs = at_present(game.calibration.observations[training.observation])
    demos = [
        make_demonstration(
            Replay(game, each, Needs.of(inputs)).decisions(),
            inputs,
            actions,
            by_person=each.manifest.player == "person",
            aim_within=game.calibration.size if game.calibration.pointer else None,
        )
        for each in open_episodes(game, given.recordings)
    ]
    demos = [demo for demo in demos if len(demo)]
    seconds = sum(demo.seconds for demo in demos)
    if sum(map(len, demos)) < _LEAST_SAMPLES:
        raise BadInputError(
            f"The recordings hold only {seconds:.1f} s of play. Record a few minutes with "
            f"`screenbot record {game.name}`."
        )
    shown = np.any([demo.held.any(axis=0) for demo in demos], axis=0)
    require_each_action(
        game, actions, {action for action, is_shown in zip(actions, shown, strict=True) if is_shown}
    )

    if not actions and not any(demo.aim.any() for demo in demos):
        raise BadInputError(
            "The recordings never move the pointer. "
            f"Record some play that does with `screenbot record {game.name}`."
        )

    def learn(some: Sequence[Demonstration]) -> Clone:
        return fit_clone(some, game.calibration, inputs, training.imitate, given.settings.seed)

    fitted_on, held_out = split(demos)
    recall = recalls(learn(fitted_on), held_out, actions)
    clone = learn(demos)  # The final fit uses the held-out data too.
    log.info("Learnt from %.0f s of play. The teacher reacts in %.0f ms.", seconds, 1000 * clone.reaction)
    _log_recall(recall, held_out, is_whole=len(demos) > 1)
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


def split(demos: Sequence[Demonstration]) -> tuple[list[Demonstration], list[Demonstration]]:
    """Split into training and held-out demonstrations. If there is only one, hold out its end."""
    if len(demos) == 1:
        cut = round(len(demos[0]) * (1 - _HELD_OUT_SHARE))
        return [demos[0][:cut]], [demos[0][cut:]]
    wanted = _HELD_OUT_SHARE * sum(map(len, demos))
    fitted_on, held_out = list(demos), list[Demonstration]()
    while True:
        nearest = min(range(len(fitted_on)), key=lambda index: abs(len(fitted_on[index]) - wanted))
        if held_out and len(fitted_on[nearest]) >= 2 * wanted:
            return fitted_on, held_out
        held_out.append(fitted_on.pop(nearest))
        wanted -= len(held_out[-1])


def recalls(clone: Clone, demos: Sequence[Demonstration], actions: Sequence[str]) -> dict[str, float]:
    """Return the clone's recall for each action that occurs, and for `no action`."""
    truth, predicted = (
        np.column_stack([held, ~held.any(axis=1)])
        for held in (
            np.vstack([each.held for each in demos]),
            np.vstack([clone.predict(each) for each in demos]),
        )
    )
    return {
        name: round(float(guessed[true].mean()), 3)
        for name, true, guessed in zip([*actions, "no action"], truth.T, predicted.T, strict=True)
        if true.any()
    }


def _log_recall(recall: dict[str, float], held_out: Sequence[Demonstration], is_whole: bool) -> None:
    count, seconds = len(held_out), sum(demo.seconds for demo in held_out)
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
