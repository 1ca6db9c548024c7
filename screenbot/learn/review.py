"""Collect the results and videos that a run's report shows."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median

from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.env.video import Video, VideoRecorder
from screenbot.spec.base import derive_seed
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, ScreenbotError
from screenbot.spec.genome import Genome
from screenbot.spec.launch import Launch, LaunchOptions
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import Evaluation, GenerationFile, RunSettings, Summary
from screenbot.stages.launch import make_launch
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome, random_genome, read_genome
from screenbot.store.plays import Play, note_random_play, read_plays, read_random_plays
from screenbot.store.runs import Run

log = logging.getLogger(__name__)

_RANDOM_GAMES = 8
_LEAST_RANDOM_GAMES = 3
_RANDOM_WALL_SECONDS = 20
_LATEST_GAMES = 3


@dataclass(frozen=True)
class Review:
    run: Run
    settings: RunSettings
    summaries: list[Summary]
    episodes: int
    champion_path: Path
    champion: Genome
    games: list[Play]
    """The champion's games, without those that selected it, as they are biased."""
    last_trial: Play
    """The game to record. It is the shortest of its latest, which best shows the champion's faults."""
    random_games: list[Play]
    """Games of random input under the run's last time limit, which show what chance scores."""
    champion_video: Video | None = None
    first_video: Video | None = None
    """The video of generation 1's champion in the same game."""
    why_not_played: str = ""


def review(run: Run) -> Review:
    settings = run.settings()
    summaries: list[Summary] = []
    episodes = 0
    trials: list[Play] = []
    for generation in run.generations():
        summary = generation.summary
        summaries.append(_on_first_round(generation))
        episodes += len(generation.evaluations)
        if summary.champion_generation == summary.generation:
            trials = []
        trials += (
            Play(stage=settings.launch.stage, limit=summary.limit, episode=each)
            for each in _champions_games(generation)
        )
    if not trials:
        raise BadInputError(f"{run.folder} has no finished generation. Let `screenbot train` run for longer.")
    path, limit = run.champion_file(summaries[-1].champion_generation), summaries[-1].limit
    games = [*trials, *read_plays(run, path)]
    latest = [play for play in trials[-_LATEST_GAMES:] if play.limit == trials[-1].limit]
    shortest = min(latest, key=lambda play: play.episode.game_seconds)
    by_chance = [
        play for play in read_random_plays(run) if play.limit == limit and not play.differences(settings)
    ]
    return Review(run, settings, summaries, episodes, path, read_genome(path), games, shortest, by_chance)


def _on_first_round(generation: GenerationFile) -> Summary:
    """Return the summary. Version 0.1.0 took its best and its median from different games."""
    summary = generation.summary
    if summary.champion_games is not None:
        return summary
    fitnesses: dict[int | None, list[float]] = {}
    for each in generation.evaluations:
        if each.round == 1 and each.fitness is not None:
            fitnesses.setdefault(each.candidate, []).append(each.fitness)
    means = [fmean(each) for each in fitnesses.values()]
    return summary.model_copy(update={"best": max(means), "median": median(means)}) if means else summary


def _champions_games(generation: GenerationFile) -> list[EpisodeRecord]:
    """Return the games that the generation's final champion played as champion."""
    summary = generation.summary
    by_candidate: dict[int | None, list[Evaluation]] = {}
    for each in generation.evaluations:
        if each.round is None:
            by_candidate.setdefault(each.candidate, []).append(each)
    games = by_candidate.get(None, [])
    if summary.champion_generation == summary.generation:
        if summary.champion_games is None:  # In version 0.1.0 a new champion had only the games that it won.
            games = max(by_candidate.values(), key=lambda own: sum(e.fitness or 0 for e in own), default=[])
        elif summary.champion_games:  # The earlier ones are those of the champion that it replaced.
            games = [each for each in games if each.fitness is not None][-summary.champion_games :]
        else:
            games = games[-1:]
    return [each.episode for each in games]


def with_play(reviewed: Review, game: str | None, options: LaunchOptions, *, videos: bool) -> Review:
    """Add stepped games of random input and videos of the champions, or the reason why there are none."""
    settings = reviewed.settings
    # The run's browser is ignored, as a folder from someone else must not choose a program to start.
    source = options.get("source") or settings.launch.source
    try:
        if videos or len(reviewed.random_games) < _LEAST_RANDOM_GAMES:
            launch = make_launch(options | {"source": source}, "stepped", muted=True)
            loaded = load_game(game or settings.game)
            reviewed = _with_videos(reviewed, loaded, launch) if videos else reviewed
            reviewed = _with_random_games(reviewed, loaded, launch)
    except ScreenbotError as error:
        log.warning("The game could not be played for the report: %s", error)
        return replace(reviewed, why_not_played=str(error))
    return reviewed


def _with_videos(reviewed: Review, game: Game, launch: Launch) -> Review:
    trial = reviewed.last_trial
    seed, limits = trial.episode.seed, Limits(trial.limit, reviewed.settings.training.stall_seconds)
    champion = load_genome(reviewed.champion_path, game)[1]
    log.info("Recording the champion's play.")
    with VideoRecorder(game, launch) as recorder:
        last = first = recorder.record_ending(champion, seed, limits, trial.episode.game_seconds)
        if reviewed.summaries[-1].champion_generation > 1:
            first = recorder.record(load_genome(reviewed.run.champion_file(1), game)[1], seed, limits)
    return replace(reviewed, champion_video=last, first_video=first)


def _with_random_games(reviewed: Review, game: Game, launch: Launch) -> Review:
    """Play random input, and keep the results in the run for later reports."""
    if len(reviewed.random_games) >= _LEAST_RANDOM_GAMES:
        return reviewed
    settings, limit = reviewed.settings, reviewed.summaries[-1].limit
    log.info("Playing random input, to show what chance scores.")
    games: list[Play] = []
    with EpisodeRunner(game, launch) as runner:
        for number in range(_RANDOM_GAMES):
            spent = sum(each.episode.wall_seconds for each in games)
            if number >= _LEAST_RANDOM_GAMES and spent > _RANDOM_WALL_SECONDS:
                break
            seed, limits = (
                derive_seed(settings.seed, "random", number),
                Limits(limit, settings.training.stall_seconds),
            )
            games.append(Play.of(game, launch, limit, runner.play_through(random_genome(game), seed, limits)))
            note_random_play(reviewed.run, games[-1])
    return replace(reviewed, random_games=games)
