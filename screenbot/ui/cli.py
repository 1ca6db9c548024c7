"""The `screenbot` command."""

import contextlib
import os
import signal
import sys
from types import FrameType
from typing import Annotated, NoReturn

import typer

from screenbot.desktop.stuck import exit_if_stuck_after_a_signal
from screenbot.spec.errors import ScreenbotError
from screenbot.ui.commands import (
    calibrate,
    compare,
    dashboard,
    doctor,
    fitness,
    games,
    genomes,
    learn,
    play,
    record,
    replay,
    report,
    see,
    train,
)
from screenbot.ui.commands.open import open_game
from screenbot.ui.output import drop_unwritable_output, prepare_streams, print_line, say, show_log

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(dashboard.dashboard)
app.command()(learn.learn)
app.command()(play.play)
app.command()(train.train)
app.command()(fitness.fitness)
app.command()(compare.compare)
app.command("open")(open_game)
app.command()(see.see)
app.command()(record.record)
app.command()(record.double)
app.command()(replay.replay)
app.command()(report.report)
app.command()(calibrate.calibrate)
app.command()(doctor.doctor)
app.command()(games.games)
app.add_typer(genomes.app, name="genomes")


@app.callback(invoke_without_command=True)
def screenbot(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> None:
    """Plays and learns games as a person does: it reads the screen and presses keys."""
    if version:
        from importlib import metadata  # It is slow to import.

        print_line(f"screenbot {metadata.version('screenbot')}")
        raise typer.Exit
    if context.invoked_subcommand:
        show_log()
    elif dashboard.has_terminal():
        dashboard.dashboard()
    else:
        print_line(context.get_help())


def main() -> NoReturn:
    _prepare_process()
    try:
        status = app(standalone_mode=False)
    except ScreenbotError as error:
        _fail(str(error), error.exit_status)
    except typer.TyperException as error:
        _fail(f"{error.format_message().removesuffix('.')}. See `screenbot --help`.", error.exit_code)
    except OSError as error:
        from screenbot.store.files import BAD_NAME_ERRORS  # pydantic is slow to import.

        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}.", 2 if error.errno in BAD_NAME_ERRORS else 1)
    finally:
        drop_unwritable_output()
    sys.exit(status)


def _prepare_process() -> None:
    prepare_streams()
    # The arrays are small, so more threads would only compete with the browser.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it is to stay ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    exit_if_stuck_after_a_signal()


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt


def _fail(message: str, status: int) -> NoReturn:
    with contextlib.suppress(OSError):
        say(f"Error: {message}")
    sys.exit(status)
