"""Turn a request to train into a run's settings."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from screenbot.env.stage_choice import unattended_launch
from screenbot.learning.fitness import Fitness, GivenFitness, read_fitness, weighted
from screenbot.learning.imitation.key_strings import with_recorded_seeds
from screenbot.learning.learners import FITTERS, LEARNERS
from screenbot.learning.resuming import (
    check_out,
    check_same_calibration,
    check_same_run,
    meanings,
    resumed_run,
)
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import Launch, LaunchOptions
from screenbot.spec.runs import RunSettings
from screenbot.stages.launch import make_launch
from screenbot.store.genomes import load_genome
from screenbot.store.runs import Run
from screenbot.store.training import layered_training

LIVE_PRESET = "live"


@dataclass(frozen=True, kw_only=True)
class TrainRequest:
    """The arguments of a call to `screenbot.train`, which documents them."""

    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Training` that flags set. None leaves a field as it is."""
    preset: str | None = None
    config: str | Path | None = None
    genome: str | Path | None = None
    minutes: float | None = None
    generations: int | None = None
    fitness: GivenFitness | None = None
    recordings: Sequence[Path] = ()
    scheduler: str | None = None
    out: str | Path | None = None
    resume: bool = False
    seed: int | None = None
    launch: LaunchOptions = field(default_factory=LaunchOptions)


@dataclass(frozen=True)
class RunPlan:
    """A request after it was checked and completed."""

    game: Game
    settings: RunSettings
    fitness: Fitness
    recordings: Sequence[Path]
    resumed: Run | None


def plan_run(game: Game, request: TrainRequest) -> RunPlan:
    if request.out:
        check_out(Path(request.out), request.resume)
    run = resumed_run(game, request.out) if request.resume else None
    saved = run.settings() if run else None
    if run and saved and saved.game == game.name:
        check_same_calibration(run, saved, game)
    launch = _launch(game, request, saved)
    parent = saved.parent if saved else load_genome(request.genome, game)[1] if request.genome else None
    presets = [request.preset] if request.preset else []
    if not saved and launch.realtime and LIVE_PRESET in game.calibration.presets:
        presets.insert(0, LIVE_PRESET)
    weights, function = read_fitness(request.fitness)
    flags = {**request.overrides, "observation": parent.observation if parent else None, "fitness": weights}
    base = saved.training if saved else game.calibration.training
    training = layered_training(game, base, presets, request.config, flags)
    if training.learner not in LEARNERS:
        raise BadInputError(f"There is no learner {training.learner!r}. Choose from {', '.join(LEARNERS)}.")
    if request.recordings and training.learner not in (*FITTERS, "model", "q"):
        training = with_recorded_seeds(game, training, request.recordings)
    budget = saved if saved and not (request.minutes or request.generations) else request
    seed = saved.seed if saved else secrets.randbelow(1_000_000)
    settings = RunSettings(
        game=game.name,
        launch=launch,
        seed=seed if request.seed is None else request.seed,
        training=training,
        fitness_function=function.label if function else None,
        parent=parent,
        minutes=budget.minutes,
        generations=budget.generations,
        calibration=meanings(game, training),
    )
    if run and saved:
        check_same_run(run, saved, settings)
    # The workers take `lag_ms` and the reward's weights from the game. Its own learner says what a clone is.
    own = training.model_copy(update={"learner": game.calibration.training.learner})
    game = replace(game, calibration=game.calibration.model_copy(update={"training": own}))
    return RunPlan(game, settings, function or weighted(training.fitness), request.recordings, run)


def _launch(game: Game, request: TrainRequest, saved: RunSettings | None) -> Launch:
    # A run folder may come from a stranger, so it must not name a program to run or let a page send.
    inherited = saved.launch.model_dump(exclude={"browser", "muted", "online"}) if saved else {}
    options = cast(
        LaunchOptions,
        inherited | {name: value for name, value in request.launch.items() if value is not None},
    )
    if request.scheduler:  # This machine may have no browser to try the page in.
        return make_launch(options, "stepped", muted=True)
    return unattended_launch(game, options)
