"""The `screenbot doctor` command."""

from typing import Annotated

import typer

from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.output import print_json, print_line


@options.launch_flags(reload_minutes=None, seat=None)
def doctor(
    game: Annotated[
        str | None, typer.Argument(metavar="[GAME]", help="A name or a folder. Without it, this machine.")
    ] = None,
    seconds: options.Seconds = None,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Check this machine, or try a game's calibration from end to end."""
    if game is not None:
        from screenbot.api import doctor as command

        findings = command.doctor(game, launch, seconds)
    elif launch["stage"] or launch["source"] or seconds is not None:
        raise BadInputError(
            "--stage, --source and --seconds are for a game. Name one: screenbot doctor GAME."
        )
    else:
        from screenbot.doctor.machine import check_machine
        from screenbot.stages.launch import make_launch

        findings = check_machine(make_launch(launch, "stepped"))

    failed = False
    for finding in findings:
        failed |= finding.verdict == "failed"
        if as_json:
            print_json(finding)
        else:
            cure = f". Look at {finding.field} in game.toml." if finding.field else ""
            print_line(f"{finding.verdict:<8}{finding.check}: {finding.detail}{cure}")
            if finding.picture:
                print_line(f"{'':<8}See {finding.picture}")
    raise typer.Exit(int(failed))
