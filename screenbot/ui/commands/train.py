"""The `screenbot train` command."""

import textwrap
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from typer import Option

from screenbot.spec.errors import ScreenbotError
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.system import command_line
from screenbot.ui import options
from screenbot.ui.output import duration, messages, number, print_json, print_line, say

if TYPE_CHECKING:
    from screenbot.learning.evaluator import Progress as TrainingProgress
    from screenbot.learning.run import TrainResult

_SECONDS_BETWEEN_LINES = 3
# The table of learners takes a second to import, so a test keeps this list equal to it.
_LEARNERS = "cma, ga, imitate, keys, model, neat, paced, physics, q"


@options.launch_flags(seat=None)
def train(
    game: options.Game,
    learner: Annotated[
        str | None, Option(metavar="NAME", help=f"One of {_LEARNERS}. The game has a default.")
    ] = None,
    preset: Annotated[
        str | None, Option(metavar="NAME", help="Named settings from `screenbot games`.")
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Training settings, in TOML.")] = None,
    population: Annotated[int | None, Option(metavar="N", help="Candidates in a generation.")] = None,
    genome: options.Genome = None,
    keys: Annotated[
        list[str] | None, Option(metavar="STRING", help="A key string to start from. May be repeated.")
    ] = None,
    minutes: Annotated[float | None, Option(metavar="M", help="The run's total time.")] = None,
    generations: Annotated[int | None, Option(metavar="N", help="The run's total generations.")] = None,
    fitness: options.Fitness = None,
    recordings: Annotated[
        list[Path] | None, Option("--from", metavar="DIR", help="A recording to learn from. May be repeated.")
    ] = None,
    workers: options.Workers = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask cluster to play on.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with --out, or with the latest run.")] = False,
    seconds: options.Seconds = None,
    seed: Annotated[int | None, Option(metavar="N", help="Fixes a stepped run. By default, random.")] = None,
    as_json: options.Json = False,
    *,
    launch: LaunchOptions,
) -> None:
    """Learn a game, until stopped or until a total is reached."""
    from screenbot.api import train as command

    flags = {**launch, "fitness": fitness, "scheduler": scheduler}
    with _Display(game, flags, as_json) as display:
        command.train(
            game,
            learner=learner,
            preset=preset,
            config=config,
            population=population,
            genome=genome,
            keys=keys or (),
            minutes=minutes,
            generations=generations,
            fitness=fitness,
            recordings=recordings or (),
            workers=workers,
            scheduler=scheduler,
            out=out,
            resume=resume,
            seconds=seconds,
            seed=seed,
            on_start=display.start,
            on_generation=display.generation,
            on_progress=display.progress,
            **launch,
        )


def _champion(result: "TrainResult") -> str:
    """Return the champion's fitness, with the number of its games and its interval."""
    text = number(result.champion_fitness)
    if games := result.champion_games:
        text += f" in {games} game{'s' * (games > 1)}"
    if interval := result.champion_interval:
        text += f", 95% interval {number(interval[0])} to {number(interval[1])}"
    return text


class _Display:
    """Shows each episode's progress, a line for each finished generation, and the commands to run next."""

    def __init__(self, game: str, flags: Mapping[str, object], as_json: bool) -> None:
        self._game, self._flags, self._as_json = game, flags, as_json
        self._run: Path | None = None
        self._last: TrainResult | None = None
        self._next_line = 0.0
        columns = (
            TextColumn("{task.description}"),
            BarColumn(12),
            MofNCompleteColumn(),
            TextColumn("{task.fields[note]}"),
        )
        self._bar = Progress(
            *columns,
            console=messages,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not messages.is_terminal,
        )
        self._task = self._bar.add_task("Starting", total=None, note="")

    def __enter__(self) -> "_Display":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        from screenbot.learning.verdict import remedy_command
        from screenbot.store.games import load_game
        from screenbot.store.runs import Run

        self._show_bar(False)
        stopped = isinstance(error, KeyboardInterrupt)
        if not self._run or (error and not stopped and not isinstance(error, ScreenbotError)):
            return stopped
        run, remedy = Run(self._run), self._last.remedy if self._last else None
        if self._last and (stopped or not error):
            say(
                textwrap.fill(self._last.explanation, messages.width)
                if messages.is_terminal
                else self._last.explanation
            )
        if (stopped or not error) and run.champion_path():
            self._offer("Play it:  ", ["play", self._game, "--genome", str(self._run)], "source", "browser")
        resume = remedy_command("train", self._game, None, run)
        if (
            remedy
            and not error
            and (advice := remedy_command(remedy, self._game, load_game(self._game), run)) != resume
        ):
            self._offer("Try next: ", advice, "browser")
        checkpoint = run.checkpoint()
        if not checkpoint or checkpoint.learner is not None:  # A fitted run has nothing to resume.
            # These flags are repeated, as a run folder does not store them or is not trusted to supply them.
            self._offer("Resume it:", resume, "fitness", "scheduler", "browser")
        return stopped

    def _offer(self, label: str, command: list[str], *flags: str) -> None:
        given = [word for name in flags if (value := self._flags[name]) for word in (f"--{name}", str(value))]
        given += ["--online"] if self._flags["online"] else []
        say(f"{label} {command_line(['screenbot', *command, *given])}")

    def start(self, run: Path) -> None:
        self._run = run
        self._show_bar(True)

    def progress(self, progress: "TrainingProgress") -> None:
        title, latest = f"Generation {progress.generation}", progress.latest
        done, total = progress.episodes_done, progress.episodes
        left = "" if progress.seconds_left is None else f"; {duration(progress.seconds_left)} left"
        score = f"score {number(latest.episode.score)}"
        self._bar.update(self._task, description=title, completed=done, total=total, note=score + left)
        if not messages.is_terminal and time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            ending = f"{latest.episode.end} after {latest.episode.game_seconds:.1f} s"
            say(f"  {title.lower()}, episode {done} of {total}: {latest.player}, {score} ({ending}){left}")

    def generation(self, result: "TrainResult") -> None:
        self._show_bar(False)
        self._last = result
        if self._as_json:
            print_json(result)
        else:
            print_line(
                f"Generation {result.generation}: best {number(result.best)}, "
                f"median {number(result.median)}, champion {_champion(result)} "
                f"({result.game_seconds:,.0f} game seconds in {result.wall_seconds:,.0f})"
            )
        self._bar.reset(self._task, description=f"Generation {result.generation + 1}")
        self._show_bar(True)

    def _show_bar(self, shown: bool) -> None:
        if messages.is_terminal:
            try:
                self._bar.start() if shown else self._bar.stop()
            except OSError:  # The terminal has closed.
                self._bar.disable = True
