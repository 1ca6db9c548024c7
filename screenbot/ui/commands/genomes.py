"""The `screenbot genomes` command."""

from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer

from screenbot.spec.errors import BadInputError
from screenbot.spec.system import command_line
from screenbot.ui import options
from screenbot.ui.output import number, print_json, print_line, print_table, say

app = typer.Typer(
    help="List, show and import genomes.", rich_markup_mode=None, epilog=options.examples("genomes list")
)


@app.command("list", epilog=options.examples("genomes list dino"))
def list_genomes(
    game: Annotated[str | None, typer.Argument(metavar="[GAME]", help="Only this game's.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the shipped genomes, those in ./genomes, and each run's champion."""
    from screenbot.store.games import load_game
    from screenbot.store.genomes import genome_files

    name = load_game(game).name if game else None
    listed = [each for each in map(_about, genome_files(name)) if not name or each["game"] in (name, None)]
    if as_json:
        for each in listed:
            print_json(each)
        return
    rows = (
        [
            each["game"] or "",
            each["name"],
            each["learner"],
            "" if each["score"] is None else number(each["score"]),
        ]
        for each in listed
    )
    print_table(["Game", "Genome", "Made by", "Median score"], rows)


def _about(path: Path) -> dict[str, Any]:
    from screenbot.store.genomes import genome_name, read_genome

    about = {"path": path, "name": genome_name(path), "game": None, "learner": "", "score": None}
    try:
        genome = read_genome(path)
    except BadInputError as error:
        return about | {"learner": f"broken: {error}"}
    scores = genome.scored[-1].scores if genome.scored else ()
    learner = genome.trained.learner if genome.trained else ""
    return about | {"game": genome.game, "learner": learner, "score": median(scores) if scores else None}


@app.command(epilog=options.examples("genomes show dino/champion"))
def show(
    genome: Annotated[str, typer.Argument(metavar="G", help="A file, GAME/NAME, a run folder or latest.")],
    as_json: options.Json = False,
) -> None:
    """Show what a genome reads and presses, how it was made and what it scored."""
    from screenbot.store.genomes import find_genome, read_genome

    path = find_genome(genome)
    found = read_genome(path)
    if as_json:
        print_json({"path": path, **found.model_dump(mode="json")})
        return
    lines = {
        "File": str(path),
        "Game": found.game,
        "Controller": found.controller.kind,
        "Sensors": ", ".join(each.value for each in found.sensors) or "none",
        "Actions": ", ".join(found.actions),
    }
    if found.trained:
        origin = found.trained.model_dump(exclude={"settings", "parent"}, exclude_none=True)
        lines["Trained"] = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in origin.items())
    for each in found.scored:
        limit = f" (cut off at {number(each.limit)} s)" if each.limit else ""
        lines[f"Scored, {each.stage}"] = "; ".join(map(number, each.scores)) + limit
    for title, text in lines.items():
        print_line(f"{title + ':':<17}{text}")


@app.command("import", epilog=options.examples("genomes import saved.json"))
def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Another bot's genomes, or its log.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write them.")] = Path("genomes"),
    as_json: options.Json = False,
) -> None:
    """Turn another program's file into genomes."""
    from screenbot.store.importers import import_genomes

    written = import_genomes(file, out)
    for path, genome in written.items():
        if as_json:
            print_json({"path": path, "game": genome.game})
        else:
            print_line(str(path))
    path, genome = next(iter(written.items()))
    command = command_line(["screenbot", "play", genome.game, "--genome", str(path)])
    say(f"Imported {len(written)}. Play one: {command}")
