"""`screenbot.train`."""

import contextlib
import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from screenbot.api.launch import make_launch, require_positive
from screenbot.api.settings import LIVE_PRESET, layered_training
from screenbot.api.stepping import fastest_stage
from screenbot.episode.player import Player
from screenbot.episode.watch import Watcher
from screenbot.learn.fitness import GivenFitness, read_fitness, weighted
from screenbot.learn.imitation.key_strings import seeded
from screenbot.learn.learners import FITTERS, LEARNERS
from screenbot.learn.learners.brief import Study
from screenbot.learn.trainer import Progress, Trainer
from screenbot.learn.workers.jobs import InProcess, Workers
from screenbot.learn.workers.pool import Pool, affordable_workers
from screenbot.learn.workers.watched import Watched
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import Launch, StageName
from screenbot.spec.runs import RunSettings, Summary
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome
from screenbot.store.pulse import pulsing
from screenbot.store.runs import Run, find_runs, is_run, new_run

log = logging.getLogger(__name__)

_MOST_WORKERS = 256


@dataclass(frozen=True)
class TrainResult:
    """A run, as it stood after one generation."""

    generation: int
    best: float
    """The mean fitness of the generation's winner."""
    median: float
    champion: Path
    champion_fitness: float
    """The mean over the champion's latest fresh games."""
    game_seconds: float
    wall_seconds: float
    run: Path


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
    stage: StageName | None = None,
    source: str | Path | None = None,
    browser: str | Path | None = None,
    reload_minutes: float | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    on_start: Callable[[Path], None] | None = None,
    on_generation: Callable[[TrainResult], None] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    watchers: Sequence[Watcher] = (),
) -> TrainResult:
    """Learn a game, as `screenbot train` does, and give the last generation.

        result = screenbot.train("GAME", minutes=5)
        screenbot.play("GAME", genome=result.champion)

    `fitness` is a weight for each measure, a function of an `EpisodeRecord`, or the text of `--fitness`.
    With neither `minutes` nor `generations` it runs until interrupted. Every generation is saved as it ends.
    """
    require_positive(minutes=minutes, generations=generations, workers=workers, seconds=seconds)
    loaded = load_game(game)
    run = _resumed_run(loaded, out) if resume else None
    saved = run.settings() if run else None
    if saved:
        stage, source = stage or saved.launch.stage, source or saved.launch.source
        # Not its browser: a run folder may come from a stranger, and must not name a program to run.
        reload_minutes = reload_minutes or saved.launch.reload_minutes
    launch = make_launch(stage or "stepped", source, browser, reload_minutes, muted=True)
    if not (stage or scheduler):
        launch = launch.model_copy(update={"stage": fastest_stage(game, loaded, launch)})
    parent = saved.parent if saved else load_genome(genome, loaded)[1] if genome else None
    presets = [preset] if preset else []
    if not saved and launch.stage != "stepped" and LIVE_PRESET in loaded.calibration.presets:
        presets.insert(0, LIVE_PRESET)
    weights, function = read_fitness(fitness)
    flags = {
        "learner": learner,
        "population": population,
        "keys": {"seeds": list(keys)} if keys else None,
        "observation": parent.observation if parent else None,
        "fitness": weights,
        "seconds": seconds,
        "longest_seconds": seconds,
    }
    base = saved.training if saved else loaded.calibration.training
    training = layered_training(loaded, base, presets, config, flags)
    if recordings and training.learner in LEARNERS:
        training = seeded(loaded, training, [Path(each) for each in recordings])
    new_totals = not saved or minutes or generations
    settings = RunSettings(
        game=loaded.name,
        launch=launch,
        seed=seed if seed is not None else saved.seed if saved else secrets.randbelow(1_000_000),
        training=training,
        fitness_function=function.label if function else None,
        parent=parent,
        minutes=minutes if new_totals or not saved else saved.minutes,
        generations=generations if new_totals or not saved else saved.generations,
    )
    if run and saved:
        _check_same_run(run, saved, settings)
    judge = function or weighted(settings.training.fitness)

    with contextlib.ExitStack() as stack:
        crew = stack.enter_context(
            contextlib.closing(open_workers(loaded, launch, workers, scheduler, watchers))
        )
        run = run or (Run(Path(out)) if out else new_run(loaded.name))
        stack.enter_context(run.locked())
        if not (saved or run.is_unused()):
            raise BadInputError(
                f"{run.folder} is not empty. Add --resume to go on with it, or choose another."
            )
        beat = stack.enter_context(pulsing(run))

        def report(progress: Progress) -> None:
            beat(progress.generation, progress.episodes_done, progress.episodes, progress.latest)
            if on_progress:
                on_progress(progress)

        trainer = Trainer(loaded, run, settings, crew, judge, report)
        study = Study(loaded, settings, [Path(each) for each in recordings])
        summaries = _summaries(trainer, study, finished=run.checkpoint() is not None)
        run.save_settings(settings)
        stack.enter_context(_staying_awake())
        log.info(
            "Training %s by %s in %s, with seed %d.",
            loaded.name,
            settings.training.learner,
            run.folder,
            settings.seed,
        )
        if on_start:
            on_start(run.folder)
        result = None
        for summary in stack.enter_context(contextlib.closing(each for each in summaries)):
            result = _result(run, summary)
            if on_generation:
                on_generation(result)
        if result is None:
            checkpoint = run.checkpoint()
            assert checkpoint
            result = _result(run, checkpoint.summary)
            if on_generation:
                on_generation(result)
        return result


def _summaries(trainer: Trainer, study: Study, finished: bool) -> Iterator[Summary]:
    name = study.settings.training.learner
    if name in LEARNERS:
        return trainer.evolve(LEARNERS[name](trainer.brief))
    return iter([]) if finished else map(trainer.adopt, [FITTERS[name](study)])


def _result(run: Run, summary: Summary) -> TrainResult:
    return TrainResult(
        summary.generation,
        summary.best,
        summary.median,
        run.champion_file(summary.champion_generation),
        summary.champion_fitness,
        summary.game_seconds,
        summary.wall_seconds,
        run.folder,
    )


def _resumed_run(game: Game, out: str | Path | None) -> Run | None:
    """None for a folder whose run was killed before it had saved anything."""
    if out:
        return Run(Path(out)) if is_run(Path(out)) or not Run(Path(out)).is_unused() else None
    if not (runs := find_runs(game.name)):
        raise BadInputError(
            f"There is no run of {game.name} under ./runs to resume. Name its folder with --out."
        )
    return runs[-1]


def _check_same_run(run: Run, saved: RunSettings, settings: RunSettings) -> None:
    def deciding(each: RunSettings) -> dict[str, object]:
        named = {"game": each.game, "seed": each.seed, "stage": each.launch.stage}
        return named | each.training.model_dump()

    # One function may take another's place, as that is a way to mend it.
    if saved.fitness_function and not settings.fitness_function:
        raise BadInputError(
            f"{run.folder} was started with the fitness function {saved.fitness_function}. "
            "Name it again with --fitness: a run never loads code by itself."
        )
    if settings.fitness_function and not saved.fitness_function:
        raise BadInputError(
            f"{run.folder} was started with weights, not a fitness function. "
            "Resume it without --fitness, or start a new run from it with --genome."
        )
    for (name, was), now in zip(deciding(saved).items(), deciding(settings).values(), strict=True):
        if was != now:
            raise BadInputError(
                f"{run.folder} was started with the {name} {was}, not {now}. "
                "Resume it with its own flags, or start a new run from it with --genome."
            )


def open_workers(
    game: Game,
    launch: Launch,
    count: int | None,
    scheduler: str | None = None,
    watchers: Sequence[Watcher] = (),
) -> Workers:
    if launch.stage in ("screen", "window") and (scheduler or (count or 1) > 1):
        raise BadInputError(f"The {launch.stage} stage has one keyboard, so one worker. Use --stage stepped.")
    if scheduler:
        from screenbot.learn.workers.cluster import Cluster  # Late, as Dask is an extra.

        return Cluster(game, launch, scheduler)
    count = count or (affordable_workers() if launch.stage == "stepped" and not watchers else 1)
    if count > _MOST_WORKERS:
        raise BadInputError(f"--workers takes {_MOST_WORKERS} at most. For more, use --scheduler.")
    if count > 1 and not watchers:
        return Pool(game, launch, count)
    own = InProcess(Player(game, launch, watchers))
    return own if count == 1 else Watched(own, Pool(game, launch, count - 1), count - 1)


@contextlib.contextmanager
def _staying_awake() -> Iterator[None]:
    from wakepy import keep  # Late, as it is slow to import.

    # A server has no power manager to ask, and does not sleep.
    with keep.presenting(on_fail="pass"):
        yield
