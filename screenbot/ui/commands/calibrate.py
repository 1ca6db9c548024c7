"""The `screenbot calibrate` command."""

import contextlib
import re
import threading
import webbrowser
from typing import Annotated, Literal

from typer import Argument, Option

from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.output import print_line, say

_Stage = Annotated[Literal["screen"] | None, Option("--stage", help="screen: the game is already open.")]
_VIEWPORT_SIDES = range(200, 2561)


@options.launch_flags(stage=_Stage, reload_minutes=None, seat=None)
def calibrate(
    name: Annotated[str, Argument(metavar="NAME", help="A new name, or a calibration to open again.")],
    base: Annotated[
        str | None, Option("--from", metavar="GAME", help="A bundled calibration to start from.")
    ] = None,
    viewport: Annotated[
        str | None,
        Option("--viewport", metavar="WxH", help="The size of the game's page. [default: 1024x720]"),
    ] = None,
    port: Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 takes a free one.")] = 0,
    opens: Annotated[bool, Option("--open/--no-open", help="Open the page in your browser.")] = True,
    *,
    launch: LaunchOptions,
) -> None:
    """Teach screenbot a new game, by marking it on a page."""
    from screenbot.calibrate.session import calibrating
    from screenbot.desktop.connection import has_display
    from screenbot.stages.launch import make_launch
    from screenbot.ui.calibrator.routes import Routes
    from screenbot.ui.calibrator.server import guarded_server
    from screenbot.ui.calibrator.state import describe

    opened = make_launch(launch, "window", muted=True)
    with calibrating(name, opened, base, _size(viewport) if viewport else None) as session:
        routes = Routes(session)
        with guarded_server(routes.answer, port) as addresses, contextlib.suppress(KeyboardInterrupt):
            say("Calibrate on this page, then press Finish there or Ctrl-C here:")
            print_line(addresses.page)
            if opens and has_display():
                threading.Thread(target=webbrowser.open, args=(addresses.ticket,), daemon=True).start()
            while not routes.finished.wait(0.5):  # On Windows, Ctrl-C cannot interrupt an endless wait.
                pass
        if session.is_saved:
            say("\n  ".join(["Next:", *describe(session)["commands"]]))
        elif session.frame_log:
            say("The latest marks were not saved.")


def _size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d{1,4})[xX](\d{1,4})", text.strip())
    if not sides or any(int(side) not in _VIEWPORT_SIDES for side in sides.groups()):
        least, most = _VIEWPORT_SIDES[0], _VIEWPORT_SIDES[-1]
        raise BadInputError(f"--viewport takes a width and a height from {least} to {most}, as in 1280x900.")
    return int(sides[1]), int(sides[2])
