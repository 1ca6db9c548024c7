"""A run folder with made-up results, for tests that only read one."""

import shutil
from pathlib import Path

from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import Checkpoint, Evaluation, GenerationFile, RunSettings, Summary
from screenbot.spec.training import Training
from screenbot.store.runs import Run
from tests.support import BREEZE, breeze_genome

MARKUP = "[red]<img src=x onerror=alert(1)>{{7}}"
"""A name that would be markup to Textual, to a browser and to Jinja."""


def install_breeze():
    shutil.copytree(BREEZE, "calibration/breeze")


def episode(score, **fields):
    usual = {"seed": 5, "end": "over", "game_seconds": 1, "wall_seconds": 0.1, "measures": {"score": score}}
    return EpisodeRecord(score=score, **usual | fields)


def made_up_run(name="first", generations=2, **settings):
    run = Run(Path("runs/breeze", name))
    launch = Launch(stage="stepped")
    run.save_settings(RunSettings(game="breeze", launch=launch, seed=1, training=Training(), **settings))
    for _ in range(generations):
        add_generation(run)
    return run


def add_generation(run, crowned=True, **episode_fields):
    """Add generation n, whose best fitness is 100 n and whose champion wins the trial by 10 n to 1."""
    before = run.checkpoint()
    number = before.summary.generation + 1 if before else 1
    won, lost = 10 * number, 1
    results = [(1, 1, 100 * number), (2, 1, -3), (1, None, won if crowned else lost)]
    results += [(None, None, lost if crowned else won)] * bool(before)
    evaluations = [
        Evaluation(candidate=candidate, round=round_, fitness=score, episode=episode(score, **episode_fields))
        for candidate, round_, score in results
    ]
    totals = {"game_seconds": 4 * number, "wall_seconds": number}
    summary = Summary(
        generation=number,
        best=100 * number,
        median=number,
        champion_generation=number if crowned else before.summary.champion_generation,
        champion_fitness=won,
        limit=3,
        **totals,
    )
    champion = breeze_genome(weight=number) if crowned else None
    run.save_generation(GenerationFile(summary=summary, evaluations=evaluations), champion)
    run.save_checkpoint(Checkpoint(summary=summary, next_limit=3, learner={}, **totals))
