"""From lessons to a network that plays like their teacher."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from screenbot.control.network import evaluate
from screenbot.learn.imitation.classifier import fit_network
from screenbot.learn.imitation.lessons import Flags, Glance, Lesson, balancing_weights
from screenbot.learn.imitation.reaction import fit_reaction
from screenbot.spec.calibration import Calibration
from screenbot.spec.imitation import ImitateSettings
from screenbot.spec.network import Input, NetworkSpec

_MOMENT_SECONDS = 0.1
_MOST_LOOKS = 20_000
# Balanced in full, a clone presses far more often than its teacher does.
_BALANCE = 0.75


@dataclass(frozen=True)
class Clone:
    network: NetworkSpec
    glances: Sequence[Glance]
    reaction: float

    def sensors(self, inputs: Sequence[Input]) -> tuple[Input, ...]:
        return tuple(inputs[column].model_copy(update={"ago": ago}) for column, ago in self.glances)

    def foretell(self, lesson: Lesson) -> Flags:
        """What it would have held in the teacher's place."""
        outputs = np.array([evaluate(self.network, row) for row in lesson.recalled(self.glances).tolist()])
        if self.network.decoding == "strongest":
            outputs[outputs < outputs.max(axis=1, keepdims=True)] = 0
        return outputs > 0


def choose_glances(calibration: Calibration, inputs: Sequence[Input], reaction: float) -> list[Glance]:
    """The world as the teacher was answering it, and a moment before. The player itself only as it is now.

    People know where they are without waiting to see it. And given its own past, a network learns only to
    keep doing what it does, which foretells keys well and plays badly: the copycat problem.
    """
    own = _moved_by_player(calibration)
    world = [column for column, each in enumerate(inputs) if each.value not in own]
    now = [Glance(column, reaction if column in world else 0) for column in range(len(inputs))]
    return now + [Glance(column, round(reaction + _MOMENT_SECONDS, 3)) for column in world]


def _moved_by_player(calibration: Calibration) -> set[str]:
    """The values of the player's sensor, and all that are worked out from the value that the keys move."""
    moved = {calibration.player} if calibration.player else set()
    for name, sensor in calibration.sensors.items():
        if moved.intersection(sensor.needs):
            moved.update(f"{name}.{field}" for field in sensor.fields)
    players_sensor = (calibration.player or "").partition(".")[0]
    return moved | {value for value in calibration.value_names if value.startswith(f"{players_sensor}.")}


def fit_clone(
    lessons: Sequence[Lesson],
    calibration: Calibration,
    inputs: Sequence[Input],
    settings: ImitateSettings,
    seed: int,
) -> Clone:
    reaction = settings.reaction_seconds
    if reaction is None:
        reaction = fit_reaction(lessons, calibration.timing.decide_seconds)
    glances = choose_glances(calibration, inputs, reaction)
    # Neighbouring looks are nearly the same, so thinning a long recording loses little.
    kept = np.s_[:: 1 + sum(map(len, lessons)) // _MOST_LOOKS]
    seen = np.vstack([lesson.recalled(glances) for lesson in lessons])[kept]
    held = np.vstack([lesson.held for lesson in lessons])[kept]
    network = fit_network(seen, held, balancing_weights(held, _BALANCE), settings.hidden, seed)
    return Clone(network, glances, reaction)
