"""Finding, reading and building genomes, and checking them against a game."""

from pathlib import Path

from screenbot.spec.calibration import Calibration, Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.spec.network import at_present
from screenbot.spec.pictures import PictureSpec
from screenbot.spec.planner import Physics, PlannerModel, PlannerSpec, Solver
from screenbot.spec.policies import KeySequenceSpec, RandomSpec
from screenbot.store import bundled
from screenbot.store.files import read_model, validated, write_model
from screenbot.store.games import is_export, read_export
from screenbot.store.listing import files_matching, is_file
from screenbot.store.runs import Run, find_runs, is_run

RANDOM = "random"
USER_GENOMES = Path("genomes")


def read_genome(path: Path) -> Genome:
    return read_export(path).genome if is_export(path) else read_model(Genome, path)


def write_genome(path: Path, genome: Genome) -> None:
    write_model(path, genome, indent=1)


def genome_files(game: str | None = None) -> list[Path]:
    """List the bundled genomes, those in `./genomes` and each run's champion.

    Files directly in `./genomes` are listed for every game.
    """
    pattern = f"{game or '*'}/*.json"
    paths = [*files_matching(USER_GENOMES, pattern), *files_matching(bundled.GENOMES, pattern)]
    paths += files_matching(USER_GENOMES, "*.json")
    paths += [champion for run in find_runs(game) if (champion := run.champion_path())]
    unique: dict[Path, Path] = {}
    for path in paths:
        unique.setdefault(path.absolute(), path)
    return list(unique.values())


def genome_name(path: Path) -> str:
    """Return the `--genome` argument that selects one of `genome_files`."""
    return str(path.parent.parent) if is_run(path.parent.parent) else path.stem


def find_genome(reference: str | Path, game: Game | None = None) -> Path:
    """Resolve a path, a name, a run folder, `RUN@GENERATION` or `latest` to a genome file."""
    text, path = str(reference), Path(reference)
    if is_file(path):
        return path
    run_name, at, generation = text.rpartition("@")
    if not (at and generation.isdecimal() and len(generation) < 10):
        run_name, generation = text, ""
    if run_name == "latest" or is_run(Path(run_name)):
        return _champion_of(run_name, int(generation) if generation else None, game)
    games = [game.name, game.calibration.extends] if game else [None]
    names = dict.fromkeys(filter(None, games) if game else games)
    candidates = [each for name in names for each in genome_files(name)]
    for spelt in (str, str.casefold):  # A name in the right case comes first.
        for each in candidates:
            if spelt(text) in map(spelt, (each.stem, each.name, f"{each.parent.name}/{each.stem}")):
                return each
    remedy = f"`screenbot train {game.name}` makes one" if game else "`screenbot train` makes one"
    raise BadInputError(
        f"There is no genome {text!r}. `screenbot genomes list` shows them all, and {remedy}."
    )


def _champion_of(run_name: str, generation: int | None, game: Game | None) -> Path:
    runs = find_runs(game.name if game else None)[::-1] if run_name == "latest" else [Run(Path(run_name))]
    for run in runs:
        if champion := run.champion_path(generation):
            return champion
    wanted = "a champion yet" if generation is None else f"a generation {generation}"
    raise BadInputError(f"{run_name}: no such run has {wanted}. Let `screenbot train` run for longer.")


def random_genome(game: Game) -> Genome:
    return Genome(game=game.name, actions=game.calibration.actions, controller=RandomSpec())


def load_genome(reference: str | Path | None, game: Game) -> tuple[Path, Genome]:
    """Load a genome that fits the game. By default it is the game's own, or else its latest champion."""
    try:
        path = find_genome(reference or game.exported_as or game.calibration.genome, game)
    except BadInputError:
        if reference == RANDOM:  # A genome file of that name comes first.
            return Path(RANDOM), random_genome(game)
        if reference or not any(run.champion_path() for run in find_runs(game.name)):
            raise
        path = find_genome("latest", game)
    genome = read_genome(path)
    if difference := incompatibility(genome, game):
        raise BadInputError(f"{path} does not fit {game.name}: {difference}.")
    return path, genome


def incompatibility(genome: Genome, game: Game) -> str | None:
    """Return the first difference between what a genome needs and what a game offers, or None."""
    calibration = game.calibration
    if genome.game not in (game.name, calibration.extends):
        return f"it is for the game {genome.game}"
    if unknown := [action for action in genome.actions if action not in calibration.actions]:
        return f"it uses the action {unknown[0]}, and the game has {', '.join(calibration.actions)}"
    policy = genome.controller
    if isinstance(policy, PictureSpec) and policy.size != calibration.size:
        return "it learned a game of {}x{}, and this is {}x{}".format(*policy.size, *calibration.size)
    if genome.observation is not None and genome.observation not in calibration.observations:
        return f"it uses the observation {genome.observation}, which the calibration lacks"
    # A genome may use any `ago`, so that field is not compared.
    used = at_present(genome.sensors)
    offered = at_present(calibration.observations.get(genome.observation or "", ()))
    needs, has = ([each.value for each in inputs] for inputs in (used, offered))
    if needs != has:
        return f"it reads {', '.join(needs)}, and the calibration gives {', '.join(has) or 'nothing'}"
    for needed, given in zip(used, offered, strict=True):
        for field, value in needed:
            if value != getattr(given, field):
                return (
                    f"its {needed.value} has {field} {value}, and the calibration's {getattr(given, field)}"
                )
    return None


def key_genome(keys: str, game: Game) -> Genome:
    policy, actions = KeySequenceSpec(keys=keys), game.calibration.actions
    if reason := policy.incompatibility((), actions):
        raise BadInputError(f"--keys: {reason}.")
    return Genome(game=game.name, actions=actions, controller=policy)


def planner_model(calibration: Calibration) -> PlannerModel:
    if not calibration.planner:
        raise BadInputError(
            f"The calibration of {calibration.title} has no [planner] table. Add one, or use a network."
        )
    return calibration.planner


def planner_genome(game: Game, physics: Physics | None) -> Genome:
    model = planner_model(game.calibration)
    return Genome(
        game=game.name,
        observation=model.observation,
        sensors=game.calibration.observations[model.observation],
        actions=(model.button,),
        controller=PlannerSpec(physics=physics),
    )


def with_solver(genome: Genome, solver: Solver) -> Genome:
    if not isinstance(genome.controller, PlannerSpec):
        raise BadInputError(f"--solver is for a genome that plans, and this is a {genome.controller.kind}.")
    policy = validated(PlannerSpec, genome.controller.model_dump() | {"solver": solver}, "")
    return genome.model_copy(update={"controller": policy})
