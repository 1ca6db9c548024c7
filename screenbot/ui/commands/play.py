"""The `screenbot play` command."""

import math
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from screenbot.spec.errors import BadInputError, ScreenbotError
from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.output import number, print_json, print_line, say

if TYPE_CHECKING:
    from screenbot.api.play import PlayResult

_MOST_ERRORS = 3


@options.launch_flags()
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
    seconds: options.Seconds = None,
    seed: options.Seed = 0,
    record: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the frames, keys and times, for `screenbot replay`.")
    ] = None,
    fail_under: Annotated[
        float | None, Option(metavar="N", help="End with status 1 if the median score is worse than this.")
    ] = None,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Play a game."""
    from screenbot.api import play as command

    if fail_under is not None and not math.isfinite(fail_under):
        raise BadInputError(f"--fail-under must be a number, not {fail_under}.")
    scores: list[float | None] = []

    def report(result: "PlayResult") -> None:
        scores.append(result.score)
        if as_json:
            print_json(result)
        else:
            ending = f"{result.end} after {result.game_seconds:.1f} s"
            judged = f", fitness {number(result.fitness)}" if fitness else ""
            print_line(f"Episode {result.episode}: score {number(result.score)}{judged} ({ending})")
        for error in result.errors[:_MOST_ERRORS]:
            say(f"  The page's script failed with {error} (--seed {result.seed})")

    try:
        command.play(
            game,
            genome=genome,
            keys=keys,
            solver=solver,
            episodes=episodes,
            fitness=fitness,
            seconds=seconds,
            seed=seed,
            record=record,
            on_episode=report,
            **launch,
        )
    except KeyboardInterrupt:
        say("Stopped.")
    if len(scores) > 1 and (read := [score for score in scores if score is not None]):
        missing = f" ({len(scores) - len(read)} more could not be read)" * (len(read) < len(scores))
        (say if as_json else print_line)(f"Median of {len(read)}: {number(median(read))}{missing}")
    if fail_under is not None:
        _check_median(game, scores + [None] * (episodes - len(scores)), fail_under)


def _check_median(game: str, scores: list[float | None], bar: float) -> None:
    """Fail if the median is worse than the bar. A game with no score counts as the worst."""
    from screenbot.store.games import load_game

    sign = -1 if load_game(game).calibration.training.fitness.get("score", 0) < 0 else 1
    middle = median(-math.inf if score is None else sign * score for score in scores)
    if middle == -math.inf:
        raise ScreenbotError(
            f"Too few games have a score to show that the median is {number(bar)} or better."
        )
    if middle < sign * bar:
        raise ScreenbotError(
            f"The median score is {number(sign * middle)}, which is worse than {number(bar)}."
        )
