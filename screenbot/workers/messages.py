"""A set-up, a job and its answer as JSON, which is all that passes between a trainer and a worker."""

import contextlib
import json
import socket
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version

import cv2
from pydantic import ConfigDict
from threadpoolctl import threadpool_limits

from screenbot.env.runner import EpisodeRunner
from screenbot.spec.base import Model
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, NotFoundError, ScreenbotError
from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord
from screenbot.workers.jobs import Job

_VERSION = version("screenbot")
_ERRORS = {kind.__name__: kind for kind in (BadInputError, NotFoundError, ScreenbotError)}
_idle: list[tuple[str, EpisodeRunner]] = []
"""Players with their browsers open, each after its set-up."""


class _Setup(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: str
    game: Game
    launch: Launch


class _Order(Model):
    job: Job


class _Answer(Model):
    record: EpisodeRecord | None = None
    error: str = ""
    error_kind: str = ""
    host: str = ""


def write_setup(game: Game, launch: Launch) -> str:
    return _Setup(version=_VERSION, game=game, launch=launch).model_dump_json()


def write_order(job: Job) -> str:
    return _Order(job=job).model_dump_json()


def read_answer(text: str, name_host: bool = False) -> EpisodeRecord:
    answer = _Answer.model_validate_json(text)
    if answer.record:
        return answer.record
    message = f"The worker on {answer.host}: {answer.error}" if name_host else answer.error
    raise _ERRORS[answer.error_kind](message)


def make_handler(setup: str) -> Callable[[str], str]:
    """A function from an order to its answer. A Dask task calls this by its name."""
    # On areas this small, more threads only take a core from the browser.
    threadpool_limits(1)
    cv2.setNumThreads(1)
    return partial(_carry_out, setup)


def dismiss() -> None:
    """Close the browsers that are not in use."""
    with contextlib.suppress(IndexError):
        while True:
            _idle.pop()[1].close()


def _carry_out(setup: str, order: str) -> str:
    try:
        with _borrowed_player(setup) as player:
            job = _Order.model_validate_json(order).job
            answer = _Answer(record=player.play_through(job.genome, job.seed, job.limits))
    except ScreenbotError as error:
        kind = next(name for name, each in _ERRORS.items() if isinstance(error, each))
        answer = _Answer(error=str(error), error_kind=kind, host=socket.gethostname())
    return answer.model_dump_json()


@contextlib.contextmanager
def _borrowed_player(setup: str) -> Iterator[EpisodeRunner]:
    """One that no other thread has. There are never more of them than threads."""
    try:
        its_setup, player = _idle.pop()
    except IndexError:
        player = _new_player(setup)
    else:
        if its_setup != setup:
            player.close()
            player = _new_player(setup)
    try:
        yield player
    except BaseException:
        player.close()
        raise
    _idle.append((setup, player))


def _new_player(setup: str) -> EpisodeRunner:
    if (theirs := json.loads(setup)["version"]) != _VERSION:
        raise NotFoundError(
            f"It has screenbot {_VERSION}, and the trainer {theirs}. Install the same on both."
        )
    parsed = _Setup.model_validate_json(setup)
    return EpisodeRunner(parsed.game, parsed.launch)
