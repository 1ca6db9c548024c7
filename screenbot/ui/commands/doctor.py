"""`screenbot doctor`."""

from typing import Annotated

import typer

from screenbot.spec.errors import BadInputError
from screenbot.ui import options
from screenbot.ui.output import print_json, print_line


def doctor(
    game: Annotated[
        str | None, typer.Argument(metavar="[GAME]", help="A name or a folder. Without it, this machine.")
    ] = None,
    stage: options.Stage = None,
    source: options.Source = None,
    browser: options.Browser = None,
    seconds: options.Seconds = None,
    as_json: options.Json = False,
) -> None:
    """Check this machine, or try a game's calibration from end to end."""
    if game is not None:
        from screenbot.api.checkup.game import check_game

        findings = check_game(game, stage, source, browser, seconds)
    elif stage or source or seconds is not None:
        raise BadInputError(
            "--stage, --source and --seconds are for a game. Name one: screenbot doctor GAME."
        )
    else:
        from screenbot.api.checkup.machine import check_machine

        findings = check_machine(browser)
    failed = False
    for finding in findings:
        failed |= finding.verdict == "failed"
        if as_json:
            print_json(finding)
        else:
            cure = f". Look at {finding.field} in game.toml." if finding.field else ""
            print_line(f"{finding.verdict:<8}{finding.check}: {finding.detail}{cure}")
    raise typer.Exit(int(failed))
