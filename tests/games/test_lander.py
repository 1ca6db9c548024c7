"""The page's rules and the calibration's readings, with the page's own variables as the truth."""

import json

import numpy as np
import pytest

from screenbot.env.episode import Episode
from screenbot.policies.factory import build_policy
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Action
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome

pytestmark = pytest.mark.browser


class Lander:
    """Plays many flights in one browser."""

    def __init__(self, game, stage):
        self.stage = stage
        self.genome = load_genome(None, game)[1]
        self.policy = build_policy(self.genome, game.calibration)
        self.episode = Episode(game, stage, self.policy.needs)

    def truth(self):
        return self.stage.devtools.evaluate("flight")

    def fly(self, held=(), **start):
        self.episode.reset(0)
        self.stage.devtools.evaluate(f"Object.assign(flight, {json.dumps(start)})")
        while not self.episode.end:
            self.episode.step(Action(frozenset(held)))
        return self.episode.record()


def opened(name):
    game = load_game(name)
    with open_stage(game.page, Launch(stage="stepped")) as stage:
        yield Lander(game, stage)


@pytest.fixture(scope="module")
def fixed():
    yield from opened("lander")


@pytest.fixture(scope="module")
def varied():
    yield from opened("lander-random")


@pytest.mark.parametrize(
    ("start", "end", "verdict"),
    [
        ({"x": 485, "vy": 23}, "won", "Landed"),
        ({"x": 450, "vy": 25}, "over", "Too fast"),
        ({"x": 450, "vy": 18, "vx": 18}, "over", "Too fast"),
        ({"x": 487, "vy": 10}, "over", "A leg missed the deck"),
        ({"x": 300, "vy": 10}, "over", "Splash"),
        ({"x": 60, "vy": 10}, "over", "The barge is out at sea"),
    ],
)
def test_only_a_soft_touchdown_wholly_on_the_deck_wins(fixed, start, end, verdict):
    record = fixed.fly(**{"y": 321.99, "vx": 0} | start)
    truth = fixed.truth()
    assert (record.end, truth["verdict"]) == (end, verdict)
    assert (record.score, record.measures["speed"]) == (truth["score"], truth["touchdown"])
    assert (record.score > 0) == (end == "won")


@pytest.mark.parametrize("held", [[], ["engine"], ["left"], ["right"]])
def test_no_key_or_one_held_key_does_not_land(fixed, held):
    assert fixed.fly(held).end == "over"


def test_leaving_the_picture_earns_no_softness(fixed):
    record = fixed.fly(x=450, y=42, vx=0, vy=-20)
    assert (fixed.truth()["verdict"], record.measures["softness"]) == ("Out of sight", 0)


def test_the_engine_stops_when_the_fuel_runs_out(fixed):
    record = fixed.fly(["engine"], y=280, vy=0, fuel=0.02)
    assert record.measures["fuel"] == 0
    assert record.measures["speed"] > 10


def test_a_restart_gives_the_same_start(fixed):
    first = fixed.fly()
    ended = fixed.truth()
    fixed.stage.step(InputState.holding("space"), 0.1, ())
    fixed.stage.step(NO_INPUT, 2.1 + first.game_seconds + 0.5, ())
    assert fixed.truth() | {"debris": []} == ended | {"debris": []}


def test_the_seed_moves_the_barge_and_the_handover_only_in_the_varied_game(fixed, varied):
    def starts(game):
        for seed in (1, 2, 1):
            game.stage.reset(seed)
            yield tuple(game.truth()[name] for name in ("barge", "turnAt", "handoverSpeed"))

    assert len(set(starts(fixed))) == 1
    first, second, first_again = starts(varied)
    assert first == first_again
    assert all(one != other for one, other in zip(first, second, strict=True))


@pytest.mark.parametrize("seed", [1, 3])
def test_the_champion_lands_and_the_readings_follow_the_truth(varied, seed):
    episode, errors = varied.episode, []
    varied.policy.reset(seed)
    observation = episode.reset(seed)
    while not episode.end:
        observation = episode.step(varied.policy.act(observation)).observation
        values, truth = observation.values, varied.truth()
        if truth["stage"] == "flying":
            read = [values[name] for name in ("rocket.x", "rocket.y", "x.velocity", "y.velocity", "barge.x")]
            errors.append(np.subtract(read, [truth[name] for name in ("x", "y", "vx", "vy", "barge")]))
    assert np.all(np.sqrt(np.mean(np.square(errors), axis=0)) < [1.5, 1.5, 10, 10, 1])
    record = episode.record()
    assert (record.end, record.score, record.symptoms) == ("won", truth["score"], ())
    assert record.measures["fuel"] == pytest.approx(truth["fuel"], abs=0.01)
    assert record.measures["time"] == pytest.approx(1 - truth["seconds"] / 20, abs=0.01)
    assert record.measures["distance"] == pytest.approx(abs(truth["x"] - truth["barge"]), abs=2)
