"""A report shows a run's own results, like beside like, and overwrites nothing of the user's."""

import html
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import screenbot
from screenbot.learning.review import Reviewer
from screenbot.store.plays import Play, note_play
from screenbot.store.runs import Run
from screenbot.ui.report.page import render
from tests.made_up import episode, install_breeze, made_up_run

pytestmark = pytest.mark.usefixtures("in_memory")


def rows(page):
    table = page.partition("<table>")[2].partition("</table>")[0]
    cells = (re.findall("<td>(?:<b>)?(.*?)(?:</b>)?</td>", row) for row in table.split("<tr>")[2:])
    return {html.unescape(label): rest for label, *rest in cells}


def test_other_games_and_sources_are_kept_apart_and_the_command_runs(cli):
    install_breeze()
    source = shutil.copy("calibration/breeze/game.html", "a page.html")
    result = screenbot.train("breeze", generations=1, seconds=1, seed=1, source=source)
    for flags in (["--source", source], []):
        assert not cli("compare", "breeze", result.run, "--episodes=2", "--seconds=1", *flags).returncode
    seed = Reviewer(Run(result.run)).review().games[-1].episode.seed
    note_play(result.champion, Play(stage="stepped", limit=1, episode=episode(77, seed=seed), game="gale"))
    page = Path(cli("report", result.run, "--no-film").stdout.strip()).read_text("utf-8")
    assert {label: cells[0] for label, cells in rows(page).items()} == {
        "stepped, 1 s limit": "3",
        "stepped, 1 s limit, gale, its usual source": "1",
        "stepped, 1 s limit, its usual source": "2",
        "random input, stepped, 1 s limit": "8",
    }
    line = html.unescape(re.search("<code>screenbot (play breeze.*)</code>", page)[1])
    command = shlex.split(line.replace("\\", "/") if sys.platform == "win32" else line)
    assert Path(command[command.index("--source") + 1]).samefile(source)
    assert "Median of 5" in cli(*command, "--stage=stepped").stdout


def test_stray_files_are_ignored_and_an_unreadable_score_is_counted_apart():
    run = made_up_run()
    note_play(run.champion_path(), Play(stage="stepped", limit=3, episode=episode(None, measures={})))
    (own,) = (run.folder / "plays").glob("*/*.json")
    shutil.copy(own, own.with_name(f"{own.stem} copy.json"))
    own.with_name("._x.json").write_bytes(b"\0\5")
    assert rows(render(Reviewer(run).review())) == {"stepped, 3 s limit": ["2", "0", "1", "20", "20", "20"]}


def test_an_older_runs_best_and_median_are_taken_from_the_same_games():
    assert [(each.best, each.median) for each in Reviewer(made_up_run()).review().summaries] == [
        (100, 48.5),
        (200, 98.5),
    ]


@pytest.mark.parametrize(("flag", "name"), [("--out", "mine.html"), ("--csv", "mine.csv")])
def test_a_file_of_the_users_is_not_overwritten(cli, flag, name):
    Path(name).write_text("mine")
    assert cli("report", made_up_run().folder, "--no-film", flag, name).returncode == 2
    assert Path(name).read_text() == "mine"
