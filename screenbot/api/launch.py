"""From a caller's arguments to a launch."""

from pathlib import Path

from screenbot.input.desktop import has_display
from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import Launch, StageName
from screenbot.store.files import validated


def visible_stage() -> StageName:
    return "window" if has_display() else "virtual"


def make_launch(
    stage: str,
    source: str | Path | None,
    browser: str | Path | None,
    reload_minutes: float | None,
    muted: bool = False,
    seat: str | None = None,
) -> Launch:
    if stage == "screen" and source:
        raise BadInputError("--stage screen plays a game that is already open, so it takes no --source.")
    if source and "://" not in str(source):
        source = Path(source).expanduser().absolute()  # A run may be resumed from another folder.
    given = {
        "source": source and str(source),
        "browser": browser and str(browser),
        "reload_minutes": reload_minutes,
    }
    return validated(Launch, {"stage": stage, "muted": muted, "seat": seat, **given}, "")


def require_positive(**numbers: float | None) -> None:
    for name, number in numbers.items():
        if number is not None and not 0 < number < float("inf"):
            raise BadInputError(f"--{name} must be a number above 0, not {number}.")
