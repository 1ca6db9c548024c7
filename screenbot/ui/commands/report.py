"""The `screenbot report` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from screenbot.spec.errors import BadInputError, NotFoundError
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
    videos: Annotated[
        bool, Option("--film/--no-film", help="Play the first and last champions, stepped, for pictures.")
    ] = True,
    game: RunsGame = None,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Write one HTML page about a run."""
    from screenbot.learning.review import Reviewer, with_play
    from screenbot.store.history import find_run
    from screenbot.store.outputs import check_output, write_output
    from screenbot.store.spreadsheet import write_evaluations

    run = find_run(folder)
    written = {"report": out or run.folder / "report.html"} | ({"csv": csv} if csv else {})
    check_output(written["report"], "html")
    if csv:
        check_output(csv, "csv")
        if csv.resolve() == written["report"].resolve():
            raise BadInputError("--csv names the same file as the report. Give it another name.")
    reviewed = Reviewer(run).review()
    if csv:
        write_evaluations(run, csv)
    reviewed = with_play(reviewed, game, launch, videos=videos)
    if reviewed.why_not_played and videos and _has_films(written["report"]):
        raise NotFoundError(
            f"{written['report']} is kept, as a new one would have no films. --no-film replaces it."
        )

    from screenbot.ui.report.page import render  # Errors above do not wait for matplotlib.

    write_output(written["report"], "html", render(reviewed, game).encode())
    if as_json:
        print_json(written)
    else:
        print_line("\n".join(map(str, written.values())))


def _has_films(report: Path) -> bool:
    return report.is_file() and b'src="data:image/webp' in report.read_bytes()
