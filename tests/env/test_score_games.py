"""Final scores of games whose score falls to 0, counts up at the ending, or wraps."""

from pathlib import Path

import pytest

import screenbot

PAGES = Path(__file__).parent / "score_games"
CALIBRATION = """
title = "Scores"
size = [400, 240]
source = { viewport = [480, 300], at = [30, 30] }
score = "score.value"
phases = [
  { phase = "over", probes = ["over"] },
  { phase = "ready", probes = ["ready"] },
  { phase = "playing" },
]
buttons = { left = "left", enter = "enter" }
actions = ["left"]
steps.start = [{ press = "enter" }, { until = "playing" }]
timing = { decide_seconds = 0.0667 }
masks.red = { kind = "colour", colour = [193, 18, 31] }
masks.white = { kind = "colour", colour = [255, 255, 255] }

[sensors]
score = { kind = "number", area = [2, 13, 240, 28] }
over = { kind = "probe", area = [92, 102, 20, 40], mask = "red" }
ready = { kind = "probe", area = [120, 110, 160, 22], mask = "white", between = [0.1, 1] }
"""


@pytest.mark.browser
@pytest.mark.parametrize(
    ("page", "score"), [("zero", 30), ("tally", 860), ("recount", 360), ("wrap", 12_600)]
)
def test_the_final_score_is_the_one_that_a_person_would_give(page, score):
    Path("scores").mkdir()
    Path("scores/game.toml").write_text(CALIBRATION)
    source = str(PAGES / f"{page}.html")
    (episode,) = screenbot.play("scores", genome="random", source=source, stage="stepped", episodes=1)
    assert (episode.end, episode.score) == ("over", score)
    assert episode.game_seconds == pytest.approx(6, abs=0.3)
