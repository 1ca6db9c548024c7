import shlex
from pathlib import Path

import numpy as np
import pytest

from screenbot.learning.verdict import outcome_of
from screenbot.store.runs import Run
from tests.support import BREEZE, json_lines


@pytest.mark.parametrize(
    ("champion", "chance", "outcome"),
    [
        ([40, 52, 31], [0, 0, 1, 0, 0], "learned"),
        ([900, 1500, 1100, 600], [300, 420, 250, 380, 500, 310, 200, 450], "learned"),
        ([-20, -22, -19], [-60, -60, -55, -60], "learned"),
        ([0, 0, 0], [0, 0, 0, 0], "chance"),
        ([120, 120, 120], [120] * 8, "chance"),
        ([310, 420, 280], [300, 420, 250, 380, 500], "chance"),
        ([104, 105, 106, 105], [100, 101, 99, 100, 100], "chance"),
        ([0, 900, 1000], [300, 420, 250], "unknown"),
        ([900], [0, 0, 0], "unknown"),
        ([900, 950, 990], [0, 0], "unknown"),
        ([], [0, 0, 0], "unknown"),
    ],
)
def test_outcomes(champion, chance, outcome):
    assert outcome_of(champion, chance) == outcome


@pytest.mark.parametrize("games", [3, 5, 12])
def test_a_champion_that_is_only_chance_is_hardly_ever_called_learned(games):
    generator = np.random.default_rng(games)
    draws = [generator.exponential(100, games + 8).round(-1).tolist() for _ in range(300)]
    assert sum(outcome_of(each[:games], each[games:]) == "learned" for each in draws) <= 3


def test_train_ends_with_the_verdict_and_its_commands_run_as_printed(cli, in_memory):
    flags = ["--generations", 1, "--seconds", 3, "--seed", 1, "--out", "run"]
    done = cli("train", BREEZE, *flags, "--json")
    out, err = done.stdout, done.stderr
    last = json_lines(out)[-1]
    assert last["verdict"] in ("learned", "chance", "unknown") and last["explanation"] in err
    assert "That of random input is" in err

    offered = {line[:9]: shlex.split(line[11:])[1:] for line in err.splitlines() if " screenbot " in line}
    assert cli(*offered["Play it: "], "--stage", "stepped", "--seconds", 1).returncode == 0
    assert cli(*offered["Resume it"]).returncode == 0
    assert Run(Path("run")).checkpoint().summary.generation == 2
