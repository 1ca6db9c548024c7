"""The `screenbot` command."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from types import FrameType
from typing import Annotated, NoReturn

import typer

from screenbot.desktop.connection import ENDING_SIGNALS
from screenbot.desktop.stuck import exit_if_stuck_after_a_signal
from screenbot.spec.errors import ScreenbotError
from screenbot.ui import options
from screenbot.ui.commands import (
    calibrate,
    compare,
    dashboard,
    doctor,
    export,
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

_COMMANDS: dict[str, tuple[Callable[..., None], list[str]]] = {
    "dashboard": (dashboard.dashboard, ["dashboard", "dashboard latest"]),
    "learn": (learn.learn, ["learn demo --minutes 3", "learn game/index.html --name mine"]),
    "play": (play.play, ["play dino", "play flappy --episodes 3 --stage stepped --seconds 60"]),
    "train": (train.train, ["train dino --minutes 5", "train dino --resume"]),
    "fitness": (fitness.fitness, ["fitness lander --out my.py"]),
    "compare": (compare.compare, ["compare pong champion random --seconds 60"]),
    "open": (open_game, ["open lander"]),
    "see": (see.see, ["see dino screenshot.png --overlay seen"]),
    "record": (record.record, ["record pong --episodes 3 --out recordings/mine"]),
    "double": (record.double, ["double pong --minutes 5"]),
    "replay": (replay.replay, ["replay recordings/mine --check", "replay recordings/mine --film ending.mp4"]),
    "report": (report.report, ["report latest"]),
    "export": (export.export, ["export dino --out dino.screenbot"]),
    "calibrate": (calibrate.calibrate, ["calibrate mine --source game/index.html --auto"]),
    "doctor": (doctor.doctor, ["doctor", "doctor flappy"]),
    "games": (games.games, ["games"]),
}

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    epilog=options.examples("play dino", "learn demo --minutes 3"),
)
for name, (command, examples) in _COMMANDS.items():
    app.command(name, epilog=options.examples(*examples))(command)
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
        from screenbot.stages.network.folder import one_visit

        show_log()
        context.with_resource(one_visit())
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
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup, SIGHUP is to stay ignored.
            signal.signal(number, _interrupt)
    exit_if_stuck_after_a_signal()


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt


def _fail(message: str, status: int) -> NoReturn:
    with contextlib.suppress(OSError):
        say(f"Error: {message}")
    sys.exit(status)
