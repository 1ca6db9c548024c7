"""Collect the results and videos that a run's report shows."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from screenbot.env.episode import Limits
from screenbot.env.video import Video, VideoRecorder
from screenbot.spec.errors import BadInputError, ScreenbotError
from screenbot.spec.genome import Genome
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import Evaluation, GenerationFile, RunSettings, Summary
from screenbot.stages.launch import make_launch
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome, read_genome
from screenbot.store.plays import Play, read_plays
from screenbot.store.runs import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Review:
    run: Run
    settings: RunSettings
    summaries: list[Summary]
    episodes: int
    champion_path: Path
    champion: Genome
    games: list[Play]
    """The champion's trials and later games. The race that it won is left out, as its scores are biased."""
    last_trial: Play
    """The game to record. It is the shortest of the latest trial, which best shows the champion's faults."""
    champion_film: Video | None = None
    first_film: Video | None = None
    """The video of generation 1's champion in the same game."""
    why_no_film: str = ""


def review(run: Run) -> Review:
    settings = run.settings()
    summaries: list[Summary] = []
    episodes = 0
    trials: list[Play] = []
    latest: list[Play] = []
    for generation in run.generations():
        summary = generation.summary
        summaries.append(summary)
        episodes += len(generation.evaluations)
        latest = [
            Play(stage=settings.launch.stage, limit=summary.limit, episode=each)
            for each in _champions_trials(generation)
        ]
        if summary.champion_generation == summary.generation:
            trials = []
        trials += latest
    if not latest:
        raise BadInputError(f"{run.folder} has no finished generation. Let `screenbot train` run for longer.")
    path = run.champion_file(summaries[-1].champion_generation)
    games = [*trials, *read_plays(run, path)]
    shortest = min(latest, key=lambda play: play.episode.game_seconds)
    return Review(run, settings, summaries, episodes, path, read_genome(path), games, shortest)


def _champions_trials(generation: GenerationFile) -> list[EpisodeRecord]:
    """Return the episodes of the trial's winner. The challenger's come first, and it wins a tie."""
    by_candidate: dict[int | None, list[Evaluation]] = {}
    for each in generation.evaluations:
        if each.round is None:
            by_candidate.setdefault(each.candidate, []).append(each)
    if generation.summary.champion_generation != generation.summary.generation:
        return [each.episode for each in by_candidate.get(None, [])]
    winner = max(by_candidate.values(), key=lambda trial: sum(each.fitness for each in trial), default=[])
    return [each.episode for each in winner]


def with_films(reviewed: Review, game: str | None, options: LaunchOptions) -> Review:
    """Add stepped videos of the first and the last champion, or the reason why there are none."""
    settings, trial = reviewed.settings, reviewed.last_trial
    seed, limits = trial.episode.seed, Limits(trial.limit, settings.training.stall_seconds)
    # The run's browser is ignored, as a folder from someone else must not choose a program to start.
    launch = make_launch(
        options | {"source": options.get("source") or settings.launch.source}, "stepped", muted=True
    )
    try:
        loaded = load_game(game or settings.game)
        champion = load_genome(reviewed.champion_path, loaded)[1]
        log.info("Filming the champion's play.")
        with VideoRecorder(loaded, launch) as recorder:
            last = first = recorder.film_ending(champion, seed, limits, trial.episode.game_seconds)
            if reviewed.summaries[-1].champion_generation > 1:
                first = recorder.film(load_genome(reviewed.run.champion_file(1), loaded)[1], seed, limits)
    except ScreenbotError as error:
        log.warning("The report has no pictures of play: %s", error)
        return replace(reviewed, why_no_film=str(error))
    return replace(reviewed, champion_film=last, first_film=first)
