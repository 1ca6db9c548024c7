"""The files of a run folder."""

from typing import Literal

from pydantic import JsonValue

from screenbot.spec.base import Model
from screenbot.spec.genome import Genome
from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.training import Training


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


class Evaluation(Model):
    candidate: int | None
    """Its index in the generation, from 1. None for the current champion."""
    round: int | None
    """The round of the race, from 1. None for a trial between the race's winner and the champion."""
    fitness: float
    episode: EpisodeRecord


class Summary(Model):
    generation: int
    best: float
    """The mean fitness of the race's winner."""
    median: float
    champion_generation: int
    champion_fitness: float
    limit: float
    game_seconds: float
    wall_seconds: float


class GenerationFile(Model):
    """The contents of `generations/NUMBER.json`."""

    format: Literal["screenbot-generation"] = "screenbot-generation"
    version: Literal[1] = 1
    summary: Summary
    evaluations: tuple[Evaluation, ...]


class Checkpoint(Model):
    """The contents of `checkpoint.json`. It is written last, and marks a generation as complete."""

    format: Literal["screenbot-checkpoint"] = "screenbot-checkpoint"
    version: Literal[1] = 1
    summary: Summary
    next_limit: float
    learner: JsonValue
    game_seconds: float
    """The run's total, with any generation that was cut short."""
    wall_seconds: float
