"""The real Dino, with the game's own variables as the ground truth."""

import pytest

from screenbot.env.episode import Episode, Limits
from screenbot.policies.factory import build_policy
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import NO_ACTION, Needs
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome

pytestmark = pytest.mark.browser

GAME = load_game("dino")
TRUE_SCORE = "Math.round(Math.ceil(Runner.getInstance().distanceRan) * 0.025)"
TRUE_DISTANCES = """(({ horizon, tRex }) => horizon.obstacles.map((each) => each.xPos - tRex.xPos - 42))(
    Runner.getInstance())"""


def test_live_games_restart_by_themselves_and_report_the_games_own_score():
    with open_stage(GAME.page, Launch(stage="virtual", muted=True)) as stage:
        episode = Episode(GAME, stage)
        for _ in range(2):
            episode.reset(0)
            while not episode.end:
                episode.step(NO_ACTION)
            assert episode.end == "over"
            assert episode.record().score == stage._tab.browser.devtools.evaluate(TRUE_SCORE) > 30
        # A click on the dinosaur would have turned on the easier game.
        assert not stage._tab.browser.devtools.evaluate("Runner.getInstance().hasAudioCues")


def test_a_stepped_game_is_a_first_or_a_restarted_one_by_its_seed():
    with open_stage(GAME.page, Launch(stage="stepped")) as stage:
        episode, games = Episode(GAME, stage), []
        for seed in (0, 5, 0):
            episode.reset(seed)
            while not episode.end:
                episode.step(NO_ACTION)
            games.append((stage.devtools.evaluate("Runner.getInstance().playCount"), episode.time))
            assert episode.score == stage.devtools.evaluate(TRUE_SCORE) > 30
        assert stage.pixel_reader.screenshots == 0
    assert [count for count, _ in games] == [2, 1, 2]
    assert games[0] == games[2]


# The runner cannot be extrapolated, so observing it captures every step. Otherwise obstacles show later.
@pytest.mark.parametrize(
    ("also", "seen_by"), [(["runner.top"], 450), ([], 350)], ids=["capturing", "extrapolating"]
)
def test_the_rays_see_every_obstacle_and_nothing_else_as_the_champion_plays(also, seen_by):
    genome = load_genome(None, GAME)[1]
    policy = build_policy(genome, GAME.calibration)
    with open_stage(GAME.page, Launch(stage="stepped")) as stage:
        episode = Episode(GAME, stage, Needs(("ahead.distance", *also)))
        observation = episode.reset(3, Limits(65))
        policy.reset(3)
        while not episode.end:
            truth, seen = stage.devtools.evaluate(TRUE_DISTANCES), observation.values.get("ahead.distance")
            if seen is None:
                assert not any(0 < distance < seen_by for distance in truth)
            elif seen > 0:
                assert seen == pytest.approx(min(truth, key=lambda each: abs(each - seen)), abs=16)
            observation = episode.step(policy.act(observation)).observation
    assert episode.end == "limit"
    assert episode.score > 700  # So it has met birds and the night.
