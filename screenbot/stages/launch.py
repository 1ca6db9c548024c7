"""Builds a launch from a caller's keyword arguments."""

import shutil
from pathlib import Path

from screenbot.desktop.connection import has_display
from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import Launch, LaunchOptions, StageName
from screenbot.stages.addresses import absolute_path, full_source
from screenbot.store.files import validated
from screenbot.store.listing import is_file


def visible_stage() -> StageName:
    return "window" if has_display() else "virtual"


def make_launch(options: LaunchOptions, default_stage: StageName, muted: bool = False) -> Launch:
    """Validate the options and return their launch, on `default_stage` if they name no stage."""
    if unknown := options.keys() - LaunchOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = {
        name: str(value) if isinstance(value, Path) else value
        for name, value in options.items()
        if value not in (None, "")
    }
    if source := options.get("source"):
        if options.get("stage") == "screen":
            raise BadInputError("--stage screen plays a game that is already open, so it takes no --source.")
        given["source"] = full_source(source)
    # A bare name is looked for on the PATH, and a `Path` has lost any `./` that it began with.
    browser = options.get("browser")
    if browser and (
        Path(browser).name != str(browser) or (not shutil.which(str(browser)) and is_file(Path(browser)))
    ):
        given["browser"] = str(absolute_path(browser))
    return validated(Launch, {"stage": default_stage, "muted": muted, **given}, "")
