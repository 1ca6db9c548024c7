"""Files that an earlier release wrote must still open, and the commands in their README must work."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import screenbot
from screenbot.spec.genome import Genome
from screenbot.spec.recordings import Manifest
from screenbot.spec.runs import Checkpoint, GenerationFile, RunSettings
from screenbot.store.files import read_image, read_model
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome
from screenbot.store.plays import Play, read_plays
from screenbot.store.recordings import open_recording
from screenbot.store.runs import Run

RELEASED = Path(__file__).parent / "released"
COMMANDS = [
    line for line in (RELEASED / "README.md").read_text().splitlines() if line.startswith("screenbot ")
]
MODELS = {
    "runs/*/run.json": RunSettings,
    "runs/*/checkpoint.json": Checkpoint,
    "runs/*/generations/*.json": GenerationFile,
    "runs/*/champions/*.json": Genome,
    "runs/*/plays/*/*.json": Play,
    "recording-dino/genome.json": Genome,
    "recording-dino/recording.json": Manifest,
}


@pytest.fixture(autouse=True)
def copied(isolated, tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


def assert_kept(stored, loaded):
    """Assert that every stored value was loaded. A later release may add fields."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_kept(value, loaded[key])
    elif isinstance(stored, list):
        for pair in zip(stored, loaded, strict=True):
            assert_kept(*pair)
    else:
        assert stored == loaded


def case(command):
    marks = [] if command.split()[1] in ("replay", "see") else [pytest.mark.browser]
    return pytest.param(shlex.split(command)[1:], marks=marks, id=" ".join(command.split()[1:3]))


@pytest.mark.parametrize("arguments", [case(each) for each in COMMANDS])
def test_a_command_of_the_readme_works(cli, arguments, monkeypatch):
    monkeypatch.setattr("screenbot.learning.rl.algorithm._BATCH_EPISODES", (1, 1))
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr
    if arguments[0] == "train":
        run = Run(Path(arguments[arguments.index("--out") + 1]))
        assert run.checkpoint().summary.generation == int(arguments[-1])
    if arguments[0] == "report":
        assert "no pictures" not in done.stderr


@pytest.mark.parametrize(("pattern", "model"), MODELS.items(), ids=list(MODELS))
def test_every_stored_value_is_loaded(pattern, model):
    paths = list(Path().glob(pattern))
    assert paths
    for path in paths:
        assert_kept(json.loads(path.read_text()), read_model(model, path).model_dump(mode="json"))


@pytest.mark.parametrize(("name", "generations", "plays"), [("lander-cma", 2, 1), ("dino-neat", 1, 0)])
def test_a_run_opens_whole_and_its_optimizer_is_restored(name, generations, plays):
    run = Run(Path("runs", name))
    game = load_game(run.settings().game)
    assert len(list(run.generations())) == generations
    for number in range(1, generations + 1):
        assert load_genome(f"{run.folder}@{number}", game)[1].trained.generation == number
    result = screenbot.train(game.name, resume=True, out=run.folder, generations=generations, workers=1)
    assert result.generation == generations
    assert len(read_plays(run, result.champion)) == plays


def test_the_recording_opens_whole_and_replays_as_it_was_played(caplog):
    (episode,) = open_recording(Path("recording-dino"), load_game("dino")).episodes
    assert episode.outline.record
    (result,) = screenbot.replay("recording-dino")
    assert result.decisions
    assert (result.differences, result.score) == ((), result.recorded_score)
    assert "damaged" not in caplog.text


def test_the_calibration_opens_whole_and_reads_its_screenshots():
    folder = Path("calibration/rain")
    assert all(read_image(path).size for path in folder.rglob("*.png"))
    for name, expected in json.loads((folder / "fixtures/expected.json").read_text()).items():
        sighting = screenbot.see("rain", folder / "fixtures" / name)
        assert {"phase": sighting.phase, "score": sighting.score, "region": list(sighting.region)} == expected


@pytest.mark.parametrize("name", ["orchard", "targets"])
def test_a_number_sensor_with_its_ink_and_shapes_is_migrated(name):
    sensor = load_game(name).calibration.sensors["score"]
    assert (sensor.label, sensor.font) == ("score", None)
    assert screenbot.see(name, f"calibration/{name}/exploration/over.png").score is not None
