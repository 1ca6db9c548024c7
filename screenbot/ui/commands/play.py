"""`screenbot play`."""

from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from screenbot.ui import options
from screenbot.ui.output import number, print_json, print_line, say

if TYPE_CHECKING:
    from screenbot.api.playing import PlayResult


def play(
    game: options.Game,
    genome: options.Genome = None,
    keys: Annotated[
        str | None, Option(metavar="STRING", help="A key string to play, such as Q140qW160w.")
    ] = None,
    solver: Annotated[
        Literal["dp", "milp"] | None, Option(help="How a planner finds its plans. By default, the genome's.")
    ] = None,
    episodes: options.Episodes = 1,
    fitness: options.Fitness = None,
    stage: options.Stage = None,
    source: options.Source = None,
    browser: options.Browser = None,
    reload_minutes: options.ReloadMinutes = None,
    seconds: options.Seconds = None,
    seed: options.Seed = 0,
    seat: options.Seat = None,
    record: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the frames, keys and times, for `screenbot replay`.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Play a game."""
    from screenbot.api import playing

    scores = []

    def report(result: "PlayResult") -> None:
        scores.append(result.score)
        if as_json:
            print_json(result)
        else:
            ending = f"{result.end} after {result.game_seconds:.1f} s"
            judged = f", fitness {number(result.fitness)}" if fitness else ""
            print_line(f"Episode {result.episode}: score {number(result.score)}{judged} ({ending})")

    try:
        playing.play(
            game,
            genome=genome,
            keys=keys,
            solver=solver,
            episodes=episodes,
            fitness=fitness,
            stage=stage,
            source=source,
            browser=browser,
            reload_minutes=reload_minutes,
            seconds=seconds,
            seed=seed,
            seat=seat,
            record=record,
            on_episode=report,
        )
    except KeyboardInterrupt:
        say("Stopped.")
    if len(scores) > 1:
        (say if as_json else print_line)(f"Median of {len(scores)}: {number(median(scores))}")
