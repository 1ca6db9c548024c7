"""The `screenbot export` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from screenbot.spec.system import command_line
from screenbot.ui import options
from screenbot.ui.output import print_json, print_line, say


def export(
    game: options.Game,
    out: Annotated[Path, Option(metavar="FILE.screenbot", help="The file to write.")],
    genome: options.Genome = None,
    as_json: options.Json = False,
) -> None:
    """Write a calibration and a genome as one file, to hand to someone."""
    from screenbot.api import export as command
    from screenbot.store.games import address_of, load_game

    path = command.export(game, out, genome=genome)
    print_json({"export": path}) if as_json else print_line(str(path))
    own, exported = (load_game(each).calibration.source for each in (game, path))
    if address_of(exported) or exported.page or exported.window:
        say(f"Play it: {command_line(['screenbot', 'play', str(path)])}")
    elif address := address_of(own):
        say(f"Play it: {command_line(['screenbot', 'play', str(path), '--source', address])}")
        say("The export holds no file of the game, so others name their own copy with --source.")
    else:
        say("The export holds no file of the game. Whoever plays it names their own copy with --source.")
