"""The learner `q`, on Breeze in memory."""

import logging
from pathlib import Path

import numpy as np
import pytest

import screenbot
from screenbot.api.replay import replays
from screenbot.env.replay_comparison import Clip
from screenbot.spec.q_policy import QPolicySpec, Rule
from screenbot.spec.training import Round
from screenbot.store.genomes import read_genome, write_genome
from screenbot.store.trajectories import unpack_arrays, unpack_trajectories
from tests.support import BREEZE, breeze_genome


@pytest.fixture
def train(in_memory, monkeypatch, tmp_path):
    monkeypatch.setattr("screenbot.learning.rl.algorithm._RULE_ROUNDS", (Round(),))
    monkeypatch.setattr("screenbot.learning.rl.scene_fit._WATCHED_SECONDS", 4)
    monkeypatch.setattr("screenbot.learning.rl.scene_fit._BRANCH_SECONDS", (0.2, 0.4))
    monkeypatch.setattr("screenbot.learning.rl.q_learning._RUNS", 8)
    config = tmp_path / "q.toml"
    config.write_text(
        "q = { hidden = [8], replay_ratio = 1, replay_steps = 1000, batches = 1, batch_steps = 100 }"
    )
    return lambda **given: screenbot.train(BREEZE, learner="q", config=config, seed=1, seconds=2, **given)


def test_it_finds_the_player_and_resumes_to_the_network_of_an_unbroken_run(train):
    whole = train(out="whole", generations=3)
    train(out="parts", generations=2)
    parts = train(out="parts", generations=3, resume=True)

    policy = read_genome(whole.champion).controller
    assert isinstance(policy, QPolicySpec)
    player, step = policy.scene.player, policy.scene.step
    assert [
        colour for colour, weight in zip(policy.scene.palette, player.weights, strict=True) if weight
    ] == [(252, 254, 252)]
    assert player.size == (10 / step, 10 / step)
    networks = [
        unpack_arrays((run.run / "learner/network-000003.zst").read_bytes()) for run in (whole, parts)
    ]
    assert networks[0]["updates"] > 0
    assert all(np.array_equal(array, networks[1][name]) for name, array in networks[0].items())
    assert screenbot.play(BREEZE, genome=whole.champion, stage="stepped", seconds=1)[0].end == "limit"

    (parts.run / "learner/network-000003.zst").write_bytes(b"damaged")
    with pytest.raises(screenbot.BadInputError, match=r"network-000003.zst is damaged.* --genome parts"):
        train(out="parts", generations=4, resume=True)


def test_a_recording_of_its_champion_replays_with_the_same_decisions(train, tmp_path):
    champion, gif = train(out="run", generations=2).champion, tmp_path / "play.gif"
    screenbot.play(BREEZE, genome=champion, stage="stepped", seconds=1, record="recorded")
    (result,) = replays("recorded", clip=Clip(gif))
    assert result.decisions > 0 and not result.differences
    assert gif.read_bytes().startswith(b"GIF")


def test_a_recording_gives_a_rule_that_imitates_it_and_steps_for_the_buffer(train, monkeypatch, caplog):
    write_genome(teacher := Path("teacher.json"), breeze_genome())
    screenbot.play(BREEZE, genome=teacher, stage="stepped", episodes=6, seconds=4, record="shown")
    monkeypatch.setattr("screenbot.learning.rl.algorithm.list_rules", lambda *_: [Rule()])
    with caplog.at_level(logging.INFO):
        alone, shown = (
            train(out="alone", generations=1),
            train(out="run", generations=1, recordings=["shown"]),
        )
    assert "imitates the recorded play" in caplog.text
    assert shown.champion_fitness == pytest.approx(2, abs=0.01) and alone.champion_fitness < 1.9
    stored = unpack_trajectories((shown.run / "learner/steps-000001.zst").read_bytes())
    assert [len(each.choices) * 0.05 for each in stored[-6:]] == pytest.approx([4] * 6, abs=0.2)


def test_the_race_of_rules_stops_when_the_minutes_have_run_out(train, monkeypatch):
    monkeypatch.setattr("screenbot.learning.rl.algorithm._RULES_AT_ONCE", 2)
    progress = []
    assert train(out="run", minutes=1e-6, on_progress=progress.append).champion.exists()
    assert {each.latest.candidate for each in progress} == {1, 2, None}


def test_it_learns_from_sensors_at_its_own_pace_and_goes_on_from_a_genome(train, tmp_path):
    (tmp_path / "q.toml").write_text(
        'q = { hidden = [8], replay_ratio = 1, sees = "observation", decide_seconds = 0.25, '
        "batches = 1, batch_steps = 100 }"
    )
    run = train(out="first", generations=2)
    genome = read_genome(run.champion)
    assert genome.controller.scene is None
    assert genome.controller.sensors == len(genome.sensors) > 0
    steps = unpack_trajectories((run.run / "learner/steps-000001.zst").read_bytes())
    assert max(len(each.choices) for each in steps) <= 2 / 0.25
    assert (
        read_genome(train(out="second", generations=1, genome=run.champion).champion).sensors
        == genome.sensors
    )
