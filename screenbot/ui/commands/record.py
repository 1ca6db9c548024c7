"""The `screenbot record` and `screenbot double` commands, in which a person plays."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Option

from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.output import number, print_json, print_line

_Stage = Annotated[
    str | None, Option("--stage", metavar="window|screen", help="In a new window, or already open.")
]
_Seat = Annotated[
    str | None, Option("--seat", metavar="NAME", help="The double's seat, from `screenbot games`.")
]
_Episodes = Annotated[int | None, Option("--episodes", metavar="N", help="Stop after this many games.")]
_Minutes = Annotated[float | None, Option("--minutes", metavar="M", help="Stop after this long.")]


@options.launch_flags(stage=_Stage, seat=None)
def record(
    game: options.Game,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, recordings/GAME/DATE.")] = None,
    episodes: _Episodes = None,
    minutes: _Minutes = None,
    seconds: options.Seconds = None,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Record yourself playing, for a bot to imitate. Only the game's own keys are kept."""
    from screenbot.api import record as command
    from screenbot.ui.recording_indicator import showing_indicator

    with showing_indicator("Recording") as indicator:
        games = command.record(
            game,
            launch,
            out=out,
            episodes=episodes,
            minutes=minutes,
            seconds=seconds,
            callbacks=[indicator],
        )
        with contextlib.closing(games):
            for count, played in enumerate(games, start=1):
                if as_json:
                    print_json({"episode": count, **played.model_dump(exclude={"seed", "symptoms", "costs"})})
                else:
                    ending = f"{played.end} after {played.game_seconds:.1f} s"
                    print_line(f"Episode {count}: score {number(played.score)} ({ending})")


@options.launch_flags(stage=_Stage, seat=_Seat)
def double(
    game: options.Game,
    genome: options.Genome = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="For the double. By default, genomes/GAME/double-DATE.json.")
    ] = None,
    record: Annotated[Path | None, Option(metavar="DIR", help="Also keep a recording of your play.")] = None,
    episodes: _Episodes = None,
    minutes: _Minutes = None,
    seconds: options.Seconds = None,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Play against a clone of yourself, which learns from you every two points."""
    from screenbot.api import double as command
    from screenbot.ui.recording_indicator import showing_indicator

    with showing_indicator("Recording" if record else "Learning from you") as indicator:
        matches = command.double(
            game,
            launch,
            genome=genome,
            out=out,
            record=record,
            episodes=episodes,
            minutes=minutes,
            seconds=seconds,
            callbacks=[indicator],
        )
        with contextlib.closing(matches):
            for match in matches:
                if as_json:
                    print_json(match)
                else:
                    scores = f"you {number(match.score)}, your double {number(match.double_score)}"
                    print_line(f"Episode {match.episode}: {scores}")
