"""`screenbot train`, and the run folders that it keeps."""

import shlex
import signal
from pathlib import Path

import psutil
import pytest

import screenbot
from screenbot.store.runs import Run
from tests.support import BREEZE, eventually, json_lines, started, still_running

TRAIN = ["train", BREEZE, "--seed", 4, "--stage", "stepped", "--workers", 1, "--json"]


@pytest.mark.browser
def test_a_killed_run_resumes_to_the_champion_of_an_unbroken_one(cli):
    unbroken = json_lines(cli(*TRAIN, "--generations", 2, "--out", "unbroken").stdout)
    assert [line["generation"] for line in unbroken] == [1, 2]
    assert unbroken[-1]["best"] == pytest.approx(3, abs=0.1)

    with started(*TRAIN, "--generations", 2, "--out", "killed") as trainer:
        trainer.stdout.readline()
        children = psutil.Process(trainer.pid).children(recursive=True)
        trainer.kill()
        eventually(lambda: not still_running(children), 20)
    resumed = json_lines(cli(*TRAIN, "--generations", 2, "--out", "killed", "--resume").stdout)
    assert Path(resumed[-1]["champion"]).read_bytes() == Path(unbroken[-1]["champion"]).read_bytes()


def test_a_finished_run_is_reported_again_and_other_settings_are_refused(in_memory, cli):
    finished = json_lines(cli(*TRAIN, "--generations", 2, "--out", "run").stdout)
    assert json_lines(cli("train", BREEZE, "--json", "--resume", "--out", "run").stdout) == finished[-1:]
    for flags, words in ((["--resume", "--population", 6], "population 4, not 6"), ([], "not empty")):
        refused = cli(*TRAIN, "--out", "run", *flags)
        assert refused.returncode == 2
        assert words in refused.stderr


@pytest.mark.browser
def test_a_closed_terminal_ends_a_run_whose_printed_commands_work(cli):
    with started(*TRAIN) as trainer:
        run = Path(json_lines(trainer.stdout.readline())[0]["run"])
        opponent = cli("train", BREEZE, "--resume")
        assert opponent.returncode == 2
        assert "Another process is training" in opponent.stderr
        trainer.send_signal(signal.SIGHUP)
        play, resume = (
            shlex.split(line)[3:] for line in trainer.communicate(timeout=60)[1].splitlines()[-2:]
        )
        assert trainer.returncode == 0
    assert run.parent == Path("runs/breeze")
    assert "Episode 1" in cli(*play, "--stage", "stepped", "--seconds", 1).stdout
    further = Run(run).checkpoint().summary.generation + 1
    assert f"Generation {further}:" in cli(*resume, "--generations", further, "--workers", 1).stdout


@pytest.mark.browser
def test_a_live_stage_trains_too():
    Path("quick.toml").write_text("seconds = 0.3\nrounds = [{ episodes = 1 }]\n")
    result = screenbot.train(BREEZE, stage="virtual", learner="neat", config="quick.toml", generations=1)
    assert len(Run(result.run).generation(1).evaluations) == 5


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--learner", "magic"], "Choose from cma, ga,"),
        (["--preset", "magic"], "It has iamdinosaur"),
        (["--population", 1], "population"),
        (["--minutes", "nan"], "--minutes must be a number above 0"),
        (["--minutes", "soon"], "Invalid value for '--minutes'"),
        (["--config", "none.toml"], "none.toml: No such file"),
        (["--resume"], "no run of dino"),
        (["--stage", "window", "--workers", 2], "one keyboard"),
    ],
)
def test_a_bad_argument_is_named_and_leaves_no_folder(cli, flags, words):
    done = cli("train", "dino", *flags)
    assert done.returncode == 2
    assert words in done.stderr
    assert not Path("runs").exists()
