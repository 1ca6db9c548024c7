"""The learner `model`, on Breeze in memory."""

import json
import logging

import pytest

import screenbot
from screenbot.env import study
from screenbot.learning.model import algorithm
from screenbot.spec.training import Round
from screenbot.store.genomes import read_genome
from screenbot.world.objects.fit import WorldFitter
from tests.support import BREEZE


@pytest.fixture
def train(in_memory, monkeypatch, tmp_path):
    monkeypatch.setattr(study, "STUDY", study.Amount(steps=700, games=12, seconds=4))
    monkeypatch.setattr(study, "OWN_PLAY", study.Amount(steps=60, games=1, seconds=4))
    monkeypatch.setattr(algorithm, "_FIRST_ROUNDS", (Round(),))
    monkeypatch.setattr(algorithm, "_LATER_ROUNDS", (Round(seconds=1),))
    monkeypatch.setattr("screenbot.world.objects.motion_fit._GENERATIONS", 25)
    monkeypatch.setattr("screenbot.learning.rl.algorithm._RULE_ROUNDS", (Round(seconds=0.5),))
    monkeypatch.setattr("screenbot.learning.rl.scene_fit._WATCHED_SECONDS", 2)
    monkeypatch.setattr("screenbot.learning.rl.scene_fit._BRANCH_SECONDS", (0.2,))
    config = tmp_path / "model.toml"
    config.write_text("trials = 2\nq = { hidden = [8], replay_ratio = 1, batches = 1, batch_steps = 100 }")
    return lambda **given: screenbot.train(BREEZE, learner="model", config=config, seed=1, seconds=4, **given)


def test_it_says_what_it_chose_and_resumes_to_the_result_of_an_unbroken_run(train, caplog):
    with caplog.at_level(logging.INFO):
        whole = train(out="whole", generations=2)
    assert "Chose a model" in caplog.text and "The player is the white thing of 10x10 pixels" in caplog.text
    assert read_genome(whole.champion).controller.kind == "path"
    assert whole.champion_fitness == pytest.approx(4, abs=0.2)

    train(out="parts", generations=1)
    parts = train(out="parts", generations=2, resume=True)
    assert (parts.best, parts.game_seconds) == (whole.best, whole.game_seconds)

    # Its second policy scored no more than the first.
    with caplog.at_level(logging.INFO):
        train(out="parts", generations=3, resume=True)
    assert "trial and error" in caplog.text


def test_where_no_model_fits_it_learns_by_trial_and_error(train, caplog, monkeypatch):
    monkeypatch.setattr("screenbot.world.objects.player_fit._LEAST_GAIN", 2)
    with caplog.at_level(logging.INFO):
        train(out="run", generations=1)
    assert "No model predicts this game" in caplog.text
    assert read_genome(train(out="run", generations=2, resume=True).champion).controller.kind == "q"


def test_a_recording_alone_is_enough_to_fit_the_model(train, monkeypatch):
    screenbot.play(BREEZE, genome="random", stage="stepped", episodes=14, seconds=4, record="shown")
    monkeypatch.setattr(study, "STUDY", study.Amount(steps=1, games=1, seconds=0.5))
    parent = train(out="run", generations=1, recordings=["shown"]).champion
    pushes = read_genome(parent).controller.player.axes[0].pushes
    assert pushes["left"] < 0 < pushes["right"]

    # A run that begins with that genome is fitted to the recordings too.
    fitted = []
    monkeypatch.setattr(WorldFitter, "refit", lambda _, world, rollouts: fitted.extend(rollouts) or world)
    train(out="next", generations=1, genome=parent, recordings=["shown"])
    assert len(fitted) == 1 + 14

    damaged = json.loads(parent.read_text())
    damaged["controller"]["player"]["bounce"] = {"gravity": 1, "kinds": [24]}
    parent.write_text(json.dumps(damaged))
    with pytest.raises(screenbot.BadInputError, match=r"bounce\.kinds names a kind that does not exist"):
        read_genome(parent)


def test_a_model_that_is_not_clearly_ahead_of_chance_is_compared_with_trial_and_error_at_once(
    train, caplog, monkeypatch
):
    monkeypatch.setattr(algorithm, "_CLEAR_LEAD", 100)
    with caplog.at_level(logging.INFO):
        train(out="run", generations=2)
    assert "Chose a model" in caplog.text and "trial and error" in caplog.text
