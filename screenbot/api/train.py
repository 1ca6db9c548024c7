"""The `train` command starts or resumes a training run."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from screenbot.calibrate.amending_workers import amending
from screenbot.env.callbacks import Callback
from screenbot.learning.evaluator import Progress
from screenbot.learning.fitness import GivenFitness
from screenbot.learning.resuming import check_out
from screenbot.learning.run import TrainingRun, TrainResult
from screenbot.learning.running_judge import RunningJudge
from screenbot.learning.settings import TrainRequest, plan_run
from screenbot.spec.calibration import Game
from screenbot.spec.errors import require_positive
from screenbot.spec.launch import Launch, LaunchOptions
from screenbot.stages.network.folder import one_visit
from screenbot.store.games import find_game, load_game
from screenbot.store.heartbeat import writing_heartbeats
from screenbot.store.runs import Run, new_run
from screenbot.workers.factory import open_workers
from screenbot.workers.jobs import Workers

log = logging.getLogger(__name__)


@one_visit()
def train(
    game: str | Path,
    *,
    learner: str | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    population: int | None = None,
    genome: str | Path | None = None,
    keys: Sequence[str] = (),
    minutes: float | None = None,
    generations: int | None = None,
    fitness: GivenFitness | None = None,
    recordings: Sequence[str | Path] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    seconds: float | None = None,
    seed: int | None = None,
    on_start: Callable[[Path], None] | None = None,
    on_generation: Callable[[TrainResult], None] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    callbacks: Sequence[Callback] = (),
    **launch: Unpack[LaunchOptions],
) -> TrainResult:
    """Learn a game. Every generation is saved as it ends.

        result = screenbot.train("GAME", minutes=5)
        screenbot.play("GAME", genome=result.champion)

    Args:
        game: The name of a game, or the folder of its calibration.
        learner: How to learn, such as `"cma"` or `"imitate"`. By default, the calibration's.
        preset: The name of some settings in the calibration.
        config: A TOML file of training settings.
        population: The number of candidates in a generation.
        genome: A genome to start from.
        keys: Key strings to start from.
        minutes: The run's total time. With neither this nor `generations`, it runs until interrupted.
        generations: The run's total number of generations.
        fitness: A weight for each measure, a function of an `EpisodeRecord`, or the text of `--fitness`.
        recordings: Folders of recorded play to learn from.
        workers: How many games to play at once. By default one a core, or one on a live stage.
        scheduler: The address of a Dask cluster to play on.
        out: The run's folder. By default, a new one under `runs/GAME`.
        resume: Go on with the run in `out`, or else with the latest.
        seconds: The most game time for an episode.
        seed: Makes a stepped run repeatable. By default it is random.
        on_start: Called with the run's folder before the first episode.
        on_generation: Called with each generation's result.
        on_progress: Called after each episode.
        callbacks: For internal use. They are called at each step of one worker's episodes.
        **launch: Where and how the game is opened.
            `stage`: `"screen"`, `"window"`, `"virtual"` or `"stepped"`. The default is stepped if the
                page allows it.
            `source`: The address or file of the game, in place of the calibration's.
            `browser`: The path of Chrome, Chromium or Edge.
            `reload_minutes`: How often to reload a live page.
            `seat`: One of the game's other seats.
            `online`: Let the page send to the network.

    Returns:
        The result of the last generation.

    Raises:
        BadInputError: An argument, a file or the fitness function is wrong.
        NotFoundError: The browser, the display or the game is missing or was lost.
        ScreenbotError: The run cannot be saved.
    """
    require_positive(minutes=minutes, generations=generations, workers=workers, seconds=seconds)
    request = TrainRequest(
        overrides={
            "learner": learner,
            "population": population,
            "keys": {"seeds": list(keys)} if keys else None,
            "seconds": seconds,
            "longest_seconds": seconds,
        },
        preset=preset,
        config=config,
        genome=genome,
        minutes=minutes,
        generations=generations,
        fitness=fitness,
        recordings=[Path(each) for each in recordings],
        scheduler=scheduler,
        out=out,
        resume=resume,
        seed=seed,
        launch=launch,
    )
    plan = plan_run(load_game(game), request)
    settings = plan.settings
    with contextlib.ExitStack() as stack:

        def open_for(calibrated: Game) -> Workers:
            return open_workers(calibrated, settings.launch, workers, scheduler, callbacks)

        pool = (
            open_for(plan.game)
            if scheduler
            else amending(open_for, plan.game, find_game(game), settings.launch)
        )
        stack.callback(pool.close)
        run = plan.resumed or (Run(Path(out)) if out else new_run(settings.game))
        stack.enter_context(run.locked())
        if not plan.resumed:  # Another process may have used the folder before it was locked.
            check_out(run.folder, resume=False)
        beat = stack.enter_context(writing_heartbeats(run))

        def report(progress: Progress) -> None:
            beat(progress.generation, progress.episodes_done, progress.episodes, progress.latest)
            if on_progress:
                on_progress(progress)

        training = TrainingRun(plan, run, pool, report)
        run.save_settings(settings)
        stack.enter_context(_staying_awake(settings.launch))
        learner = settings.training.learner
        log.info("Training %s by %s in %s, with seed %d.", settings.game, learner, run.folder, settings.seed)
        if on_start:
            on_start(run.folder)
        judge = RunningJudge(run, plan, pool)
        for generation in stack.enter_context(contextlib.closing(training.generations())):
            result = judge.with_verdict(generation)
            if on_generation:
                on_generation(result)
        return result


def _staying_awake(launch: Launch) -> contextlib.AbstractContextManager[object]:
    from wakepy import keep  # It is slow to import.

    mode = keep.presenting if launch.is_on_users_screen else keep.running
    return mode(on_fail="pass")  # A server has no power manager to ask, and does not sleep.
