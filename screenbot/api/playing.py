"""`screenbot.play`."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from screenbot.api.launch import make_launch, require_positive, visible_stage
from screenbot.api.recording import make_recorder
from screenbot.api.settings import chosen_fitness
from screenbot.episode.loop import Limits
from screenbot.episode.player import Player
from screenbot.episode.watch import Watcher
from screenbot.learn.fitness import GivenFitness
from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import StageName
from screenbot.spec.planner import Solver
from screenbot.spec.results import End
from screenbot.spec.seeds import derive_seed
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome
from screenbot.store.key_genomes import key_genome
from screenbot.store.planner_genomes import with_solver
from screenbot.store.plays import Play, note_play

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlayResult:
    """One episode."""

    episode: int
    """From 1."""
    score: float
    """The number that the game showed."""
    fitness: float
    end: End
    game_seconds: float
    wall_seconds: float
    measures: dict[str, float]


def play(
    game: str | Path,
    *,
    genome: str | Path | None = None,
    keys: str | None = None,
    solver: Solver | None = None,
    episodes: int = 1,
    fitness: GivenFitness | None = None,
    stage: StageName | None = None,
    source: str | Path | None = None,
    browser: str | Path | None = None,
    reload_minutes: float | None = None,
    seconds: float | None = None,
    seed: int = 0,
    seat: str | None = None,
    record: str | Path | None = None,
    on_episode: Callable[[PlayResult], None] | None = None,
    watchers: Sequence[Watcher] = (),
) -> list[PlayResult]:
    """Play a game, as `screenbot play` does.

        for result in screenbot.play("GAME", episodes=3, seconds=60):
            print(result.score)

    If the game is lost, `on_episode` hears of that episode, and then `NotFoundError` is raised.
    """
    require_positive(episodes=episodes, seconds=seconds)
    loaded = load_game(game)
    launch = make_launch(stage or visible_stage(), source, browser, reload_minutes, seat=seat)
    if genome and keys is not None:
        raise BadInputError("Give --genome or --keys, not both.")
    name, chosen = load_genome(genome, loaded) if keys is None else (keys, key_genome(keys, loaded))
    chosen = with_solver(chosen, solver) if solver else chosen
    judge = chosen_fitness(loaded, fitness)
    log.info("Playing %s with %s, on the %s stage.", loaded.name, name, launch.stage)
    results = []
    with contextlib.ExitStack() as stack:
        if record:
            recorder = make_recorder(Path(record), game, loaded, launch, chosen, seconds)
            watchers = [*watchers, stack.enter_context(recorder)]
        player = stack.enter_context(Player(loaded, launch, watchers))
        for number in range(1, episodes + 1):
            played = player.play(chosen, derive_seed(seed, "play", number), Limits(seconds))
            if isinstance(name, Path):
                note_play(name, Play(stage=launch.stage, limit=seconds, episode=played))
            times = played.game_seconds, played.wall_seconds
            results.append(
                PlayResult(number, played.score, judge(played), played.end, *times, played.measures)
            )
            if on_episode:
                on_episode(results[-1])
            if player.loss:
                raise player.loss
    return results
