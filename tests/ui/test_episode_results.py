"""What the commands show of episodes: missing scores, lost games, chance and progress."""

import csv
import logging
from dataclasses import replace
from pathlib import Path

import pytest

import screenbot
from screenbot.api.doctor import check_training
from screenbot.learning.warnings import SpeedReport
from screenbot.spec.launch import Launch
from screenbot.spec.results import Costs
from screenbot.store.genomes import write_genome
from screenbot.store.runs import Run
from tests.made_up import episode
from tests.memory_stage import MemoryStage
from tests.support import BREEZE, breeze_genome, copy_of_breeze, json_lines

pytestmark = pytest.mark.usefixtures("in_memory")


def breeze_with_a_score(area):
    """The score is the block's place, and can be read only while the block is inside the area."""
    toml = copy_of_breeze() / "game.toml"
    sensor = f'[sensors]\nshown = {{ kind = "blobs", area = {area}, mask = "white" }}'
    toml.write_text('score = "shown.x"\n' + toml.read_text().replace("[sensors]", sensor))
    return toml.parent


def test_play_and_compare_say_that_a_score_is_missing(cli):
    game = breeze_with_a_score([100, 58, 40, 14])
    write_genome(Path("stays.json"), breeze_genome())
    write_genome(Path("drifts.json"), breeze_genome(bias=-9))
    play = "play", game, "--genome=drifts.json", "--stage=stepped"
    done = cli(*play)
    assert "score unreadable (over" in done.stdout
    assert Path(done.stderr.rpartition("See ")[2].strip()).is_file()
    assert [(each["score"], each["fitness"]) for each in json_lines(cli(*play, "--json").stdout)] == [
        (None, None)
    ]
    compare = "compare", game, "drifts.json", "stays.json", "--episodes=2"
    first, last = json_lines(cli(*compare, "--json").stdout)
    assert (first["genome"], last["rank"], last["fitness"], last["scores"]) == (
        "stays.json",
        2,
        None,
        [None] * 2,
    )
    assert "2 of 2 scores could not be read" in cli(*compare).stdout


def test_training_needs_scores_only_if_its_fitness_does_and_the_doctor_foresees_it(cli):
    game = breeze_with_a_score([100, 100, 9, 9])
    assert check_training(game, {"stage": "stepped"}, 0.2).verdict == "failed"
    with pytest.raises(screenbot.ScreenbotError, match="could not be read in any game"):
        screenbot.train(game, generations=1, seconds=0.2, fitness=lambda record: 2 * record.score)
    run = screenbot.train(game, generations=1, seconds=0.2, fitness="seconds").run
    cli("report", run, "--no-film", "--csv=games.csv")
    assert {row["score"] for row in csv.DictReader(Path("games.csv").read_text().splitlines())} == {""}


def test_a_game_that_vanishes_costs_one_episode_unless_it_always_does(monkeypatch):
    step, seeds = MemoryStage.step, []

    def vanishing(stage, inputs, seconds, areas):
        frame = step(stage, inputs, seconds, areas)
        seeds.extend({stage._seed} - set(seeds))
        if stage._time > 0.5 and (always or stage._seed == seeds[0]):
            return replace(
                frame, time=10 * frame.time, pixels={area: 0 * each for area, each in frame.pixels.items()}
            )
        return frame

    monkeypatch.setattr(MemoryStage, "step", vanishing)
    Path("two.toml").write_text("rounds = [{ episodes = 2 }]\nseconds = 30\n")
    always = False
    run = Run(screenbot.train(BREEZE, generations=1, config="two.toml", stage="stepped", seed=1).run)
    lost = [each for each in run.generation(1).evaluations if each.episode.end == "lost"]
    assert [(each.fitness, each.episode.score) for each in lost] == [(None, None)] * 4
    always = True
    with pytest.raises(screenbot.NotFoundError, match="vanished"):
        screenbot.train(BREEZE, generations=1, config="two.toml", stage="stepped")


def test_random_input_can_be_played_and_compared(cli):
    write_genome(Path("stays.json"), breeze_genome())
    play = "play", BREEZE, "--genome=random", "--stage=stepped", "--episodes=3", "--seconds=3", "--json"
    scores = [each["score"] for each in json_lines(cli(*play).stdout)]
    _, chance = json_lines(cli("compare", BREEZE, "random", "stays.json", "--episodes=3", "--json").stdout)
    assert (chance["genome"], chance["scores"]) == ("random", scores)
    assert len(set(scores)) > 1


def test_training_shows_its_episodes_and_the_time_left_through_a_pipe(cli):
    done = cli("train", BREEZE, "--generations=2", "--minutes=5", "--seconds=0.2")
    lines = [line for line in done.stderr.splitlines() if "episode" in line]
    assert lines[0].startswith("  generation 1, episode 1 of 7: candidate 1, score 0.")
    assert lines[0].endswith(" left")
    assert len(lines) < 7
    assert "in 2 games, 95% interval" in done.stdout


def test_what_makes_training_slow_is_said_once(caplog):
    report = SpeedReport(Launch(stage="stepped"))
    with caplog.at_level(logging.INFO, "screenbot"):
        for _ in range(9):
            report.add(episode(1, game_seconds=20, wall_seconds=10, costs=Costs(starting=7, stepping=2)))
    (message,) = caplog.messages
    assert "2.0 times real time. Its time goes 70% to starting games, 20% to running" in message


def test_a_double_is_refused_for_a_game_with_a_pointer(cli):
    done = cli("double", copy_of_breeze(pointer=True))
    assert (done.returncode, "cannot share" in done.stderr) == (2, True)
