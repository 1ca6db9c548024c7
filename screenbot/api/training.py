"""`screenbot.train`."""

import contextlib
import logging
import secrets
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from screenbot.api.crew import open_workers
from screenbot.api.launch import make_launch, require_positive
from screenbot.api.resuming import check_same_run, resumed_run
from screenbot.api.settings import LIVE_PRESET, layered_training
from screenbot.api.stepping import fastest_stage
from screenbot.episode.watch import Watcher
from screenbot.learn.fitness import GivenFitness, read_fitness, weighted
from screenbot.learn.imitation.key_strings import seeded
from screenbot.learn.learners import FITTERS, LEARNERS
from screenbot.learn.learners.brief import Study
from screenbot.learn.trainer import Progress, Trainer
from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import Launch, StageName
from screenbot.spec.runs import RunSettings, Summary
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome
from screenbot.store.pulse import pulsing
from screenbot.store.runs import Run, new_run

log = logging.getLogger(__name__)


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
    run = resumed_run(loaded, out) if resume else None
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
    if saved and not (minutes or generations):
        minutes, generations = saved.minutes, saved.generations
    settings = RunSettings(
        game=loaded.name,
        launch=launch,
        seed=seed if seed is not None else saved.seed if saved else secrets.randbelow(1_000_000),
        training=training,
        fitness_function=function.label if function else None,
        parent=parent,
        minutes=minutes,
        generations=generations,
    )
    if run and saved:
        check_same_run(run, saved, settings)
    # The workers' stages take `lag_ms` from the game.
    loaded = replace(loaded, calibration=loaded.calibration.model_copy(update={"training": training}))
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
        summaries = _summaries(trainer, study, run)
        run.save_settings(settings)
        stack.enter_context(_staying_awake(launch))
        log.info(
            "Training %s by %s in %s, with seed %d.",
            loaded.name,
            settings.training.learner,
            run.folder,
            settings.seed,
        )
        if on_start:
            on_start(run.folder)
        for summary in stack.enter_context(contextlib.closing(_or_last(summaries, run))):
            result = _result(run, summary)
            if on_generation:
                on_generation(result)
        return result


def _summaries(trainer: Trainer, study: Study, run: Run) -> Iterator[Summary]:
    """Not a generator, so that a learner refuses bad settings before the run is saved."""
    name = study.settings.training.learner
    if name in LEARNERS:
        return trainer.evolve(LEARNERS[name](trainer.brief))
    return iter([]) if run.checkpoint() else map(trainer.adopt, [FITTERS[name](study)])


def _or_last(summaries: Iterator[Summary], run: Run) -> Generator[Summary, None, None]:
    """A run that was already finished tells of its last generation again."""
    if first := next(summaries, None):
        yield first
        yield from summaries
    elif checkpoint := run.checkpoint():
        yield checkpoint.summary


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


def _staying_awake(launch: Launch) -> contextlib.AbstractContextManager[object]:
    from wakepy import keep  # Late, as it is slow to import.

    mode = keep.presenting if launch.is_on_users_screen else keep.running
    return mode(on_fail="pass")  # A server has no power manager to ask, and does not sleep.
