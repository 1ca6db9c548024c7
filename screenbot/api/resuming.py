"""Which run `--resume` means, and whether the flags still describe it."""

from pathlib import Path

from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.runs import RunSettings
from screenbot.store.runs import Run, find_runs, is_run


def resumed_run(game: Game, out: str | Path | None) -> Run | None:
    """None for a folder whose run was killed before it had saved anything."""
    if out:
        return Run(Path(out)) if is_run(Path(out)) or not Run(Path(out)).is_unused() else None
    if not (runs := find_runs(game.name)):
        raise BadInputError(
            f"There is no run of {game.name} under ./runs to resume. Name its folder with --out."
        )
    return runs[-1]


def check_same_run(run: Run, saved: RunSettings, settings: RunSettings) -> None:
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
