"""`screenbot doctor`."""

import typer

from screenbot.ui import options
from screenbot.ui.output import print_json, print_line


def doctor(browser: options.Browser = None, as_json: options.Json = False) -> None:
    """Check the display, the browser, Tesseract and the speed of capture."""
    from screenbot.api.checkup.machine import check_machine

    failed = False
    for finding in check_machine(browser):
        failed |= finding.verdict == "failed"
        if as_json:
            print_json(finding)
        else:
            print_line(f"{finding.verdict:<8}{finding.check}: {finding.detail}")
    raise typer.Exit(int(failed))
