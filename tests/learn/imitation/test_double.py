from pathlib import Path

import numpy as np

from screenbot.env.callbacks import StepInfo
from screenbot.env.opponent import Opponent
from screenbot.learn.imitation.online import OnlineCloner
from screenbot.policies.factory import build_policy
from screenbot.sensors.reader import Reading
from screenbot.spec.protocols import Frame
from screenbot.stages.seated import find_seat
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome

GAME = load_game("pong")
FILE = Path("double.json")


def watch(person, seconds, points):
    """Gives the file's genome, if a person who scores `points` at the very end has been learnt from."""
    seat = find_seat(GAME.page, None)
    base = load_genome(seat.genome, GAME)[1]
    understudy = OnlineCloner(GAME, base, Opponent(GAME, seat, base), FILE)
    looks = 30 * seconds
    for look in range(looks):
        values = seeing(60 * np.sin(look / 10))
        score = points * (look == looks - 1)
        reading = Reading("playing", score, values)
        understudy.see(StepInfo(look / 30, Frame(0, {}), reading, score, person(values["aim.value"]), list))
    understudy.close()
    return load_genome(FILE, GAME)[1] if FILE.exists() else None


def seeing(aim):
    return {"aim.value": aim, "landing.seconds": 0.5, "paddle.x": 200}


def contrary(aim):
    return frozenset(["left" if aim > 0 else "right"])


def decides(genome, aim):
    return build_policy(genome, GAME.calibration).act(seeing(aim), 0)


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
