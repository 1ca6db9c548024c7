"""The `screenbot replay` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from screenbot.spec.errors import ScreenbotError
from screenbot.ui import options
from screenbot.ui.output import number, print_json, print_line, say

if TYPE_CHECKING:
    from screenbot.env.replay_comparison import ReplayResult

_MOST_LISTED = 10


def replay(
    folder: Annotated[Path, Argument(metavar="DIR", help="A recording.")],
    genome: options.Genome = None,
    game: Annotated[
        str | None, Option("--game", metavar="GAME", help="The calibration to read it with.")
    ] = None,
    episode: Annotated[int | None, Option(metavar="N", help="Only this episode.")] = None,
    check: Annotated[bool, Option("--check", help="End with status 1 on any difference.")] = False,
    film: Annotated[
        Path | None,
        Option("--film", "--gif", metavar="FILE", help="Draw the last episode into a .gif or an .mp4."),
    ] = None,
    seconds: Annotated[float, Option(metavar="S", help="The film's length.")] = 10,
    start: Annotated[
        float | None, Option(metavar="S", help="Where the film starts. By default it shows the ending.")
    ] = None,
    overlays: Annotated[
        bool, Option("--overlays/--no-overlays", help="Draw what the bot sees into the film.")
    ] = True,
    as_json: options.Json = False,
) -> None:
    """Run the sensors and a controller over a recording, and show where its decisions differ."""
    from screenbot.api import replay as command
    from screenbot.env.replay_comparison import Clip

    clip, differing = Clip(film, seconds, start, overlays) if film else None, []
    for result in command.replays(folder, game=game, genome=genome, episode=episode, clip=clip):
        (print_json if as_json else _describe)(result)
        differing += [] if result.matches else [str(result.episode)]
    if film:
        say(f"Wrote {film}.")
    if check and differing:
        raise ScreenbotError(f"The replay differs from the recording in episode {', '.join(differing)}.")


def _describe(result: "ReplayResult") -> None:
    differing = sum(each.looks for each in result.differences)
    print_line(
        f"Episode {result.episode}: score {number(result.score)} "
        f"({result.end or 'cut short'} after {result.game_seconds:.1f} s), "
        f"{differing:,} of {result.decisions:,} decisions differ"
    )
    as_recorded = result.recorded_score, result.recorded_end
    if result.recorded_score is not None and as_recorded != (result.score, result.end):
        print_line(f"  It was recorded as {number(result.recorded_score)} ({result.recorded_end or 'lost'}).")
    for each in result.differences[:_MOST_LISTED]:
        recorded, replayed = ("+".join(buttons) or "nothing" for buttons in (each.recorded, each.replayed))
        seen = ", ".join(f"{name} {number(value)}" for name, value in each.values.items())
        looks = f"{each.looks} look{'s' * (each.looks > 1)}"
        print_line(f"  {each.time:.2f} s, {looks}: {recorded} became {replayed}" + (seen and f" ({seen})"))
    if len(result.differences) > _MOST_LISTED:
        print_line(f"  And {len(result.differences) - _MOST_LISTED:,} more stretches. --json lists them all.")
