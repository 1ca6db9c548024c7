"""One contract, held by every stage and every bundled game."""

import contextlib
import itertools

import numpy as np
import pytest

from screenbot.env.episode import Episode, Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.geometry import Area, View
from screenbot.spec.launch import Launch
from screenbot.stages.factory import open_stage
from screenbot.stages.recorded import RecordedStage
from screenbot.store import bundled
from screenbot.store.games import load_game
from screenbot.store.genomes import incompatibility, load_genome, read_genome
from screenbot.vision.images import whole
from tests.support import BREEZE, opened_by_user

GAME = load_game(BREEZE)
NOTHING = frozenset()
SELF_CONTAINED = [
    path.name
    for path in sorted(bundled.CALIBRATIONS.iterdir())
    if (source := load_game(path).calibration.source).page or (source.url or "").startswith("chrome:")
]


def recording():
    with open_stage(GAME.page, Launch(stage="stepped")) as stage:
        area = whole(GAME.calibration.size)
        picture = stage.step(NOTHING, 0.1, [area]).pixels[area]
    return RecordedStage(
        ((0.1 * n, picture) for n in itertools.count()), View(0, 0, 1, GAME.calibration.size)
    )


@pytest.fixture(params=["screen", "window", "virtual", "stepped", "recorded"])
def stage(request):
    with contextlib.ExitStack() as stack:
        if request.param in ("screen", "window"):
            desktop = request.getfixturevalue("desktop")
            if request.param == "screen":
                stack.enter_context(opened_by_user(GAME, desktop))
        if request.param == "recorded":
            yield recording()
        else:
            yield stack.enter_context(open_stage(GAME.page, Launch(stage=request.param)))


def test_a_stage_keeps_the_contract(stage):
    stage.reset(1)
    assert stage.find()
    assert stage.view.region[2:] == (240, 120)

    lamp, thinned = Area(12, 12, 8, 6, colour=True), Area(100, 50, 40, 30, step_x=4, step_y=3)
    first, second = (stage.step(NOTHING, 0.1, [lamp, thinned]) for _ in range(2))
    assert second.time > first.time
    assert list(first.pixels) == [lamp, thinned]
    assert np.array_equal(first.pixels[lamp], np.full((6, 8, 3), (255, 255, 0)))
    block = np.zeros((10, 10), np.uint8)
    block[4:7, 4:7] = 255
    assert np.array_equal(first.pixels[thinned], block)

    if isinstance(stage, RecordedStage):
        assert not stage.reload()
        return
    episode = Episode(GAME, stage, ["block.x"])
    for action, wall in ((["left"], range(20)), ([], range(220, 240))):
        assert episode.reset(1).phase == "playing"
        while not episode.end:
            reading = episode.step(frozenset(action))
        assert episode.end == "over"
        assert round(reading.values["block.x"]) in wall
    assert stage.reload()
    assert np.array_equal(stage.step(NOTHING, 0.1, [lamp]).pixels[lamp], first.pixels[lamp])


@pytest.mark.parametrize("name", SELF_CONTAINED)
def test_a_stepped_episode_depends_on_its_seed_and_not_on_the_one_before(name):
    game = load_game(name)
    genome = load_genome(None, game)[1]
    with EpisodeRunner(game, Launch(stage="stepped")) as player:
        first, _, again = (player.play(genome, seed, Limits(6)) for seed in (1, 2, 1))
    assert first.end != "lost"
    assert first.model_dump(exclude={"wall_seconds"}) == again.model_dump(exclude={"wall_seconds"})


@pytest.mark.parametrize(
    "path", sorted(bundled.GENOMES.glob("*/*.json")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_a_shipped_genome_fits_its_game_and_says_how_it_was_trained(path):
    genome = read_genome(path)
    assert incompatibility(genome, load_game(path.parent.name)) is None
    assert genome.trained
