import functools
import math
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot import BadInputError, EpisodeRecord
from screenbot.learning.fitness import chosen_fitness, parse_weights
from screenbot.store.games import load_game

MEASURES = {"score": 700, "seconds": 6, "won": 1, "softness": 0.5, "centre": 0.25}
SOFTNESS = 'def score(episode):\n    return episode.measures["softness"]  # très doux\n'


@pytest.fixture
def record():
    return EpisodeRecord(seed=1, score=700, end="won", game_seconds=6, wall_seconds=1, measures=MEASURES)


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def fitness(given):
    return chosen_fitness(load_game("lander"), given)


def from_source(source):
    Path("my.py").write_text(source, "utf-8")
    return fitness("my.py:score")


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (None, 2.25),
        ("softness=3,centre=1", 1.75),
        (" softness = 3 , centre, ", 1.75),
        ("seconds=-.5,score=1e-2", 4),
        ({"centre": 4}, 1),
        (lambda episode: episode.end == "won", 1),
        (lambda episode: np.float32(episode.score), 700),
    ],
)
def test_weights_and_callables_take_the_place_of_the_default(given, value, record):
    assert fitness(given)(record) == value


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("softnes=3", "no measure 'softnes'. Choose from score, seconds, won, softness, centre, fuel, time"),
        ("softness=0,5", "decimals with a point"),
        ("softness=3;centre=1", "cannot read 'softness=3;centre=1'"),
        ("softness=nan", "cannot read"),
        ("softness=", "cannot read"),
        ("my:score", "as in my.py:score"),
        ("fuel=1,fuel=2", "fuel comes twice"),
        ("", "empty"),
        ("fuel=1e300", "fitness.fuel"),
        ({"fuel": math.nan}, "fitness.fuel"),
        ({}, "at least 1"),
        ("absent.py:score", "absent.py: No such file"),
    ],
)
def test_a_bad_fitness_is_refused_with_its_cause(given, message):
    with pytest.raises(BadInputError, match=message):
        fitness(given)


@given(st.dictionaries(st.text("ae1_-", min_size=1), st.floats(-1e12, 1e12), min_size=1))
def test_written_weights_read_back_the_same(weights):
    assert parse_weights(",".join(f"{name}={weight!r}" for name, weight in weights.items())) == weights


@given(st.text("ab=,.-e1 :;\n"))
def test_any_text_gives_weights_or_a_plain_error(text):
    try:
        assert parse_weights(text)
    except BadInputError as error:
        assert "--fitness" in str(error)


@pytest.mark.parametrize("saved", [SOFTNESS.encode(), SOFTNESS.replace("\n", "\r\n").encode("utf-8-sig")])
@pytest.mark.parametrize("named", ["my work/soft.py:score", "my work/soft.py"])
def test_a_file_works_however_it_was_saved_and_named(saved, named, record):
    Path("my work").mkdir()
    Path("my work/soft.py").write_bytes(saved)
    assert fitness(named)(record) == 0.5


def test_a_file_in_utf16_is_refused_with_the_cure():
    Path("my.py").write_text(SOFTNESS, "utf-16")
    with pytest.raises(BadInputError, match="Save it with the encoding UTF-8"):
        fitness("my.py:score")


def test_a_file_may_use_its_neighbours_and_dataclasses_and_is_not_run_as_main(record):
    Path("fitness_neighbour.py").write_text("BONUS = 5")
    source = """\
from __future__ import annotations
import dataclasses, fitness_neighbour
@dataclasses.dataclass
class Prize:
    size: float
def score(episode):
    return Prize(fitness_neighbour.BONUS).size
assert __name__ != "__main__"
"""
    assert from_source(source)(record) == 5


def test_an_edit_counts_at_once(record):
    assert [from_source(f"score = lambda episode: {number}")(record) for number in (1, 2)] == [1, 2]


def test_what_a_file_prints_stays_off_standard_output(record, capsys):
    from_source("print('loading')\ndef score(episode):\n    print('judging')\n    return 1")(record)
    assert capsys.readouterr() == ("", "loading\njudging\n")


def test_a_function_cannot_change_the_record(record):
    assert fitness(lambda episode: episode.measures.pop("score"))(record) == 700
    assert record.measures == MEASURES


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("return 1 / 0", "raised ZeroDivisionError: division by zero"),
        ("return statistics.mean([])", "raised StatisticsError"),
        ("return episode.measures['fule']", "raised KeyError: 'fule'. The measures are score, seconds, won"),
        ("return episode.softness", "raised AttributeError.*An episode has seed, score, end"),
        ("raise SystemExit", "raised SystemExit"),
        ("return float('nan')", "returned nan"),
        ("return -float('inf')", "returned -inf"),
        ("return 10 ** 400", "returned 1000"),
        ("return '3'", "returned '3'"),
        ("return 1, 2", r"returned \(1, 2\)"),
        ("return", "returned None"),
    ],
)
def test_a_failing_function_is_reported_with_its_own_file_and_line(line, message, record):
    source = f"import statistics\ndef score(episode):\n    if episode.score:\n        {line}\n    return 0\n"
    with pytest.raises(BadInputError, match=rf"^my\.py, line 4: the fitness function {message}"):
        from_source(source)(record)


def test_a_function_that_takes_no_episode_is_reported_at_its_first_line(record):
    with pytest.raises(BadInputError, match=r"^my\.py, line 2: .*takes 0 positional arguments"):
        from_source("\ndef score():\n    return 1")(record)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\ndef score(episode)\n    return 1", r"^my\.py, line 2: SyntaxError"),
        ("def score(episode):\n\tx = 1\n        return x", r"^my\.py, line 3: TabError"),
        ("\n\nimport absent_library", r"^my\.py, line 3: ModuleNotFoundError"),
        ("from math import exp\ndef judge(episode): ...", r"no function 'score'\. It has judge\.$"),
        ("score = 3", r"no function 'score'\. It has none"),
    ],
)
def test_a_file_that_does_not_load_says_where(source, message):
    with pytest.raises(BadInputError, match=message):
        from_source(source)


def divided(episode, by=0):
    return episode.score / by


class Divider:
    def __call__(self, episode):
        return divided(episode)


@pytest.mark.parametrize("function", [divided, functools.partial(divided, by=0), Divider()])
def test_any_kind_of_callable_is_traced_and_keeps_its_cause(function, record):
    line = divided.__code__.co_firstlineno + 1
    with pytest.raises(BadInputError, match=rf"test_fitness\.py, line {line}: ") as raised:
        fitness(function)(record)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
