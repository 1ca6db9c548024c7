"""Training runs, on the in-memory stage."""

import json
import shutil
from pathlib import Path

import pytest

import screenbot
from screenbot.store.genomes import read_genome
from screenbot.store.runs import Run
from screenbot.workers.jobs import InProcess, JobResult
from tests.support import BREEZE, needs_dev_full

pytestmark = pytest.mark.usefixtures("in_memory")


def train(out="run", game=BREEZE, **arguments):
    return screenbot.train(game, **{"seed": 4, "generations": 2, "out": out} | arguments)


def episodes(result):
    evaluations = [each for generation in Run(result.run).generations() for each in generation.evaluations]
    return [each.model_dump(exclude={"episode": {"wall_seconds"}}) for each in evaluations]


def test_a_run_learns_and_reports_each_generation_and_episode():
    results, progress = [], []
    last = train(generations=3, on_generation=results.append, on_progress=progress.append)
    assert [each.generation for each in results] == [1, 2, 3]
    assert last == results[-1]
    assert last.champion_fitness == pytest.approx(3, abs=0.1)
    first = [(each.episodes_done, each.episodes) for each in progress if each.generation == 1]
    assert first == [(done, 7) for done in range(1, 8)]


@pytest.mark.parametrize("learner", ["cma", "ga", "neat", "keys"])
def test_a_run_interrupted_within_a_generation_resumes_to_the_same_episodes(learner):
    def interrupt(progress):
        if (progress.generation, progress.episodes_done) == (2, 3):
            raise KeyboardInterrupt

    unbroken = train("unbroken", learner=learner, seconds=1)
    with pytest.raises(KeyboardInterrupt):
        train(learner=learner, seconds=1, on_progress=interrupt)
    assert episodes(train(resume=True)) == episodes(unbroken)


def test_the_first_generation_is_finished_even_when_the_minutes_have_run_out():
    assert train(generations=None, minutes=1e-6, seconds=0.2).generation == 1


@pytest.mark.parametrize(
    ("in_trial", "seconds", "generations"), [(True, 6100, 2), (True, 6400, 1), (False, 6100, 1)]
)
def test_only_a_generation_in_its_trial_may_overrun_the_minutes_a_little(
    monkeypatch, in_trial, seconds, generations
):
    def pass_time(progress):
        if progress.generation == 2 and (progress.latest.round is None) == in_trial:
            monkeypatch.setattr("screenbot.learning.run.TrainingRun._wall_seconds", seconds)

    assert train(generations=None, minutes=100, seconds=0.2, on_progress=pass_time).generation == generations


def test_a_damaged_checkpoint_is_refused():
    path = train(generations=1, seconds=0.2).run / "checkpoint.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"learner": {}}))
    with pytest.raises(screenbot.BadInputError, match="the checkpoint does not fit"):
        train(resume=True)


@pytest.mark.parametrize("learner", ["cma", "ga", "neat"])
@pytest.mark.parametrize("actions", [["left", "right"], []])
def test_a_game_with_a_pointer_gets_a_champion_that_aims(learner, actions):
    path = shutil.copytree(BREEZE, Path("breeze")) / "game.toml"
    changed = f"actions = {actions}\npointer = true"
    path.write_text(path.read_text().replace('actions = ["left", "right"]', changed))
    network = read_genome(train(game="./breeze", learner=learner, seconds=0.2).champion).controller
    assert (network.aims, len(network.outputs)) == (True, len(actions) + 2)


def test_the_order_in_which_episodes_end_leaves_no_trace_in_the_game_time(monkeypatch):
    play = InProcess.run

    def game_seconds(order):
        def run(workers, jobs):
            for place, (record, *_) in list(play(workers, jobs))[::order]:
                # Added one by one, such numbers round differently in each order.
                yield place, JobResult(record.model_copy(update={"game_seconds": 1e16 if place == 0 else 1}))

        monkeypatch.setattr(InProcess, "run", run)
        return screenbot.train(BREEZE, seed=4, generations=1, workers=1, out=f"run{order}").game_seconds

    assert game_seconds(1) == game_seconds(-1) > 0


@needs_dev_full
def test_a_full_disk_is_a_clear_error_and_the_last_checkpoint_opens():
    def fill_the_disk(result):
        (result.run / ".checkpoint.json.part").symlink_to("/dev/full")

    with pytest.raises(screenbot.ScreenbotError, match="No space left on device"):
        screenbot.train(BREEZE, out="run", workers=1, on_generation=fill_the_disk)
    assert Run(Path("run")).checkpoint().summary.generation == 1
