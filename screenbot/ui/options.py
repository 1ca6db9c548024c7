"""The arguments that several commands share."""

from typing import Annotated, Literal

from typer import Argument, Option

Game = Annotated[
    str, Argument(metavar="GAME", help="A name from `screenbot games`, or a calibration's folder.")
]
Genome = Annotated[
    str | None,
    Option("--genome", metavar="G", help="A file, a name, a run folder, RUN@GENERATION or latest."),
]
Stage = Annotated[
    Literal["screen", "window", "virtual", "stepped"] | None,
    Option("--stage", help="Already open, in a new window, on a private display, or faster than real time."),
]
Source = Annotated[str | None, Option("--source", metavar="URL|FILE", help="Where the game comes from.")]
Browser = Annotated[str | None, Option("--browser", metavar="PATH", help="Chrome, Chromium or Edge.")]
ReloadMinutes = Annotated[
    float | None, Option("--reload-minutes", metavar="M", help="How often to reload a live page.")
]
Seconds = Annotated[float | None, Option("--seconds", metavar="S", help="The most game time for an episode.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="Fixes the games of the stepped stage.")]
Seat = Annotated[str | None, Option("--seat", metavar="NAME", help="One of the game's other seats.")]
Episodes = Annotated[int, Option("--episodes", metavar="N", help="How many games to play.")]
Fitness = Annotated[
    str | None,
    Option("--fitness", metavar="F", help="Weights, as in score=1,seconds=-0.5, or a function: my.py:score."),
]
Workers = Annotated[
    int | None, Option("--workers", metavar="N", help="Games at once. By default, one a core.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
