"""The `play` command plays episodes with a genome or a key string."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Limits
from screenbot.env.recorder import make_recorder
from screenbot.env.runner import EpisodeRunner
from screenbot.learning.adapting import advice_to_adapt
from screenbot.learning.fitness import GivenFitness, chosen_fitness
from screenbot.spec.base import derive_seed
from screenbot.spec.errors import BadInputError, NotFoundError, require_positive
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.planner import Solver
from screenbot.spec.protocols import Stage, problems_of
from screenbot.spec.results import End
from screenbot.stages.launch import make_launch, visible_stage
from screenbot.stages.network.folder import one_visit
from screenbot.store.games import load_game
from screenbot.store.genomes import key_genome, load_genome, with_solver
from screenbot.store.plays import Play, note_play

log = logging.getLogger(__name__)

STUCK_SECONDS = 20
# Episode n + 1 of one seed is episode 1 of the seed that is n times this much larger.
_EPISODE_STRIDE = 10**10


@dataclass(frozen=True)
class PlayResult:
    """The result of one episode."""

    episode: int
    """The number of the episode, from 1."""
    score: float | None
    """The number that the game showed, or None if it could not be read with confidence."""
    fitness: float | None
    """None if it depends on a score that could not be read."""
    end: End
    """`over` or `won` as the game said, `limit` when time ran out, `stuck` on a screen that it did not
    leave, or `lost` when the game vanished."""
    game_seconds: float
    wall_seconds: float
    measures: dict[str, float]
    """`score`, `seconds`, `won` (1 or 0) and the calibration's own measures."""
    seed: int
    """With this as its `seed`, the first episode on the stepped stage is this game again."""
    errors: tuple[str, ...]
    """The errors that no script of the page caught. They are known only in a browser that screenbot opens."""


class _ErrorWatch:
    """Tells a page's errors in play from those that it had while loading, which it has outlived."""

    def __init__(self) -> None:
        self._at_start: tuple[str, ...] = ()
        self.fatal_error: str | None = None
        """The last error that came in play."""

    def begin(self, stage: Stage) -> None:
        self._at_start = problems_of(stage).errors

    def errors(self, stage: Stage) -> tuple[str, ...]:
        errors = problems_of(stage).errors
        self.fatal_error = errors[-1] if errors and errors != self._at_start else None
        return tuple(dict.fromkeys(errors))


@one_visit()
def play(
    game: str | Path,
    *,
    genome: str | Path | None = None,
    keys: str | None = None,
    solver: Solver | None = None,
    episodes: int = 1,
    fitness: GivenFitness | None = None,
    seconds: float | None = None,
    seed: int = 0,
    record: str | Path | None = None,
    on_episode: Callable[[PlayResult], None] | None = None,
    callbacks: Sequence[Callback] = (),
    **launch: Unpack[LaunchOptions],
) -> list[PlayResult]:
    """Play a game with a genome or a key string.

        for result in screenbot.play("GAME", episodes=3, seconds=60):
            print(result.score)

    Args:
        game: The name of a game, the folder of its calibration, or an export.
        genome: A file, a name, a run folder, `RUN@GENERATION`, `"latest"`, or `"random"` for random
            input. By default the game's own, or else the champion of its latest run.
        keys: A key string to play in place of a genome.
        solver: `"dp"` or `"milp"`, for a genome that plans.
        episodes: How many games to play.
        fitness: A weight for each measure, a function of an `EpisodeRecord`, or the text of `--fitness`.
        seconds: The most game time for an episode.
        seed: Fixes the games of the stepped stage.
        record: An empty folder in which to keep the frames and the actions.
        on_episode: Called with each result as it comes, including that of a lost game.
        callbacks: For internal use. They are called at each step.
        **launch: Where and how the game is opened.
            `stage`: `"screen"`, `"window"`, `"virtual"` or `"stepped"`. The default is a window if there
                is a display.
            `source`: The address or file of the game, in place of the calibration's.
            `browser`: The path of Chrome, Chromium or Edge.
            `reload_minutes`: How often to reload a live page.
            `seat`: One of the game's other seats.
            `online`: Let the page send to the network.

    Returns:
        One result for each episode.

    Raises:
        BadInputError: An argument or a file is wrong.
        NotFoundError: The browser, the display or the game is missing or was lost, or the game is stuck
            or was stopped by an error of its own.
        ScreenbotError: The recording cannot be written.
    """
    require_positive(episodes=episodes, seconds=seconds)
    loaded = load_game(game)
    opened = make_launch(launch, loaded.default_stage(visible_stage()))
    if genome and keys is not None:
        raise BadInputError("Give --genome or --keys, not both.")
    name, chosen = load_genome(genome, loaded) if keys is None else (keys, key_genome(keys, loaded))
    chosen = with_solver(chosen, solver) if solver else chosen
    fitness_of = chosen_fitness(loaded, fitness)
    log.info("Playing %s with %s, on the %s stage.", loaded.name, name, opened.stage)
    results, limits = [], Limits(seconds, stuck_seconds=STUCK_SECONDS)
    may_advise = keys is None and genome in (None, loaded.calibration.genome)
    with contextlib.ExitStack() as stack:
        if record:
            recorder = make_recorder(Path(record), game, loaded, opened, chosen, seconds)
            callbacks = [*callbacks, stack.enter_context(recorder)]
        runner, watch = stack.enter_context(EpisodeRunner(loaded, opened, callbacks)), _ErrorWatch()
        runner.on_game_start = lambda: watch.begin(runner.stage)
        for number in range(1, episodes + 1):
            own_seed = seed + (number - 1) * _EPISODE_STRIDE
            later, first_seed = divmod(own_seed, _EPISODE_STRIDE)
            played = runner.play(chosen, derive_seed(first_seed, "play", later + 1), limits)
            if isinstance(name, Path):
                note_play(name, Play.of(loaded, opened, seconds, played))
            times = played.game_seconds, played.wall_seconds
            errors = () if runner.loss else watch.errors(runner.stage)
            results.append(
                PlayResult(
                    number,
                    played.score,
                    fitness_of(played),
                    played.end,
                    *times,
                    played.measures,
                    own_seed,
                    errors,
                )
            )
            if on_episode:
                on_episode(results[-1])
            if may_advise and (advice := advice_to_adapt(game, loaded.calibration, opened, played)):
                log.warning("%s", advice)
                may_advise = False
            if runner.loss:
                raise runner.loss
            if watch.fatal_error and runner.has_stood_still:
                stopped = f"The game has stopped, as its script failed with {watch.fatal_error.rstrip('.')}."
                raise NotFoundError(runner.why_stuck or stopped)
            # A player may sit out a limit, as one does who finds no move. With none, it would wait for ever.
            if runner.why_stuck and seconds is None:
                raise NotFoundError(runner.why_stuck)
            if runner.why_stuck:
                log.warning("%s", runner.why_stuck)
    return results
