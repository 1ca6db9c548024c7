"""The arcade benchmark's bookkeeping. The commands of screenbot that it runs are replaced."""

import json

import pytest

from benchmarks.arcade import uncalibrated
from benchmarks.arcade.runner import GAMES, Runner
from benchmarks.arcade.tables import tables, write_docs
from tests.support import ROOT

CALIBRATION = {"seconds": 40, "error": None, "actions": ["left", "right"], "pointer": False, "doubts": {}}


def game(score, reported, end="over"):
    return {"score": score, "ended": end == "over", "reported": reported, "end": end, "seconds": 30}


def row(folder, **result):
    (folder / "jumper.json").write_text(json.dumps({"calibration": CALIBRATION} | result))
    return tables(folder).splitlines()[-1]


@pytest.mark.parametrize(
    ("played", "verdict"),
    [(game(9, 9), "yes"), (game(9, 8), "no"), (game(None, None), "no"), (game(9, 9, "limit"), "no")],
)
def test_a_calibration_passes_only_if_the_referee_agrees(tmp_path, played, verdict):
    assert row(tmp_path, **{"random stepped": [played]}).endswith(f"| {verdict} |")


def test_a_difference_between_the_stages_shows_in_the_docs(tmp_path):
    stepped, live = ([base + each for each in range(20)] for base in (0, 100))
    assert row(tmp_path, parity={"stepped": stepped, "virtual": live}).endswith("| 0.00 |")
    page = tmp_path / "page.md"
    page.write_text("Before\n<!-- tables -->\nold\n<!-- end of tables -->\nAfter\n")
    write_docs(page, tmp_path)
    assert page.read_text() == f"Before\n<!-- tables -->\n{tables(tmp_path)}\n<!-- end of tables -->\nAfter\n"


def test_it_goes_on_where_it_stopped(tmp_path, monkeypatch):
    seeds = []

    def play(self, command, *flags):
        seeds.append(flags[flags.index("--seed") + 1])
        if len(seeds) == 3:
            raise KeyboardInterrupt
        return {"lines": [{"score": 5}], "error": None, "referee": {"score": 5, "ended": True}}

    monkeypatch.setattr(Runner, "_screenbot", play)
    (tmp_path / "jumper/calibration/jumper").mkdir(parents=True)
    (tmp_path / "jumper/calibration/jumper/game.toml").touch()
    row(tmp_path)
    arguments = ("jumper", GAMES["jumper"], tmp_path, tmp_path, 1, None)
    with pytest.raises(KeyboardInterrupt):
        Runner(*arguments).run(["random"], again=False)
    Runner(*arguments).run(["random"], again=False)
    assert seeds == ["7001", "7002", "7003", *map(str, range(7003, 7010))]
    assert len(json.loads((tmp_path / "jumper.json").read_text())["random stepped"]) == 9


@pytest.mark.browser
def test_a_game_is_timed_and_played_blindly_from_the_list_alone(monkeypatch):
    monkeypatch.setattr(uncalibrated, "TIMED_TOTAL_SECONDS", 1)
    monkeypatch.setattr(uncalibrated, "BLIND_GAMES", 1)
    entry = {"entry": "demo.html", "viewport": [520, 450], "keys": ["left"]}
    entry |= {
        "path": ROOT / "screenbot/pages",
        "start": ["press space"],
        "score": "score",
        "over": "state !== 'playing'",
    }
    timed = uncalibrated.time_stepping(entry)["own"]
    assert timed["starts"] and timed["repeats"]
    means = uncalibrated.blind_means(entry)
    assert set(means) == {"random", "nothing", "left"} and max(means.values()) > 0
