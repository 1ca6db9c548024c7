"""Find the run to resume, and check that its settings and its calibration are still the same."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import JsonValue

from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.spec.runs import RunSettings
from screenbot.spec.training import Training
from screenbot.store.genomes import incompatibility, read_genome
from screenbot.store.runs import Run, find_runs, is_run


def resumed_run(game: Game, out: str | Path | None) -> Run | None:
    """Return the run to resume, or None if it was killed before it had saved anything."""
    if out:
        return Run(Path(out)) if is_run(Path(out)) or not Run(Path(out)).is_unused() else None
    if not (runs := find_runs(game.name)):
        raise BadInputError(
            f"There is no run of {game.name} under ./runs to resume. Name its folder with --out."
        )
    return runs[-1]


def check_out(out: Path, resume: bool) -> None:
    """Refuse an `--out` that cannot hold the run, before anything is written there."""
    if out.exists() and not out.is_dir():
        raise BadInputError(f"{out} is a file. --out takes a run's folder.")
    if is_run(out) and not resume:
        raise BadInputError(f"{out} is not empty. Add --resume to go on with its run, or choose another.")
    if not (is_run(out) or Run(out).is_unused()):
        raise BadInputError(f"{out} is not a run folder, and is not empty. Give --out a new or empty folder.")


def meanings(game: Game, training: Training) -> dict[str, JsonValue]:
    """Return the parts of a calibration that give a run's weights and fitnesses their meaning, by field.

    How a sensor reads its pixels is left out, so that a misreading can be corrected in the middle of a run.
    """
    calibration = game.calibration
    return dict(
        [
            ("actions", list(calibration.actions)),
            ("pointer", calibration.pointer),
            *((f"buttons.{name}", str(calibration.buttons[name])) for name in calibration.actions),
            *_inputs(game, training.observation or ""),
            *(
                (f"measures.{name}.{field}", value)
                for name, measure in calibration.measures.items()
                if name in training.fitness
                for field, value in measure.model_dump(mode="json", exclude={"about"}).items()
            ),
        ]
    )


def _inputs(game: Game, observation: str) -> Iterator[tuple[str, JsonValue]]:
    inputs = game.calibration.observations.get(observation, ())
    yield f"observations.{observation}", [each.value for each in inputs]
    for index, each in enumerate(inputs):
        for field, value in each.model_dump(mode="json", exclude={"value"}).items():
            yield f"observations.{observation}.{index} ({each.value}): {field}", value


def check_same_calibration(run: Run, saved: RunSettings, game: Game) -> None:
    if difference := next(_differences(run, saved, game), None):
        raise BadInputError(
            f"{run.folder} cannot be resumed, as the calibration has changed: {difference}. "
            "Undo that change, or start a new run."
        )


def _differences(run: Run, saved: RunSettings, game: Game) -> Iterator[str]:
    now = meanings(game, saved.training)
    for field, was in saved.calibration.items():
        if now.get(field) != was:
            yield f"{field} was {was}, and is {now.get(field, 'gone')}"
    # Runs of version 0.1.0 do not store those parts, but their champions hold the inputs and the actions.
    if not saved.calibration and (path := run.champion_path()):
        yield from _differences_from(read_genome(path), saved, game)


def _differences_from(champion: Genome, saved: RunSettings, game: Game) -> Iterator[str]:
    if difference := incompatibility(champion, game):
        yield f"the champion does not fit, since {difference}"
    actions = game.calibration.actions
    is_evolved = not saved.parent and champion.trained and champion.trained.candidate
    if is_evolved and champion.actions != actions:
        yield f"actions was {list(champion.actions)}, and is {list(actions)}"


def check_same_run(run: Run, saved: RunSettings, settings: RunSettings) -> None:
    def fixed_settings(each: RunSettings) -> dict[str, object]:
        named = {"game": each.game, "seed": each.seed, "stage": each.launch.stage}
        return named | each.training.model_dump()

    # One function may replace another, so that a faulty one can be fixed.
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
    for (name, was), now in zip(
        fixed_settings(saved).items(), fixed_settings(settings).values(), strict=True
    ):
        if was != now:
            raise BadInputError(
                f"{run.folder} was started with the {name} {was}, not {now}. "
                "Resume it with its own flags, or start a new run from it with --genome."
            )
