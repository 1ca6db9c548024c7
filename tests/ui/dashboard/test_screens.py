"""The picker and a followed run, on an 80x24 screen. test_app.py starts the jobs."""

import asyncio
import shutil
import sys
import time
from pathlib import Path

import pytest

from screenbot.store.games import remember_source, source_key
from screenbot.store.genomes import write_genome
from screenbot.store.heartbeat import writing_heartbeats
from screenbot.store.runs import find_runs
from screenbot.ui.dashboard.app import Dashboard
from screenbot.ui.dashboard.catalog import read_catalog
from screenbot.ui.dashboard.plan import Flags
from tests.made_up import MARKUP, add_generation, install_breeze, made_up_run
from tests.support import ROOT, breeze_genome


class User:
    def __init__(self, pilot):
        self.press, self._pilot = pilot.press, pilot

    @property
    def lines(self):
        return [strip.text for strip in self._pilot.app.screen._compositor.render_strips()]

    async def sees(self, *texts):
        deadline = time.monotonic() + 60
        while not all(text in "\n".join(self.lines) for text in texts):
            assert time.monotonic() < deadline, "\n".join(self.lines)
            await self._pilot.pause(0.02)

    async def clicks(self, text):
        await self.sees(text)
        row, line = next((row, line) for row, line in enumerate(self.lines) if text in line)
        await self._pilot.click(offset=(line.index(text), row))


def drive(story):
    async def main():
        async with Dashboard(Flags({"stage": "stepped"})).run_test(size=(80, 24)) as pilot:
            await story(User(pilot))

    asyncio.run(main())


def genome_text():
    return breeze_genome().model_dump_json(indent=1)


@pytest.fixture(autouse=True)
def breeze(isolated):
    """Its name sorts before the bundled games', so the picker opens on it."""
    install_breeze()
    Path("genomes").mkdir()


def test_an_address_that_cannot_be_learned_is_explained_and_can_be_typed_again():
    async def story(user):
        await user.sees("Learn a new game")
        await user.press("n", *"gone.html", "enter")
        await user.sees("Flash", "Type its address")
        await user.press("escape")
        await user.sees("Pick a game")

    drive(story)


@pytest.mark.browser
def test_an_address_goes_on_to_training(monkeypatch, tmp_path):
    """The game has been calibrated from this address before, which spares the test an exploration."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    folder = Path("calibration/windy").absolute()
    shutil.copytree(ROOT / "tests/games/breeze", folder)
    page, file = shutil.copy(folder / "game.html", tmp_path / "windy.html"), folder / "game.toml"
    file.write_text(file.read_text().replace('page = "game.html"', f'remembered = "{source_key(page)}"'))
    remember_source(page)

    async def story(user):
        await user.sees("Learn a new game")
        await user.press("n", *"windy.html", "enter")
        await user.sees("Training windy", "Generation")

    drive(story)
    assert find_runs("windy")


def entries(game):
    return next(listing.entries for listing in read_catalog() if listing.game == game)


def test_a_game_lists_its_own_genomes_with_the_shipped_ones_first():
    write_genome(Path("genomes/mine.json"), breeze_genome())
    made_up_run("done")
    with writing_heartbeats(made_up_run("busy", generations=0)):
        listed = [(each.place, each.name) for each in entries("breeze")]
    assert listed == [("new", "Train a new one"), ("training", "busy"), ("run", "done"), ("yours", "mine")]
    first, *others = entries("dino")
    assert (first.place, first.name) == ("shipped", "champion")
    assert not {"mine", "done"} & {each.name for each in others}
    assert "lander" in {each.game for each in entries("lander-random")}


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[:50], "cut short"),
        (lambda text: "[" * 100_000, "nested"),
        (lambda text: " " * 21_000_000, "larger than"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer"),
        (lambda text: "[]", "valid dictionary"),
    ],
)
def test_a_broken_file_is_listed_with_its_fault(spoil, words):
    Path("genomes/odd.json").write_text(spoil(genome_text()))
    problem = entries("breeze")[-1].problem
    assert "odd.json" in problem
    assert words in problem


def test_a_genome_from_a_windows_editor_is_listed_as_the_clean_one():
    Path("genomes/notepad.json").write_text(genome_text(), "utf-8-sig", newline="\r\n")
    assert entries("breeze")[-1].genome == breeze_genome()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such names of files.")
def test_the_mouse_picks_and_only_a_sound_genome_opens():
    Path("genomes/cut.json").write_text("{")
    Path("genomes/stale.json").write_text(genome_text().replace('"left"', '"jump"'))
    Path(f"genomes/{MARKUP}.json").write_text(genome_text())
    Path("genomes/\x1b[2Jwipe.json").write_text(genome_text())

    async def story(user):
        await user.clicks("broken")
        await user.sees("cut.json: not valid JSON", "\N{REPLACEMENT CHARACTER}[2Jwipe")
        await user.clicks("dino")
        await user.sees("network, for dino")
        await user.clicks("breeze")
        await user.clicks(MARKUP[:20])
        await user.sees(f"Ready to play breeze stepped · {MARKUP}")
        await user.press("escape")
        await user.sees("Pick a game")
        await user.clicks("stale")
        await user.sees("Pick a game", "stale.json does not fit breeze")

    drive(story)


def test_a_run_is_followed_as_it_grows_and_is_not_trained_twice():
    run = made_up_run()

    async def story(user):
        with writing_heartbeats(run):
            await user.press("r")
            await user.sees("training")
            await user.press("enter", "down")
            await user.sees("Fitness by generation", "200┤")
            await user.press("enter")
            await user.sees("Following breeze first", "Generation 3", "Gen 2: best 200, new champion 20")
            add_generation(run, crowned=False)
            await user.sees("Generation 4", "Gen 3: best 300, champion 30", "300┤")
            await user.press("t")
            await user.sees("Another process is training")
        await user.sees("Ready to train")
        (run.folder / "checkpoint.json").write_text("")
        await user.sees("checkpoint.json: the file is empty")

    drive(story)
