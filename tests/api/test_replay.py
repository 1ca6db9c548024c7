from pathlib import Path

import pytest
from PIL import Image

import screenbot
from screenbot.api.replay import replays
from screenbot.env.replay_comparison import Clip
from screenbot.spec.errors import BadInputError
from screenbot.store.genomes import write_genome
from tests.catch import FOLDER
from tests.catch.recorded import record_catch
from tests.support import BREEZE, breeze_genome, json_lines


@pytest.fixture
def played(in_memory, tmp_path):
    """Two games of Breeze that were lost, and their recording."""
    write_genome(tmp_path / "idle.json", breeze_genome(bias=-1, weight=0))
    options = {"stage": "stepped", "episodes": 2, "record": tmp_path / "take"}
    return screenbot.play(BREEZE, genome=tmp_path / "idle.json", **options), tmp_path / "take"


def test_a_recording_replays_to_the_same_endings_with_the_same_decisions(played):
    results, take = played
    replayed = [(each.score, each.end, each.differences) for each in replays(take)]
    assert replayed == [(each.score, "over", ()) for each in results]


def test_another_genome_shows_where_it_would_have_differed(played, cli):
    write_genome(Path("steady.json"), breeze_genome())
    (result,) = json_lines(
        cli("replay", played[1], "--genome", "steady.json", "--episode", 2, "--json").stdout
    )
    (difference,) = result["differences"]
    assert (difference["recorded"], difference["replayed"]) == ([], ["left"])
    assert 120 < difference["values"]["block.x"] < 140
    assert "nothing became left (block.x 1" in cli("replay", played[1], "--genome", "steady.json").stdout


def test_a_gif_lasts_as_long_as_its_clip(played):
    list(replays(played[1], clip=Clip(Path("death.gif"), seconds=1, start=0.2)))
    with Image.open("death.gif") as gif:
        assert gif.width == 240
        durations = [gif.seek(place) or gif.info["duration"] for place in range(gif.n_frames - 1)]
    assert 850 <= sum(durations) <= 1000


def test_a_recording_cut_by_a_crash_replays_up_to_the_cut():
    path = record_catch("take", episodes=1, frames=60, player="person") / "episode-0001.zst"
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (result,) = replays("take", game=FOLDER)
    assert (result.end, result.recorded_end) == (None, None)
    assert 15 < result.decisions < 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": None}, "whose calibration is not here. Name its folder with --game"),
        ({"game": "dino"}, "a recording of catch, not of dino"),
        ({"episode": 9}, "no episode 9. Its episodes run from 1 to 3"),
        ({"clip": Clip(Path("a.gif"), seconds=600)}, "60 seconds at most"),
        ({"clip": Clip(Path("a.gif"), start=5)}, "--start must lie within episode 3"),
    ],
)
def test_what_cannot_be_replayed_is_explained(options, message):
    with pytest.raises(BadInputError, match=message):
        list(replays(record_catch("take", frames=3), **{"game": FOLDER} | options))
