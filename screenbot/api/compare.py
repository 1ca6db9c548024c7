"""The `compare` command ranks genomes on the same games."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from screenbot.env.episode import Limits
from screenbot.env.stage_choice import unattended_launch
from screenbot.learning.fitness import GivenFitness, chosen_fitness, known
from screenbot.spec.base import derive_seed
from screenbot.spec.errors import BadInputError, require_positive
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.results import EpisodeRecord
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome
from screenbot.store.plays import Play, note_play
from screenbot.workers.factory import open_workers
from screenbot.workers.jobs import Job

log = logging.getLogger(__name__)

_MOST_EPISODES = 10_000


@dataclass(frozen=True)
class Standing:
    """One genome's results."""

    rank: int
    """The rank by fitness, from 1. Equal fitnesses share a rank, and a missing one comes last."""
    genome: str
    """The genome as the caller named it."""
    path: Path
    fitness: float | None
    """The mean fitness, over the games in which it is known."""
    score: float | None
    """The median of the scores that could be read."""
    won: int
    episodes: int
    scores: list[float | None]
    """The score of each game, in the same order for every genome. None if it could not be read."""
    measures: dict[str, float]
    """The mean of each measure."""


def compare(
    game: str | Path,
    genomes: Sequence[str | Path],
    options: LaunchOptions,
    *,
    episodes: int = 10,
    fitness: GivenFitness | None = None,
    workers: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Standing]:
    """Return the genomes' standings, best first. The games are those of `play` with the same seed.

    `on_progress` is called with the number of episodes played and the total.
    """
    require_positive(episodes=episodes, workers=workers, seconds=seconds)
    if episodes > _MOST_EPISODES:
        raise BadInputError(f"--episodes takes {_MOST_EPISODES:,} at most.")
    loaded = load_game(game)
    entries = [load_genome(each, loaded) for each in genomes]
    fitness_of = chosen_fitness(loaded, fitness)
    launch = unattended_launch(loaded, options)
    # A good player of an endless game would never finish.
    training = loaded.calibration.training
    limit = seconds or training.longest_seconds or training.seconds
    same = "live, and so different," if launch.realtime else "the same"
    log.info("Each plays %s %d games of %s, for at most %g s a game.", same, episodes, loaded.name, limit)
    # The genomes take turns, so that on a live stage a period of high load does not affect only one.
    jobs = [
        Job(genome, derive_seed(seed, "play", number), Limits(limit))
        for number in range(1, episodes + 1)
        for _, genome in entries
    ]
    played: dict[int, tuple[float | None, EpisodeRecord]] = {}
    with (
        contextlib.closing(open_workers(loaded, launch, workers)) as pool,
        contextlib.closing(pool.run(jobs)) as results,
    ):
        for index, (record, *_) in results:
            played[index] = fitness_of(record), record
            note_play(entries[index % len(entries)][0], Play.of(loaded, launch, limit, record))
            if on_progress:
                on_progress(len(played), len(jobs))
    ordered = [played[index] for index in range(len(jobs))]
    games = [ordered[index :: len(entries)] for index in range(len(entries))]
    means = [_mean(value for value, _ in each) for each in games]
    ranks = [1 + sum(mean is None or other > mean for other in known(means)) for mean in means]
    standings = [
        _standing(rank, str(name), path, mean, [record for _, record in each])
        for rank, name, (path, _), mean, each in zip(ranks, genomes, entries, means, games, strict=True)
    ]
    return sorted(standings, key=lambda standing: standing.rank)


def _mean(values: Iterable[float | None]) -> float | None:
    return fmean(present) if (present := known(values)) else None


def _standing(
    rank: int, name: str, path: Path, fitness: float | None, records: list[EpisodeRecord]
) -> Standing:
    scores = [record.score for record in records]
    middle = median(known(scores)) if known(scores) else None
    won = sum(record.end == "won" for record in records)
    names = dict.fromkeys(measure for record in records for measure in record.measures)
    measures = {each: fmean(known(record.measures.get(each) for record in records)) for each in names}
    return Standing(rank, name, path, fitness, middle, won, len(records), scores, measures)
