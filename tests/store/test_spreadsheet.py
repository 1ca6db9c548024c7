import csv
from pathlib import Path

import pytest

from screenbot.store.spreadsheet import write_evaluations
from tests.made_up import add_generation, made_up_run


def exported(run):
    write_evaluations(run, Path("games.csv"))
    with Path("games.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_every_game_is_a_row_and_a_later_measure_gets_its_own_column():
    run = made_up_run(generations=1)
    add_generation(run, measures={"fuel": 0.5})
    columns = ("generation", "round", "candidate", "fitness", "measure.score", "measure.fuel")
    assert [",".join(row[name] for name in columns) for row in exported(run)] == [
        "1,1,1,100.0,100.0,",
        "1,1,2,-3.0,-3.0,",
        "1,trial,1,10.0,10.0,",
        "2,1,1,200.0,,0.5",
        "2,1,2,-3.0,,0.5",
        "2,trial,1,20.0,,0.5",
        "2,trial,champion,1.0,,0.5",
    ]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", '\r=1,"2"\n=3'])
def test_a_formula_stays_text(formula):
    run = made_up_run(generations=0)
    add_generation(run, measures={formula: 1}, symptoms=(formula,))
    row = exported(run)[0]
    assert (row["symptoms"], row[f"measure.{formula}"]) == (f"'{formula}", "1.0")
