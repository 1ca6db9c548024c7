"""`screenbot train`, and the run folders that it keeps."""

import shlex
import signal
from pathlib import Path

import psutil
import pytest

import screenbot
from screenbot.store.runs import Run
from screenbot.workers.jobs import InProcess
from tests.support import BREEZE, eventually, json_lines, started, still_running

TRAIN = ["train", BREEZE, "--seed", 4, "--workers", 1, "--json"]


def test_a_killed_run_resumes_to_the_champion_of_an_unbroken_one(cli_process):
    unbroken = json_lines(cli_process(*TRAIN, "--generations", 3, "--out", "unbroken").stdout)
    assert [line["generation"] for line in unbroken] == [1, 2, 3]
    assert unbroken[-1]["best"] == pytest.approx(3, abs=0.1)

    with started(*TRAIN, "--generations", 3, "--out", "killed") as trainer:
        trainer.stdout.readline()
        children = psutil.Process(trainer.pid).children(recursive=True)
        trainer.kill()
        eventually(lambda: not still_running(children), 20)
    resumed = json_lines(cli_process(*TRAIN, "--generations", 3, "--out", "killed", "--resume").stdout)
    assert Path(resumed[-1]["champion"]).read_bytes() == Path(unbroken[-1]["champion"]).read_bytes()

    assert (
        json_lines(cli_process("train", BREEZE, "--json", "--resume", "--out", "killed").stdout)
        == resumed[-1:]
    )
    for flags, words in ((["--resume", "--population", 6], "population 4, not 6"), ([], "not empty")):
        refused = cli_process(*TRAIN, "--out", "killed", *flags)
        assert refused.returncode == 2
        assert words in refused.stderr


def test_the_order_in_which_episodes_end_leaves_no_trace_in_the_game_time(monkeypatch):
    play = InProcess.run

    def game_seconds(order):
        def run(workers, jobs):
            for place, record in list(play(workers, jobs))[::order]:
                # Added one by one, such numbers round differently in each order.
                yield place, record.model_copy(update={"game_seconds": 1e16 if place == 0 else 1})

        monkeypatch.setattr(InProcess, "run", run)
        return screenbot.train(BREEZE, seed=4, generations=1, workers=1, out=f"run{order}").game_seconds

    assert game_seconds(1) == game_seconds(-1) > 0


def test_a_closed_terminal_ends_a_run_whose_printed_commands_work(cli_process):
    with started(*TRAIN) as trainer:
        run = Path(json_lines(trainer.stdout.readline())[0]["run"])
        opponent = cli_process("train", BREEZE, "--resume")
        assert opponent.returncode == 2
        assert "Another process is training" in opponent.stderr
        trainer.send_signal(signal.SIGHUP)
        play, resume = (
            shlex.split(line)[3:] for line in trainer.communicate(timeout=60)[1].splitlines()[-2:]
        )
        assert trainer.returncode == 0
    assert run.parent == Path("runs/breeze")
    assert "Episode 1" in cli_process(*play, "--stage", "stepped", "--seconds", 1).stdout
    further = Run(run).checkpoint().summary.generation + 1
    assert f"Generation {further}:" in cli_process(*resume, "--generations", further, "--workers", 1).stdout


def test_a_full_disk_is_a_clear_error_and_the_last_checkpoint_opens():
    def fill_the_disk(result):
        (result.run / ".checkpoint.json.part").symlink_to("/dev/full")

    with pytest.raises(screenbot.ScreenbotError, match="No space left on device"):
        screenbot.train(BREEZE, out="run", workers=1, on_generation=fill_the_disk)
    assert Run(Path("run")).checkpoint().summary.generation == 1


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
def test_a_bad_argument_is_named_and_leaves_no_folder(cli_process, flags, words):
    done = cli_process("train", "dino", *flags)
    assert done.returncode == 2
    assert words in done.stderr
    assert not Path("runs").exists()
