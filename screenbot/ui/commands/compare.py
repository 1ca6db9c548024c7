"""The `screenbot compare` command."""

from typing import TYPE_CHECKING, Annotated

from rich.progress import Progress
from typer import Argument

from screenbot.spec.launch import LaunchOptions
from screenbot.ui import options
from screenbot.ui.output import messages, number, print_json, print_line, print_table, say

if TYPE_CHECKING:
    from screenbot.api.compare import Standing


@options.launch_flags(seat=None)
def compare(
    game: options.Game,
    genomes: Annotated[
        list[str],
        Argument(metavar="G...", help="Files, names, run folders, RUN@GENERATION, latest or random."),
    ],
    episodes: options.Episodes = 10,
    fitness: options.Fitness = None,
    workers: options.Workers = None,
    seconds: options.Seconds = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Rank genomes on the same games."""
    from screenbot.api import compare as command

    try:
        with Progress(console=messages, transient=True, disable=not messages.is_terminal) as bar:
            task = bar.add_task("Playing", total=None)
            standings = command.compare(
                game,
                genomes,
                launch,
                episodes=episodes,
                fitness=fitness,
                workers=workers,
                seconds=seconds,
                seed=seed,
                on_progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
    except KeyboardInterrupt:
        say("Stopped.")
        return
    if as_json:
        for standing in standings:
            print_json(standing)
    else:
        _print_tables(standings)


def _print_tables(standings: list["Standing"]) -> None:
    from screenbot.spec.calibration import BUILT_IN_MEASURES

    print_table(
        ["Rank", "Genome", "Mean fitness", "Median score", "Won"],
        (
            [s.rank, s.genome, number(s.fitness), number(s.score), f"{s.won} of {s.episodes}"]
            for s in standings
        ),
    )
    for each in standings:
        if missing := each.scores.count(None):
            print_line(
                f"{each.genome}: {missing} of {each.episodes} scores could not be read, and are left out."
            )
    if names := [name for name in standings[0].measures if name not in BUILT_IN_MEASURES]:
        print()
        print_table(
            ["Mean of", *names],
            ([s.genome, *(number(s.measures[name]) for name in names)] for s in standings),
        )
