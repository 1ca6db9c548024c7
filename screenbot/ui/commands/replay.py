"""The `screenbot replay` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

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
    gif: Annotated[Path | None, Option(metavar="FILE", help="Draw the last episode into a GIF.")] = None,
    seconds: Annotated[float, Option(metavar="S", help="The GIF's length.")] = 10,
    start: Annotated[
        float | None, Option(metavar="S", help="Where the GIF starts. By default it shows the ending.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Run the sensors and a controller over a recording, and show where its decisions differ."""
    from screenbot.api import replay as command
    from screenbot.env.replay_comparison import GifRange

    clip = GifRange(gif, seconds, start) if gif else None
    for result in command.replay(folder, game=game, genome=genome, episode=episode, clip=clip):
        (print_json if as_json else _describe)(result)
    if gif:
        say(f"Wrote {gif}.")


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
