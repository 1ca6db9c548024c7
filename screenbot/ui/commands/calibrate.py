"""The `screenbot calibrate` command."""

import contextlib
import math
import re
import threading
import time
import webbrowser
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from screenbot.spec.errors import BadInputError
from screenbot.spec.inputs import KEYS, MOUSE
from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.commands.dashboard import has_terminal
from screenbot.ui.output import print_json, print_line, say

if TYPE_CHECKING:
    from screenbot.api.calibrate import CalibrateResult
    from screenbot.calibrate.session import Session

_BUTTONS = ", ".join([*sorted(key for key in KEYS if len(key) > 1), "a letter", "a digit", MOUSE])
Viewport = Annotated[
    str | None, Option("--viewport", metavar="WxH", help="The size of the game's page. [default: 1024x720]")
]
Buttons = Annotated[
    str | None, Option("--buttons", metavar="A,B,...", help=f"The controls to try, from: {_BUTTONS}.")
]
Show = Annotated[bool, Option("--show", help="You play for a minute first, and end that with F8.")]
Window = Annotated[
    str | None,
    Option("--window", metavar="TITLE", help="With --show: a desktop window, by words of its title."),
]
Goal = Annotated[
    Literal["high", "low"] | None,
    Option("--goal", help="Which way the score is better, where the game does not tell."),
]
_Stage = Annotated[Literal["screen"] | None, Option("--stage", help="screen: the game is already open.")]
_VIEWPORT_SIDES = range(200, 2561)
_PATIENCE_SECONDS = 60


@options.launch_flags(stage=_Stage, reload_minutes=None, seat=None)
def calibrate(
    name: Annotated[str, Argument(metavar="NAME", help="A new name, or a calibration to open again.")],
    base: Annotated[
        str | None, Option("--from", metavar="GAME", help="A game from `screenbot games` to start from.")
    ] = None,
    viewport: Viewport = None,
    auto: Annotated[bool, Option("--auto", help="Explore the game by itself.")] = False,
    show: Show = False,
    window: Window = None,
    buttons: Buttons = None,
    goal: Goal = None,
    port: Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 takes a free one.")] = 0,
    opens: Annotated[bool, Option("--open/--no-open", help="Open the page in your browser.")] = True,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Teach screenbot a new game: with --auto, with --show, or by marking it on a page."""
    if auto or show or window is not None:
        if base or launch.get("stage"):
            raise BadInputError(
                "--auto and --show make a new calibration, so they take no --from and no --stage."
            )
        from screenbot.api import calibrate as command

        result = command.calibrate(
            name,
            launch.get("source"),
            viewport=parse_viewport(viewport),
            buttons=parse_buttons(buttons),
            goal=goal,
            show=show,
            window=window,
            browser=launch.get("browser"),
            online=bool(launch.get("online")),
        )
        if as_json:
            print_json(result)
            return
        show_findings(result, print_line)
        if opens and not window:
            offer_page(result, launch, port)
        flags = " --online" if launch.get("online") else ""
        say(f"Next:\n  screenbot train {result.name} --minutes 10{flags}")
        return
    if buttons is not None or goal or as_json:
        raise BadInputError(
            "--buttons, --goal and --json are for --auto or --show. On the page, you mark the game."
        )
    from screenbot.calibrate.session import calibrating
    from screenbot.stages.launch import make_launch
    from screenbot.ui.calibrator.state import describe

    opened = make_launch(launch, "window", muted=True)
    with calibrating(name, opened, base, parse_viewport(viewport)) as session:
        say("Calibrate on this page, then press Finish there or Ctrl-C here:")
        with contextlib.suppress(KeyboardInterrupt):
            _serve(session, port, opens, print_line)
        if session.is_saved:
            say("\n  ".join(["Next:", *describe(session)["commands"]]))
        elif session.frame_log or session.revision:
            say("The latest marks are not in the calibration. Run the same command to go on with them.")


def _serve(
    session: "Session", port: int, opens: bool, show: Callable[[str], None], patience: float = math.inf
) -> None:
    """Serve the page until Finish is pressed, or until nobody has touched it for the first `patience` s."""
    from screenbot.desktop.connection import has_display
    from screenbot.ui.calibrator.routes import Routes
    from screenbot.ui.calibrator.server import guarded_server

    routes, deadline = Routes(session), time.monotonic() + patience
    with guarded_server(routes.answer, port) as addresses:
        show(addresses.page)
        if opens and has_display():
            threading.Thread(target=webbrowser.open, args=(addresses.ticket,), daemon=True).start()
        # On Windows, Ctrl-C cannot interrupt an endless wait.
        while not routes.finished.wait(0.5) and (routes.is_used or time.monotonic() < deadline):
            pass


def has_person() -> bool:
    """Return whether someone seems to be at this terminal, with a screen to play on."""
    from screenbot.desktop.connection import has_display

    return has_terminal() and has_display()


def offer_page(result: "CalibrateResult", launch: LaunchOptions, port: int = 0) -> None:
    """Open the page at the first doubt, if a person seems to be there."""
    from screenbot.calibrate.session import calibrating
    from screenbot.stages.launch import make_launch

    if not (result.doubts and has_person()):
        return
    own: LaunchOptions = {"browser": launch.get("browser"), "online": launch.get("online")}
    with calibrating(result.name, make_launch(own, "window", muted=True)) as session:
        say(f"Check it on this page, and press Finish. Left alone, it closes in {_PATIENCE_SECONDS} s:")
        _serve(session, port, True, say, _PATIENCE_SECONDS)
        if not session.is_saved:
            say(f"Your changes were not saved. `screenbot calibrate {result.name}` goes on with them.")


def show_findings(result: "CalibrateResult", show: Callable[[str], None]) -> None:
    show(f"Wrote {result.folder}. See {result.picture}")
    for part, phrase in result.found.items():
        show(f"  {part:<9} {phrase}")
    if result.demonstration:
        show(f"Your play is recorded in {result.demonstration}.")
    for part, doubt in result.doubts.items():
        show(f"Unsure of the {part}: {doubt}")
    if result.doubts:
        show(f"To correct it: screenbot calibrate {result.name}")
    else:
        show("All of that passed its checks on fresh games.")


def parse_buttons(text: str | None) -> list[str]:
    names = re.findall(r"[^,\s]+", text or "")
    if text is not None and not names:
        raise BadInputError("--buttons takes a list of keys, as in left,right,space,mouse.")
    return list(dict.fromkeys(names))


def parse_viewport(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    sides = re.fullmatch(r"(\d{1,4})[xX](\d{1,4})", text.strip())
    if not sides or any(int(side) not in _VIEWPORT_SIDES for side in sides.groups()):
        least, most = _VIEWPORT_SIDES[0], _VIEWPORT_SIDES[-1]
        raise BadInputError(f"--viewport takes a width and a height from {least} to {most}, as in 1280x900.")
    return int(sides[1]), int(sides[2])
