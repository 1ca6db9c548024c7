"""The `doctor` command checks a game's calibration, and then begins to train on it."""

import contextlib
import logging
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from screenbot.calibrate.verify.finding import Finding
from screenbot.doctor.game import check_game
from screenbot.env.stage_choice import UNATTENDED_STAGE
from screenbot.learning.evaluator import Progress
from screenbot.learning.run import TrainingRun
from screenbot.learning.settings import TrainRequest, plan_run
from screenbot.spec.errors import ScreenbotError
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.results import EpisodeRecord
from screenbot.store.games import load_game
from screenbot.store.runs import Run
from screenbot.workers.factory import open_workers

log = logging.getLogger(__name__)

_MOST_EPISODES = 12
_MOST_WALL_SECONDS = 15


class _SeenEnoughError(Exception):
    """Stops the trial run."""


def doctor(game: str | Path, options: LaunchOptions, seconds: float | None = None) -> Iterator[Finding]:
    """Yield each check's finding. Training is tried last, if no other check has failed."""
    has_failed, stage = False, options.get("stage") or "stepped"
    for finding in check_game(game, options, seconds):
        has_failed |= finding.verdict == "failed"
        stage = UNATTENDED_STAGE if finding.check == "stepping" else stage
        yield finding
    if not has_failed:
        log.info("Trying the start of a training run.")
        yield check_training(game, options | {"stage": stage}, seconds)


def check_training(game: str | Path, options: LaunchOptions, seconds: float | None) -> Finding:
    """Run the calibration's own learner for a few episodes, in a folder that is then deleted."""
    loaded = load_game(game)
    if (learner := loaded.calibration.training.learner) == "imitate":
        return Finding("trains", "warning", "not tried, as its learner needs recordings", "training.learner")
    played: list[EpisodeRecord] = []
    deadline = time.monotonic() + _MOST_WALL_SECONDS

    def note(progress: Progress) -> None:
        played.append(progress.latest.episode)
        if len(played) >= _MOST_EPISODES or time.monotonic() > deadline:
            raise _SeenEnoughError

    request = TrainRequest(overrides={"seconds": seconds}, generations=1, seed=0, launch=options)
    try:
        plan = plan_run(loaded, request)
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.closing(open_workers(plan.game, plan.settings.launch, 1)) as workers,
            contextlib.suppress(_SeenEnoughError),
        ):
            list(TrainingRun(plan, Run(Path(folder)), workers, note).generations())
    except ScreenbotError as error:
        return Finding("trains", "failed", str(error).removesuffix("."))
    if lost := sum(each.end == "lost" for each in played):
        return Finding("trains", "failed", f"{lost} of {len(played)} episodes could not be played through")
    if missing := sum(each.score is None for each in played):
        detail = f"the final score of {missing} of {len(played)} episodes could not be read"
        field = f"sensors.{(loaded.calibration.score or '').partition('.')[0]}"
        return Finding("trains", "failed" if 4 * missing > len(played) else "warning", detail, field)
    return Finding("trains", "ok", f"{learner} played {len(played)} episode{'s' * (len(played) != 1)}")
