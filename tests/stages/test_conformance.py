"""Every stage and every bundled game must keep the same contract."""

import contextlib
import itertools

import cv2
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from screenbot.env.episode import Episode, Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import ImageSpec
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import NO_ACTION, Action, Needs
from screenbot.stages.factory import open_stage
from screenbot.stages.recorded import RecordedStage
from screenbot.store import bundled
from screenbot.store.games import load_game
from screenbot.store.genomes import incompatibility, load_genome, read_genome
from screenbot.vision.images import whole
from tests.memory_stage import MemoryStage
from tests.support import BREEZE, breeze_genome, opened_by_user

GAME = load_game(BREEZE)
SELF_CONTAINED = [
    path.name
    for path in sorted(bundled.CALIBRATIONS.iterdir())
    if (source := load_game(path).calibration.source).page or (source.url or "").startswith("chrome:")
]


def recording():
    area = whole(GAME.calibration.size)
    picture = MemoryStage(GAME.page).step(NO_INPUT, 0.1, [area]).pixels[area]
    return RecordedStage(
        ((0.1 * n, picture) for n in itertools.count()), View(0, 0, 1, GAME.calibration.size)
    )


def in_browser(*names):
    return [pytest.param(name, marks=pytest.mark.browser) for name in names]


@pytest.fixture(params=[*in_browser("screen", "window", "virtual", "stepped"), "memory", "recorded"])
def stage(request):
    with contextlib.ExitStack() as stack:
        if request.param in ("screen", "window"):
            desktop = request.getfixturevalue("desktop")
            if request.param == "screen":
                stack.enter_context(opened_by_user(GAME, desktop))
        if request.param == "recorded":
            yield recording()
        elif request.param == "memory":
            yield MemoryStage(GAME.page)
        else:
            yield stack.enter_context(open_stage(GAME.page, Launch(stage=request.param)))


def test_a_stage_keeps_the_contract(stage):
    stage.reset(1)
    assert stage.find()
    assert stage.view.region[2:] == (240, 120)

    lamp, thinned = Area(12, 12, 8, 6, colour=True), Area(100, 50, 40, 30, step_x=4, step_y=3)
    first, second = (stage.step(NO_INPUT, 0.1, [lamp, thinned]) for _ in range(2))
    assert second.time > first.time
    assert list(first.pixels) == [lamp, thinned]
    assert np.array_equal(first.pixels[lamp], np.full((6, 8, 3), (255, 255, 0)))
    block = np.zeros((10, 10), np.uint8)
    block[4:7, 4:7] = 255
    assert np.array_equal(first.pixels[thinned], block)

    needs = Needs(
        ("block.x",), {"small": ImageSpec(size=(40, 20)), "grey": ImageSpec(size=(8, 8), colour=False)}
    )
    seen, expected = (
        Episode(GAME, each, needs).reset(1, under_way=True).images for each in (stage, MemoryStage(GAME.page))
    )
    assert (seen["small"].shape, seen["grey"].shape) == ((20, 40, 3), (8, 8))
    assert seen["small"][10, 20].tolist() == [255, 255, 255]
    assert all(np.array_equal(seen[name], expected[name]) for name in needs.images)

    if isinstance(stage, RecordedStage):
        assert not stage.reload()
        return
    episode = Episode(GAME, stage, Needs(("block.x",)))
    for action, wall in ((["left"], range(20)), ([], range(220, 240))):
        episode.reset(1)
        assert episode.reading.phase == "playing"
        while not episode.end:
            observation = episode.step(Action(frozenset(action))).observation
        assert episode.end == "over"
        assert round(observation.values["block.x"]) in wall
    assert stage.reload()
    assert np.array_equal(stage.step(NO_INPUT, 0.1, [lamp]).pixels[lamp], first.pixels[lamp])


def assert_follows_the_seed(stage):
    """Check that the block's path repeats with the seed, and that another seed gives another speed."""
    episode, paths = Episode(GAME, stage, Needs(("block.x",))), []
    for seed in (1, 2, 1):
        episode.reset(seed)
        paths.append([episode.step(NO_ACTION).observation.values["block.x"] for _ in range(25)])
    first, other, again = paths
    assert first == again, "the same seed gave another game"
    # The stage's timing also follows the seed, but that changes the distance by a frame or two at most.
    assert abs((first[-1] - first[0]) - (other[-1] - other[0])) > 4, "the seed was ignored"


@pytest.mark.parametrize("stage", [*in_browser("stepped"), "memory"], indirect=True)
def test_a_stage_that_is_not_realtime_follows_the_seed(stage, monkeypatch):
    assert not stage.realtime
    assert_follows_the_seed(stage)
    reset = stage.reset
    monkeypatch.setattr(stage, "reset", lambda seed: reset(0))
    with pytest.raises(AssertionError, match="the seed was ignored"):
        assert_follows_the_seed(stage)


@pytest.mark.browser
def test_opening_a_stage_leaves_the_callers_thread_counts_alone():
    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    try:
        with threadpool_limits(2):
            pools = threadpool_info()
            with EpisodeRunner(GAME, Launch(stage="stepped")) as runner:
                runner.play(breeze_genome(), 1, Limits(0.2))
                assert cv2.getNumThreads() == 3
                assert all(pool in threadpool_info() for pool in pools)
    finally:
        cv2.setNumThreads(before)


@pytest.mark.browser
@pytest.mark.parametrize("name", SELF_CONTAINED)
def test_a_stepped_episode_depends_on_its_seed_and_not_on_the_one_before(name):
    game = load_game(name)
    genome = load_genome(None, game)[1]
    with EpisodeRunner(game, Launch(stage="stepped")) as runner:
        first, other, again = (runner.play(genome, seed, Limits(6)) for seed in (1, 2, 1))
    assert first.end != "lost"
    assert first.measures != other.measures
    assert first.model_dump(exclude={"wall_seconds"}) == again.model_dump(exclude={"wall_seconds"})


@pytest.mark.parametrize(
    "path", sorted(bundled.GENOMES.glob("*/*.json")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_a_shipped_genome_fits_its_game_and_says_how_it_was_trained(path):
    genome = read_genome(path)
    assert incompatibility(genome, load_game(path.parent.name)) is None
    assert genome.trained
