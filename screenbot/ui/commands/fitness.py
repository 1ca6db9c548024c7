"""The `screenbot fitness` command."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from screenbot.spec.errors import BadInputError
from screenbot.spec.system import command_line
from screenbot.ui import options
from screenbot.ui.output import say


def fitness(
    game: options.Game,
    out: Annotated[Path, Option(metavar="FILE", help="The Python file to write.")] = Path("my.py"),
) -> None:
    """Write a fitness file to edit, with the game's measures explained."""
    from screenbot.learning.fitness_template import fitness_template
    from screenbot.store.files import write_atomically
    from screenbot.store.games import load_game

    source = fitness_template(load_game(game))
    if out.suffix != ".py":
        raise BadInputError(f"{out}: the name of a Python file ends in .py.")
    if os.path.lexists(out):
        raise BadInputError(f"{out} exists already. Edit it, or name another file with --out.")
    write_atomically(out, source.encode())
    command = command_line(["screenbot", "train", game, "--fitness", f"{out}:score"])
    say(f"Wrote {out}. Edit it, then: {command}")
