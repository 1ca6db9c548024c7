"""The arguments that several commands share, and the decorator that adds the launch flags."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Argument, Option

Game = Annotated[
    str, Argument(metavar="GAME", help="A name from `screenbot games`, a calibration's folder, or an export.")
]
Genome = Annotated[
    str | None,
    Option("--genome", metavar="G", help="A file, a name, a run folder, RUN@GENERATION, latest or random."),
]
Seconds = Annotated[float | None, Option("--seconds", metavar="S", help="The most game time for an episode.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="Fixes the games of the stepped stage.")]
Episodes = Annotated[int, Option("--episodes", metavar="N", help="How many games to play.")]
Fitness = Annotated[
    str | None,
    Option("--fitness", metavar="F", help="Weights, as in score=1,seconds=-0.5, or a function: my.py:score."),
]
Workers = Annotated[
    int | None, Option("--workers", metavar="N", help="Games at once. By default, one a core.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]


_LAUNCH_FLAGS: dict[str, Any] = {
    "stage": Annotated[
        Literal["screen", "window", "virtual", "stepped"] | None,
        Option(
            "--stage", help="Already open, in a new window, on a private display, or faster than real time."
        ),
    ],
    "source": Annotated[
        str | None, Option("--source", metavar="URL|FILE", help="Where the game comes from.")
    ],
    "browser": Annotated[str | None, Option("--browser", metavar="PATH", help="Chrome, Chromium or Edge.")],
    "reload_minutes": Annotated[
        float | None, Option("--reload-minutes", metavar="M", help="How often to reload a live page.")
    ],
    "seat": Annotated[str | None, Option("--seat", metavar="NAME", help="A seat from `screenbot games`.")],
    "online": Annotated[
        bool | None,
        Option("--online", help="Let the page send to the network, as a game with a server must."),
    ],
}


def examples(*commands: str) -> str:
    """Return the end of a command's help. The backspace keeps its lines from being joined."""
    return "\n  screenbot ".join([f"\b\nExample{'s' * (len(commands) > 1)}:", *commands])


def launch_flags(**changes: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each field of `LaunchOptions`, and pass them to it as `launch`.

    `changes` replace the declarations of some flags. None leaves a flag out.
    """
    flags = {name: each for name, each in (_LAUNCH_FLAGS | changes).items() if each is not None}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def with_launch(**given: Any) -> None:
            launch = {name: given.pop(name, None) for name in flags}
            command(**given, launch=launch)

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = [each for each in inspect.signature(command).parameters.values() if each.name != "launch"]
        added = [
            inspect.Parameter(name, keyword, default=None, annotation=each) for name, each in flags.items()
        ]
        with_launch.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
        vars(with_launch)["__signature__"] = inspect.Signature([*own, *added])
        return with_launch

    return decorate
