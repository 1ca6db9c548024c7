"""The `screenbot learn` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.commands.calibrate import (
    Buttons,
    Viewport,
    offer_page,
    parse_buttons,
    parse_viewport,
    show_findings,
)
from screenbot.ui.commands.train import train
from screenbot.ui.output import say


@options.launch_flags(source=None, reload_minutes=None, seat=None)
def learn(
    source: Annotated[str, Argument(metavar="SOURCE", help="The game's address or file. `demo` is our own.")],
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The game's name. By default, from its address.")
    ] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="The time for calibrating and training.")
    ] = None,
    viewport: Viewport = None,
    buttons: Buttons = None,
    seed: Annotated[int | None, Option(metavar="N", help="Fixes a stepped run. By default, random.")] = None,
    workers: options.Workers = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder.")] = None,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Calibrate a new game from its address alone, and learn it."""
    from screenbot.api.learn import Preparation

    size, hint = parse_viewport(viewport), parse_buttons(buttons)
    game = Preparation(source, name, launch, minutes=minutes, workers=workers, out=out)
    if result := game.calibrate(size, hint):
        show_findings(result, say)
        game.add_time(offer_page(result, launch, as_json=as_json))
    train(
        game=game.name,
        minutes=game.minutes_left(),
        workers=workers,
        out=out,
        seed=seed,
        as_json=as_json,
        **launch,
    )
