"""A job and its answer as JSON, which is all that passes between a trainer and a worker elsewhere."""

import json
import threading
from importlib.metadata import version

from pydantic import ConfigDict

from screenbot.episode.player import Player
from screenbot.learn.workers.jobs import Job
from screenbot.spec.base import Model
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, ScreenbotError
from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord

_VERSION = version("screenbot")
_this_thread = threading.local()


class _Order(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: str
    game: Game
    launch: Launch
    job: Job


class _Answer(Model):
    record: EpisodeRecord | None = None
    error: str = ""
    exit_status: int = 1


def write_order(game: Game, launch: Launch, job: Job) -> str:
    return _Order(version=_VERSION, game=game, launch=launch, job=job).model_dump_json()


def carry_out(order: str) -> str:
    """Play an order. Each thread keeps its browser from one to the next."""
    try:
        if (theirs := json.loads(order)["version"]) != _VERSION:
            raise ScreenbotError(
                f"It has screenbot {_VERSION}, and the trainer {theirs}. Install the same on both."
            )
        return _Answer(record=_play(_Order.model_validate_json(order))).model_dump_json()
    except ScreenbotError as error:
        return _Answer(error=str(error), exit_status=error.exit_status).model_dump_json()


def read_answer(text: str, worker: str = "") -> EpisodeRecord:
    answer = _Answer.model_validate_json(text)
    if answer.record:
        return answer.record
    kind = BadInputError if answer.exit_status == BadInputError.exit_status else ScreenbotError
    raise kind(f"{worker}: {answer.error}" if worker else answer.error)


def dismiss() -> None:
    """Close this thread's browser."""
    if player := vars(_this_thread).pop("player", None):
        player.close()


def _play(order: _Order) -> EpisodeRecord:
    player: Player | None = getattr(_this_thread, "player", None)
    if player is None or (player.game, player.launch) != (order.game, order.launch):
        dismiss()
        _this_thread.player = player = Player(order.game, order.launch)
    return player.play_through(order.job.genome, order.job.seed, order.job.limits)
