"""Stray files are ignored in every folder that is listed."""

import shutil
from pathlib import Path

from screenbot.store.games import game_folders
from screenbot.store.genomes import genome_files
from screenbot.store.listing import is_unused
from screenbot.store.recordings import open_recording
from screenbot.store.runs import Run, find_runs
from tests.support import ROOT

RELEASED = ROOT / "tests/released"


def scatter(folder, *names):
    for name in names:
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(b"\0\5\26\7")


def test_a_copy_never_becomes_the_champion():
    run = Run(Path(shutil.copytree(RELEASED / "runs/lander-cma", "runs/lander/a")))
    copies = ("2 best.json", "000002 copy.json", "3.json", "000099.json", "._000003.json", "000004.json/x")
    scatter(run.folder / "champions", *copies)
    scatter(run.folder / "generations", "._000003.json", "000002 (1).json")
    scatter("runs", "lander/.old/run.json", ".Trash/a/run.json", "lander/b/run.json/x", "lander/.DS_Store")
    assert find_runs() == [run]
    assert run.champion_path() == run.folder / "champions/000002.json"
    assert len(list(run.generations())) == 2
    shutil.rmtree(run.folder / "generations")
    (run.folder / "champions/000099.json").unlink()
    assert run.champion_path() == run.folder / "champions/000002.json"


def test_genomes_and_games_are_listed_without_strays():
    before = genome_files(), game_folders()
    scatter("genomes", "._x.json", "dino/._champion.json", "__MACOSX/x.json", "dino/folder.json/x")
    scatter("calibration", ".backup/game.toml", "._dino", "odd/game.toml/x")
    assert (genome_files(), game_folders()) == before


def test_a_recording_has_only_its_own_episodes(caplog):
    scatter("empty", ".DS_Store", "Thumbs.db")
    assert is_unused(Path("empty"))
    folder = Path(shutil.copytree(RELEASED / "recording-dino", "recording"))
    shutil.copy(folder / "episode-0001.zst", folder / "episode-1.zst")
    scatter(folder, "episode-0001 copy.zst", "._episode-0001.zst", "episode-0002.zst/x")
    assert [each.path.name for each in open_recording(folder).episodes] == ["episode-0001.zst"]
    assert not caplog.messages
