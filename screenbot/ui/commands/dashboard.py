"""The `screenbot dashboard` command, which `screenbot` also runs when it has no arguments."""

import gc
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.commands.report import RunsGame


def has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


@options.launch_flags(reload_minutes=None, seat=None)
def dashboard(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="A run to follow, or latest.")] = None,
    game: RunsGame = None,
    workers: Annotated[int | None, Option(metavar="N", min=1, help="Games at once, in training.")] = None,
    *,
    launch: LaunchOptions,
) -> None:
    """Pick a genome and watch it play or learn, or follow a run."""
    if not has_terminal():
        raise BadInputError("The dashboard needs a terminal. Over SSH, use `ssh -t`.")
    _speed_up_imports()

    from screenbot.store.history import find_run
    from screenbot.ui.dashboard.app import Dashboard, run_screen_for
    from screenbot.ui.dashboard.catalog import run_entry
    from screenbot.ui.dashboard.plan import Flags
    from screenbot.ui.dashboard.terminal import closable_terminal

    flags, first = Flags(launch, workers), None
    if folder:
        run = find_run(folder)
        first = run_screen_for(game or run.settings().game, run_entry(run), flags)
    app = Dashboard(flags, first)
    with closable_terminal():
        app.run()
    raise Exit(app.return_code or 0)


def _speed_up_imports() -> None:
    """Apply two settings that together cut the dashboard's start-up time by a third."""
    from screenbot.spec.base import Model

    gc.set_threshold(50_000)
    # pydantic parses each schema's source for its fields' descriptions, and the dashboard shows none.
    Model.model_config["use_attribute_docstrings"] = False
