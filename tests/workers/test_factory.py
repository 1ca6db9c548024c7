"""Choosing workers, and sharing jobs between this process and a pool."""

import contextlib
import threading

import pytest

from screenbot.env.callbacks import Callback
from screenbot.spec.errors import BadInputError, NotFoundError
from screenbot.spec.launch import Launch
from screenbot.store.games import load_game
from screenbot.workers.factory import MixedWorkers, open_workers
from screenbot.workers.jobs import InProcess
from screenbot.workers.pool import Pool
from tests.support import BREEZE

GAME = load_game(BREEZE)


class FakeWorkers:
    """Calls `before_job`, and then returns each job as its own result."""

    def __init__(self, before_job=lambda: None):
        self.before_job, self.jobs, self.closed = before_job, [], False

    def run(self, jobs):
        for index, job in enumerate(jobs):
            self.jobs.append(job)
            self.before_job()
            yield index, job

    def close(self):
        self.closed = True


@pytest.mark.parametrize(
    ("stage", "count", "callbacks", "kind"),
    [
        ("stepped", 1, [], InProcess),
        ("stepped", 2, [], Pool),
        ("stepped", 2, [Callback()], MixedWorkers),
        ("virtual", None, [], InProcess),
    ],
)
def test_the_count_and_the_callbacks_decide_the_kind_of_workers(stage, count, callbacks, kind):
    with contextlib.closing(open_workers(GAME, Launch(stage=stage), count, callbacks=callbacks)) as workers:
        assert type(workers) is kind


@pytest.mark.parametrize(("stage", "words"), [("screen", "one keyboard"), ("stepped", "256 at most")])
def test_too_many_workers_are_refused(stage, words):
    with pytest.raises(BadInputError, match=words):
        open_workers(GAME, Launch(stage=stage), 257)


def test_both_sides_work_at_once_and_each_job_is_done_once():
    both_busy = threading.Barrier(2, timeout=30)
    own, pool = FakeWorkers(both_busy.wait), FakeWorkers(both_busy.wait)
    with contextlib.closing(MixedWorkers(own, pool, 1)) as workers:
        assert list(workers.run([])) == []
        assert sorted(workers.run("abcdef")) == list(enumerate("abcdef"))
    assert (own.jobs[0], len(own.jobs), len(pool.jobs)) == ("a", 3, 3)
    assert own.closed and pool.closed


def test_closing_the_results_cancels_the_jobs_that_have_not_begun():
    released = threading.Event()
    own, pool = FakeWorkers(), FakeWorkers(lambda: released.wait(30))
    with contextlib.closing(MixedWorkers(own, pool, 1)) as workers:
        with contextlib.closing(workers.run("abcdef")) as results:
            assert next(results) == (0, "a")
        released.set()
    assert own.jobs + pool.jobs in (["a"], ["a", "b"])


def test_an_error_in_the_pool_reaches_the_caller():
    failed = threading.Event()

    def fail():
        failed.set()
        raise NotFoundError("It broke.")

    workers = MixedWorkers(FakeWorkers(lambda: failed.wait(30)), FakeWorkers(fail), 1)
    with contextlib.closing(workers), pytest.raises(NotFoundError, match="It broke"):
        list(workers.run("ab"))
