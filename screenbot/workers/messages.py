"""The JSON messages between a training run and a worker, and the handler that serves them in the worker."""

import contextlib
import json
import socket
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path

import cv2
from pydantic import ConfigDict
from threadpoolctl import threadpool_limits

from screenbot.env.runner import EpisodeRunner
from screenbot.spec.base import Model
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, NotFoundError, ScreenbotError
from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord
from screenbot.stages.network.folder import one_visit
from screenbot.store.trajectories import pack_rollout, pack_trajectories, unpack_rollout, unpack_trajectories
from screenbot.workers.jobs import Job, JobResult

_VERSION = version("screenbot")
_ERRORS = {kind.__name__: kind for kind in (BadInputError, NotFoundError, ScreenbotError)}
_idle: list["_Kept"] = []
"""The runners that are not in use. Their browsers stay open."""


class _Setup(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: str
    game: Game
    launch: Launch
    site_copy: Path | None


class _Request(Model):
    job: Job


class _Response(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    record: EpisodeRecord | None = None
    trajectory: bytes = b""
    rollout: bytes = b""
    error: str = ""
    error_kind: str = ""
    host: str = ""


class _Kept:
    """A runner for one set-up message, which shares the trainer's copy of the site until it is closed."""

    def __init__(self, setup: str) -> None:
        if (theirs := json.loads(setup)["version"]) != _VERSION:
            raise NotFoundError(
                f"It has screenbot {_VERSION}, and the trainer {theirs}. Install the same on both."
            )
        parsed = _Setup.model_validate_json(setup)
        self.setup, self.runner = setup, EpisodeRunner(parsed.game, parsed.launch)
        self._visit = contextlib.ExitStack()
        self._visit.enter_context(one_visit(parsed.site_copy))

    def close(self) -> None:
        with self._visit:
            self.runner.close()


def write_setup(game: Game, launch: Launch, site_copy: Path | None = None) -> str:
    return _Setup(version=_VERSION, game=game, launch=launch, site_copy=site_copy).model_dump_json()


def write_request(job: Job) -> str:
    return _Request(job=job).model_dump_json()


def read_response(text: str, name_host: bool = False) -> JobResult:
    response = _Response.model_validate_json(text)
    if response.record:
        trajectory = unpack_trajectories(response.trajectory)[0] if response.trajectory else None
        rollout = unpack_rollout(response.rollout) if response.rollout else None
        return JobResult(response.record, trajectory, rollout)
    message = f"The worker on {response.host}: {response.error}" if name_host else response.error
    raise _ERRORS[response.error_kind](message)


def make_handler(setup: str) -> Callable[[str], str]:
    """Return a function from a request to its response. A Dask task calls this by its name."""
    # On areas this small, more threads only take a core from the browser.
    threadpool_limits(1)
    cv2.setNumThreads(1)
    return partial(_handle, setup)


def close_idle_runners() -> None:
    """Close the browsers that are not in use."""
    with contextlib.suppress(IndexError):
        while True:
            _idle.pop().close()


def _handle(setup: str, request: str) -> str:
    try:
        with _borrowed_runner(setup) as runner:
            record, trajectory, rollout = _Request.model_validate_json(request).job.play(runner)
            response = _Response(
                record=record,
                trajectory=pack_trajectories([trajectory]) if trajectory else b"",
                rollout=pack_rollout(rollout) if rollout else b"",
            )
    except ScreenbotError as error:
        kind = next(name for name, each in _ERRORS.items() if isinstance(error, each))
        response = _Response(error=str(error), error_kind=kind, host=socket.gethostname())
    return response.model_dump_json()


@contextlib.contextmanager
def _borrowed_runner(setup: str) -> Iterator[EpisodeRunner]:
    """Lend a runner that no other thread is using. There are never more runners than threads."""
    try:
        kept = _idle.pop()
    except IndexError:
        kept = _Kept(setup)
    if kept.setup != setup:
        kept.close()
        kept = _Kept(setup)
    try:
        yield kept.runner
    except BaseException:
        kept.close()
        raise
    _idle.append(kept)
