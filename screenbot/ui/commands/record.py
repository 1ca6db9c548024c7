"""`screenbot record` and `screenbot double`, in which a person plays."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Option

from screenbot.ui import options
from screenbot.ui.output import number, print_json, print_line

_Stage = Annotated[
    str | None, Option("--stage", metavar="window|screen", help="In a new window, or already open.")
]
_Episodes = Annotated[int | None, Option("--episodes", metavar="N", help="Stop after this many games.")]
_Minutes = Annotated[float | None, Option("--minutes", metavar="M", help="Stop after this long.")]


def record(
    game: options.Game,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, recordings/GAME/DATE.")] = None,
    episodes: _Episodes = None,
    minutes: _Minutes = None,
    stage: _Stage = None,
    source: options.Source = None,
    browser: options.Browser = None,
    reload_minutes: options.ReloadMinutes = None,
    seconds: options.Seconds = None,
    as_json: options.Json = False,
) -> None:
    """Record yourself playing, for a bot to imitate. Only the game's own keys are kept."""
    from screenbot.api import recording
    from screenbot.ui.sitting import lit

    with lit("Recording") as lamp:
        games = recording.record(
            game,
            out=out,
            episodes=episodes,
            minutes=minutes,
            stage=stage,
            source=source,
            browser=browser,
            reload_minutes=reload_minutes,
            seconds=seconds,
            watchers=[lamp],
        )
        with contextlib.closing(games):
            for count, played in enumerate(games, start=1):
                if as_json:
                    print_json({"episode": count, **played.model_dump(exclude={"seed", "symptoms"})})
                else:
                    ending = f"{played.end} after {played.game_seconds:.1f} s"
                    print_line(f"Episode {count}: score {number(played.score)} ({ending})")


def double(
    game: options.Game,
    genome: options.Genome = None,
    seat: Annotated[str | None, Option(metavar="NAME", help="The double's seat.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="For the double. By default, genomes/GAME/double-DATE.json.")
    ] = None,
    record: Annotated[Path | None, Option(metavar="DIR", help="Also keep a recording of your play.")] = None,
    episodes: _Episodes = None,
    minutes: _Minutes = None,
    stage: _Stage = None,
    source: options.Source = None,
    browser: options.Browser = None,
    reload_minutes: options.ReloadMinutes = None,
    seconds: options.Seconds = None,
    as_json: options.Json = False,
) -> None:
    """Play against a clone of yourself, which learns from you every two points."""
    from screenbot.api import doubling
    from screenbot.ui.sitting import lit

    with lit("Recording" if record else "Learning from you") as lamp:
        matches = doubling.double(
            game,
            genome=genome,
            seat=seat,
            out=out,
            record=record,
            episodes=episodes,
            minutes=minutes,
            stage=stage,
            source=source,
            browser=browser,
            reload_minutes=reload_minutes,
            seconds=seconds,
            watchers=[lamp],
        )
        with contextlib.closing(matches):
            for match in matches:
                if as_json:
                    print_json(match)
                else:
                    scores = f"you {number(match.score)}, your double {number(match.double_score)}"
                    print_line(f"Episode {match.episode}: {scores}")
