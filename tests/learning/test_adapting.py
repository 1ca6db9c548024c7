import re
import shlex

import pytest

from screenbot.learning.adapting import advice_to_adapt
from screenbot.learning.settings import TrainRequest, plan_run
from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord
from screenbot.store.games import load_game
from tests.html5_qwop import write_site

GAME = load_game("qwop")


@pytest.mark.browser
def test_a_champion_that_falls_at_once_is_given_the_commands_that_adapt_it(cli, tmp_path):
    page = write_site(tmp_path)
    done = cli("play", "qwop", "--stage", "stepped", "--source", page, "--episodes", 2)
    assert done.stdout.count("score 1.8 (over") == 2
    assert done.stderr.count("The champion lost at once") == 1
    train, play = (shlex.split(line) for line in re.findall(r"^\s*screenbot (.*)", done.stderr, re.MULTILINE))
    adapt = ["--preset", "speed", "--genome", "champion", "--minutes", "30"]
    assert train == ["train", "qwop", *adapt, "--source", str(page)]
    assert play == ["play", "qwop", "--genome", "latest", "--source", str(page)]


def advice(end, score):
    played = EpisodeRecord(seed=0, score=score, end=end, game_seconds=3, wall_seconds=3, measures={})
    return advice_to_adapt("qwop", GAME.calibration, Launch(stage="screen"), played)


def test_only_an_early_loss_gets_advice_and_an_open_game_is_trained_where_it_is():
    assert advice("over", 0.4).count("--stage screen") == 2
    assert [advice("over", 50), advice("limit", 0.4), advice("over", None)] == [None] * 3


def test_the_advised_preset_takes_the_champion():
    request = TrainRequest(
        preset=GAME.calibration.adapting.preset, genome="champion", launch={"stage": "screen"}
    )
    settings = plan_run(GAME, request).settings
    assert settings.training.learner == settings.parent.controller.kind
