import json
import shlex
from pathlib import Path

import pytest

import screenbot
from tests.support import BREEZE

BREAKS_IN_GENERATION_2 = """\
import itertools
calls = itertools.count()
def score(episode):
    print("judging")
    return 42 if next(calls) < 5 else float("nan")
"""


def test_a_failing_function_stops_the_run_and_the_printed_command_resumes_it(in_memory, cli):
    file = Path("my fitness.py")
    file.write_text(BREAKS_IN_GENERATION_2)
    Path("quick.toml").write_text("population = 4\ntrials = 1\nrounds = [{ episodes = 1 }]\nseconds = 0.2")
    flags = ["--config=quick.toml", "--generations=2", "--workers=1", "--out=run", "--json"]
    failed = cli("train", BREEZE, "--fitness", f"{file}:score", *flags)
    assert failed.returncode == 2
    assert "my fitness.py, line 5: the fitness function returned nan" in failed.stderr
    assert json.loads(failed.stdout)["best"] == 42

    file.write_text("open('ran', 'w').close()\ndef score(episode):\n    return 7")
    with pytest.raises(screenbot.BadInputError, match="Name it again with --fitness"):
        screenbot.train(BREEZE, resume=True, out="run")
    assert not Path("ran").exists()

    command = shlex.split(failed.stderr.partition("Resume it: screenbot ")[2].splitlines()[0])
    resumed = json.loads(cli(*command, "--workers=1", "--json").stdout)
    assert (resumed["generation"], resumed["best"]) == (2, 7)


def test_settings_cannot_name_a_function():
    Path("my.py").write_text("open('ran', 'w').close()")
    Path("settings.toml").write_text('fitness = "my.py:score"')
    with pytest.raises(screenbot.BadInputError, match=r"settings\.toml: fitness"):
        screenbot.train("lander", config="settings.toml")
    assert not Path("ran").exists()


def test_a_template_never_replaces_a_file(cli):
    Path("my.py").write_text("mine")
    done = cli("fitness", "lander")
    assert (done.returncode, Path("my.py").read_text()) == (2, "mine")
