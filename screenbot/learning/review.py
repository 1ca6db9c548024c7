"""Collect the results from which a run is judged, and the videos that its report shows."""

import contextlib
import functools
import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median

from screenbot.env.episode import Limits
from screenbot.env.video import OPENING_SECONDS, Video, VideoRecorder
from screenbot.learning.chance import chance_games, play_chance
from screenbot.learning.fitness import Fitness, known, weighted
from screenbot.learning.verdict import LEAST_GAMES, Played, Verdict, judge
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, ScreenbotError
from screenbot.spec.genome import Genome
from screenbot.spec.launch import Launch, LaunchOptions
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import Evaluation, GenerationFile, RunSettings, Summary
from screenbot.stages.launch import make_launch
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome, random_genome, read_genome
from screenbot.store.plays import Play, read_plays
from screenbot.store.runs import Run
from screenbot.workers.factory import open_workers

log = logging.getLogger(__name__)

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
    trials: list[Play]
    """The champion's games in training, without those that selected it, as they are biased."""
    games: list[Play]
    """Those, and its games under `screenbot play`."""
    last_trial: Play
    """The game to record. It is the shortest of its latest, which best shows the champion's faults."""
    random_games: list[Play]
    """Games of random input under the run's last time limit, which show what chance scores."""
    champion_video: Video | None = None
    chance_video: Video | None = None
    """The video of random input in the same game."""
    why_not_played: str = ""

    def verdict(self, fitness: Fitness | None = None) -> Verdict:
        """Judge the run. A run's own fitness function is never loaded, so by default its weights count."""
        fitness, last = fitness or weighted(self.settings.training.fitness), self.summaries[-1]

        def played(plays: Iterable[Play]) -> Played:
            records = [each.episode for each in plays]
            return Played(records, known(map(fitness, records)))

        trials = (each for each in self.trials if each.limit == last.limit)
        return judge(self.settings, self.summaries, played(trials), played(self.random_games))


class Reviewer:
    """Reads each of a run's generations once, however often it is asked."""

    def __init__(self, run: Run) -> None:
        self._run, self._episodes = run, 0
        self._read_genome = functools.lru_cache(maxsize=1)(read_genome)
        self._summaries: list[Summary] = []
        self._trials: list[Play] = []

    def review(self) -> Review:
        run, settings = self._run, self._run.settings()
        for generation in run.generations(after=len(self._summaries)):
            summary = generation.summary
            self._summaries.append(_on_first_round(generation))
            self._episodes += len(generation.evaluations)
            if summary.champion_generation == summary.generation:
                self._trials = []
            self._trials += (
                Play(stage=settings.launch.stage, limit=summary.limit, episode=each)
                for each in _champions_games(generation)
            )
        if not (trials := list(self._trials)):
            raise BadInputError(
                f"{run.folder} has no finished generation. Let `screenbot train` run for longer."
            )
        last = self._summaries[-1]
        path = run.champion_file(last.champion_generation)
        latest = [play for play in trials[-_LATEST_GAMES:] if play.limit == trials[-1].limit]
        return Review(
            run=run,
            settings=settings,
            summaries=list(self._summaries),
            episodes=self._episodes,
            champion_path=path,
            champion=self._read_genome(path),
            trials=trials,
            games=[*trials, *read_plays(run, path)],
            last_trial=min(latest, key=lambda play: play.episode.game_seconds),
            random_games=chance_games(run, settings, last.limit),
        )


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
        if videos or len(reviewed.random_games) < LEAST_GAMES:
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
        own = recorder.record_ending(champion, seed, limits, trial.episode.game_seconds)
        by_chance = recorder.record(random_genome(game), seed, Limits(OPENING_SECONDS, limits.stall_seconds))
    return replace(reviewed, champion_video=own, chance_video=by_chance)


def _with_random_games(reviewed: Review, game: Game, launch: Launch) -> Review:
    """Play random input, for a run that has not done so itself."""
    if len(reviewed.random_games) >= LEAST_GAMES:
        return reviewed
    log.info("Playing random input, to show what chance scores.")
    run, settings, limit = reviewed.run, reviewed.settings, reviewed.summaries[-1].limit
    with contextlib.closing(open_workers(game, launch, 1)) as workers:
        games = play_chance(run, settings, limit, game, launch, workers, _RANDOM_WALL_SECONDS)
    return replace(reviewed, random_games=games)
