"""The files of a run folder."""

from typing import Literal, Self

from pydantic import JsonValue, model_validator

from screenbot.spec.base import Model
from screenbot.spec.genome import Genome
from screenbot.spec.launch import Launch
from screenbot.spec.results import End, EpisodeRecord
from screenbot.spec.training import Training

CARRIED_OVER = 0
"""The candidate number of a challenger from an earlier generation, whose trial goes on."""


class RunSettings(Model):
    """The contents of `run.json`: every setting that affects what a run learns."""

    format: Literal["screenbot-run"] = "screenbot-run"
    version: Literal[1] = 1
    game: str
    launch: Launch
    seed: int
    training: Training
    fitness_function: str | None = None
    """The name of the user's own function, if any. It is a label: nothing is ever loaded from it."""
    parent: Genome | None = None
    """The genome that the run started from."""
    minutes: float | None = None
    generations: int | None = None
    calibration: dict[str, JsonValue] = {}
    """The calibration's fields that must stay the same if the run is to be resumed."""


class Evaluation(Model):
    candidate: int | None
    """Its index in the generation, from 1, or `CARRIED_OVER`. None for the current champion."""
    round: int | None
    """The round of the race, from 1. None for a game of the champion or of its challenger."""
    fitness: float | None
    """None if the game was lost, or if it depends on a score that could not be read."""
    episode: EpisodeRecord

    @property
    def player(self) -> str:
        if self.candidate is None:
            return "champion"
        return "challenger" if self.candidate == CARRIED_OVER else f"candidate {self.candidate}"


class Summary(Model):
    generation: int
    best: float
    """The highest of the candidates' fitnesses in the first round, which all play on the same seeds."""
    median: float
    champion_generation: int
    champion_fitness: float | None
    """The mean over the champion's games under this limit that did not select it."""
    champion_games: int | None = None
    """The number of those games. Version 0.1.0 did not store it."""
    champion_interval: tuple[float, float] | None = None
    limit: float
    game_seconds: float
    wall_seconds: float


class GenerationFile(Model):
    """The contents of `generations/NUMBER.json`."""

    format: Literal["screenbot-generation"] = "screenbot-generation"
    version: Literal[1] = 1
    summary: Summary
    evaluations: tuple[Evaluation, ...]


class TrialGame(Model):
    seed: int
    fitness: float | None
    score: float | None
    end: End
    seconds: float

    @classmethod
    def of(cls, evaluation: Evaluation) -> "TrialGame":
        episode = evaluation.episode
        return cls(
            seed=episode.seed,
            fitness=evaluation.fitness,
            score=episode.score,
            end=episode.end,
            seconds=episode.game_seconds,
        )


class Challenger(Model):
    genome: Genome
    games: dict[int, TrialGame] = {}
    """Its games, by the index of the champion's game with the same seed."""


class TrialState(Model):
    """What a run knows of its champion under one time limit."""

    limit: float
    games: tuple[TrialGame, ...] = ()
    """The champion's games since it became champion."""
    challenger: Challenger | None = None
    """A genome whose comparison with the champion is still open."""
    fitness_range: tuple[float, float] | None = None
    """The lowest and the highest fitness in any game of the run, widened to include 0."""
    games_in_range: int = 0

    @model_validator(mode="after")
    def _games_are_paired(self) -> Self:
        if self.challenger and not set(self.challenger.games) <= set(range(len(self.games))):
            raise ValueError("the challenger has a game that the champion lacks")
        return self


class Checkpoint(Model):
    """The contents of `checkpoint.json`. It is written last, and marks a generation as complete."""

    format: Literal["screenbot-checkpoint"] = "screenbot-checkpoint"
    version: Literal[1] = 1
    summary: Summary
    next_limit: float
    learner: JsonValue
    trials: TrialState | None = None
    game_seconds: float
    """The run's total, with any generation that was cut short."""
    wall_seconds: float
