from pathlib import Path

import numpy as np

from screenbot.env.callbacks import StepInfo
from screenbot.env.opponent import Opponent
from screenbot.learning.imitation.online import OnlineCloner
from screenbot.policies.factory import build_policy
from screenbot.sensors.reader import Reading
from screenbot.spec.protocols import Action, Frame, Observation
from screenbot.stages.seated import find_seat
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome

GAME = load_game("pong")
FILE = Path("double.json")


def watch(person, seconds, points):
    """Return the clone, if any, of a person who scores `points` on the last step."""
    seat = find_seat(GAME.page, None)
    base = load_genome(seat.genome, GAME)[1]
    cloner = OnlineCloner(GAME, base, Opponent(GAME, seat, base), FILE)
    steps = 30 * seconds
    for step in range(steps):
        values = seeing(60 * np.sin(step / 10))
        score = points * (step == steps - 1)
        reading = Reading("playing", score, values)
        action = Action(person(values["aim.value"]))
        cloner.on_step(StepInfo(step / 30, Frame(0, {}), reading, score, action, True, list))
    cloner.close()
    return load_genome(FILE, GAME)[1] if FILE.exists() else None


def seeing(aim):
    return {"aim.value": aim, "landing.seconds": 0.5, "paddle.x": 200}


def contrary(aim):
    return frozenset(["left" if aim > 0 else "right"])


def decides(genome, aim):
    return build_policy(genome, GAME.calibration).act(Observation(0, seeing(aim))).buttons


def test_one_point_teaches_nothing_and_nor_does_a_person_who_never_plays():
    assert watch(contrary, 10, points=1) is None
    assert watch(lambda aim: frozenset(), 10, points=2) is None


def test_the_persons_own_habits_outweigh_the_base_in_time():
    double = watch(contrary, 120, points=2)
    assert (decides(double, 50), decides(double, -50)) == ({"left"}, {"right"})
    assert double.trained.parent.learner == "imitate"


def test_the_base_supplies_what_the_person_has_not_shown_yet():
    double = watch(lambda aim: frozenset(["right"] if aim > 10 else []), 10, points=2)
    assert (decides(double, 50), decides(double, -50)) == ({"right"}, {"left"})
