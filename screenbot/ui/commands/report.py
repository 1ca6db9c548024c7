"""The `screenbot report` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.output import print_json, print_line

RunsGame = Annotated[
    str | None, Option("--game", metavar="GAME", help="The run's calibration, if its name is not enough.")
]


@options.launch_flags(stage=None, reload_minutes=None, seat=None)
def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run folder, or latest.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="By default, DIR/report.html.")] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write every evaluation, as CSV.")] = None,
    film: Annotated[bool, Option(help="Play the first and last champions, stepped, for pictures.")] = True,
    game: RunsGame = None,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Write one HTML page about a run."""
    from screenbot.learn.review import review, with_films
    from screenbot.store.files import write_atomically
    from screenbot.store.history import find_run
    from screenbot.store.spreadsheet import write_evaluations

    run = find_run(folder)
    written = {"report": out or run.folder / "report.html"} | ({"csv": csv} if csv else {})
    _check_target("--out", written["report"], (".html", ".htm"))
    _check_target("--csv", csv, (".csv",))
    reviewed = review(run)
    if csv:
        write_evaluations(run, csv)
    if film:
        reviewed = with_films(reviewed, game, launch)

    from screenbot.ui.report.page import render  # Errors above do not wait for matplotlib.

    write_atomically(written["report"], render(reviewed).encode())
    if as_json:
        print_json(written)
    else:
        print_line("\n".join(map(str, written.values())))


def _check_target(flag: str, path: Path | None, suffixes: tuple[str, ...]) -> None:
    """Refuse to overwrite a file of another kind, such as the run's checkpoint."""
    if path and path.exists() and (path.is_dir() or path.suffix.lower() not in suffixes):
        raise BadInputError(f"{path} exists and is not a {suffixes[0]} file. Give {flag} another name.")
