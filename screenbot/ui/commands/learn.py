"""The `screenbot learn` command."""

import functools
import os
import sys
import threading
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.commands.calibrate import (
    Buttons,
    Goal,
    Show,
    Viewport,
    Window,
    has_person,
    parse_buttons,
    parse_viewport,
    show_findings,
)
from screenbot.ui.commands.train import train
from screenbot.ui.output import say

_PATIENCE_SECONDS = 30


@options.launch_flags(source=None, reload_minutes=None, seat=None)
def learn(
    source: Annotated[
        str | None, Argument(metavar="[SOURCE]", help="The game's address or file. `demo` is our own.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The game's name. By default, from its address.")
    ] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="The time for calibrating and training.")
    ] = None,
    show: Show = False,
    window: Window = None,
    viewport: Viewport = None,
    buttons: Buttons = None,
    goal: Goal = None,
    seed: Annotated[int | None, Option(metavar="N", help="Fixes a stepped run. By default, random.")] = None,
    workers: options.Workers = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder.")] = None,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Calibrate a new game, from its address alone or from a minute of your play, and learn it."""
    from screenbot.api.learn import Preparation
    from screenbot.calibrate.calibrator import NotExploredError

    size, hint = parse_viewport(viewport), parse_buttons(buttons)
    prepare = functools.partial(
        Preparation, source, launch=launch, window=window, minutes=minutes, workers=workers, out=out
    )
    game, may_ask = prepare(name, is_new=show), has_person() and not (as_json or show)
    try:
        result = game.calibrate(size, hint, goal=goal, show=show)
    except NotExploredError as error:
        if not may_ask or not _wants_to_show(str(error)):
            raise
        game, may_ask = prepare(name, is_new=True), False
        result = game.calibrate(size, hint, goal=goal, show=True)
    if result:
        show_findings(result, say)
    if result and result.doubts.keys() - {"goal"}:
        if may_ask and _wants_to_show("A minute of your own play may settle that."):
            game = prepare(None, is_new=True)
            if result := game.calibrate(size, hint, goal=goal, show=True):
                show_findings(result, say)
        elif not show:
            say("A minute of your own play may settle that: add --show to this command.")
    train(
        game=game.name,
        **game.training_arguments(result, out, seed),
        workers=workers,
        as_json=as_json,
        **launch,
    )


def _wants_to_show(cause: str) -> bool:
    """Ask the person at the terminal. With no answer in time, learning goes on without them."""
    say(f"{cause}\nPress Enter within {_PATIENCE_SECONDS} s to play it yourself, in a window that opens.")
    answered = threading.Event()

    def await_line() -> None:
        # A buffered read would hold a lock that the interpreter needs as it exits.
        if os.read(sys.stdin.fileno(), 1024):
            answered.set()

    threading.Thread(target=await_line, daemon=True).start()
    return answered.wait(_PATIENCE_SECONDS)
