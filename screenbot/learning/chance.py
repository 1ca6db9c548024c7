"""Plays random input beside a run, and keeps those games in its folder, to show what chance scores."""

import contextlib
import math

from screenbot.env.episode import Limits
from screenbot.learning.verdict import LEAST_GAMES
from screenbot.spec.base import derive_seed
from screenbot.spec.calibration import Game
from screenbot.spec.launch import Launch, is_realtime
from screenbot.spec.runs import RunSettings
from screenbot.store.genomes import random_genome
from screenbot.store.plays import Play, note_random_play, read_random_plays
from screenbot.store.runs import Run
from screenbot.workers.jobs import Job, Workers

ENOUGH_GAMES = 8


def chance_games(run: Run, settings: RunSettings, limit: float) -> list[Play]:
    """Return the stored games that count under a time limit. One that ended by itself counts under any."""

    def counts(play: Play) -> bool:
        seconds = play.episode.game_seconds
        was_cut_off = play.episode.end == "limit" and seconds > 0.9 * (play.limit or math.inf)
        return play.limit == limit or (seconds < limit and not was_cut_off)

    plays = [each for each in read_random_plays(run) if counts(each) and not each.differences(settings)]
    # A stepped game comes out the same each time, so its seed counts once.
    return list({id(each) if is_realtime(each.stage) else each.episode.seed: each for each in plays}.values())


def play_chance(
    run: Run,
    settings: RunSettings,
    limit: float,
    game: Game,
    launch: Launch,
    workers: Workers,
    wall_seconds: float,
) -> list[Play]:
    """Add games until there are enough, or until they have taken `wall_seconds`. Return all that count.

    A stepped run always gets the few that a verdict needs. A live one gets at least one more.
    """
    plays = chance_games(run, settings, limit)
    least = min(len(plays) + 1, LEAST_GAMES) if launch.realtime else LEAST_GAMES
    played = {each.episode.seed for each in plays}
    seeds = (derive_seed(settings.seed, "random", number) for number in range(ENOUGH_GAMES))
    for seed in [each for each in seeds if each not in played][: max(ENOUGH_GAMES - len(plays), 0)]:
        if len(plays) >= least and sum(each.episode.wall_seconds for each in plays) > wall_seconds:
            break
        job = Job(random_genome(game), seed, Limits(limit, settings.training.stall_seconds))
        with contextlib.closing(workers.run([job])) as results:
            _, result = next(results)
        plays.append(Play.of(game, launch, limit, result.record.model_copy(update={"costs": None})))
        note_random_play(run, plays[-1])
    return plays
