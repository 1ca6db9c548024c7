"""The JSON messages and the handler, on the in-memory stage."""

import contextlib
import socket

import cv2
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import screenbot
from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.launch import Launch
from screenbot.store.games import load_game
from screenbot.workers import messages
from screenbot.workers.jobs import Job
from tests.memory_stage import MemoryStage
from tests.support import BREEZE, breeze_genome

GAME, LAUNCH = load_game(BREEZE), Launch(stage="stepped")
JOB = Job(breeze_genome(), 3, Limits(0.5))


@pytest.fixture(autouse=True)
def two_threads():
    """Set limits that a handler visibly lowers, and undo all that it does to this process."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    with threadpool_limits(2):
        yield
    cv2.setNumThreads(before)
    messages.close_idle_runners()


def thread_limits():
    return {each["filepath"]: each["num_threads"] for each in threadpool_info()} | {
        "cv2": cv2.getNumThreads()
    }


def respond(launch=LAUNCH):
    return messages.make_handler(messages.write_setup(GAME, launch))(messages.write_request(JOB))


def test_a_job_gives_the_same_record_through_json_as_directly(in_memory):
    with EpisodeRunner(GAME, LAUNCH) as runner:
        direct = runner.play(JOB.genome, JOB.seed, JOB.limits)
    received = messages.read_response(respond()).record
    assert received.model_dump(exclude={"wall_seconds", "costs"}) == direct.model_dump(
        exclude={"wall_seconds", "costs"}
    )


def test_a_stage_stays_open_between_jobs_until_the_setup_changes(monkeypatch):
    events = []

    @contextlib.contextmanager
    def logged_stage(page, launch):
        events.append("open")
        yield MemoryStage(page)
        events.append("close")

    monkeypatch.setattr("screenbot.stages.factory.stepped_stage", logged_stage)
    respond()
    respond()
    assert events == ["open"]
    respond(Launch(stage="stepped", muted=True))
    messages.close_idle_runners()
    assert events == ["open", "close"] * 2


@pytest.mark.parametrize("kind", [screenbot.BadInputError, screenbot.NotFoundError, screenbot.ScreenbotError])
def test_an_error_keeps_its_class_and_can_name_the_host(kind, monkeypatch):
    def fail(page, launch):
        raise kind("It broke.")

    monkeypatch.setattr("screenbot.stages.factory.stepped_stage", fail)
    with pytest.raises(kind, match=r"^It broke\.$") as raised:
        messages.read_response(respond())
    assert raised.type is kind
    with pytest.raises(kind, match=f"^The worker on {socket.gethostname()}: It broke"):
        messages.read_response(respond(), name_host=True)


def test_a_worker_of_another_version_refuses_the_job(monkeypatch):
    handler = messages.make_handler(messages.write_setup(GAME, LAUNCH))
    monkeypatch.setattr(messages, "_VERSION", "0.0.1")
    with pytest.raises(screenbot.NotFoundError, match=r"It has screenbot 0\.0\.1, and the trainer"):
        messages.read_response(handler(messages.write_request(JOB)))


def test_threads_are_limited_in_a_worker_and_not_in_the_calling_process(in_memory):
    before = thread_limits()
    result = screenbot.train(BREEZE, generations=1, seconds=0.2)
    screenbot.play(BREEZE, genome=result.champion, stage="stepped", seconds=0.2)
    assert thread_limits().items() >= before.items()
    respond()
    assert set(thread_limits().values()) == {1}
