"""Training goes on calibrating. The game's later screens are out of the explorer's reach."""

from pathlib import Path

import pytest

import screenbot
from screenbot.store.games import load_game

pytestmark = pytest.mark.browser

PAGE = """<body style="margin: 0"><canvas id="board" width="320" height="200"></canvas><script>
const g = board.getContext("2d");
let frame = 0, score = 0, x = 150, message = "";
onkeydown = ({ key }) => {
  if (key === "Enter" && message === "Nivell superat") message = "";
  else if (!message) x += { ArrowLeft: -5, ArrowRight: 5 }[key] ?? 0;
};
setInterval(() => {
  if (!message && ++frame % 30 === 0) message = { 3: "Nivell superat", 6: "Has guanyat" }[++score] ?? "";
  g.fillStyle = "#123"; g.fillRect(0, 0, 320, 200);
  g.fillStyle = "#fff"; g.font = "bold 22px sans-serif";
  g.fillText("Score: " + score, 10, 30); g.fillText(message, 70, 100);
  g.fillRect(x, 180, 20, 10); g.fillRect(frame * 2 % 320, 130, 10, 10);
}, 16);
</script>"""
CALIBRATION = """title = "levels"  # A user's comment.
size = [320, 200]
score = "score.value"
actions = ["left", "right"]
phases = [{phase = "playing"}]
source = {page = "game.html", viewport = [320, 200], at = [0, 0]}
sensors.score = {kind = "number", area = [4, 8, 160, 30]}
buttons = {left = "left", right = "right"}
timing = {decide_seconds = 0.1}
training = {learner = "keys", population = 4, rounds = [{episodes = 1}], trials = 1, stall_seconds = 3}
"""


def test_a_level_s_end_and_a_victory_are_added_as_they_are_met():
    folder = Path("calibration/levels")
    (folder / "exploration").mkdir(parents=True)
    for name, text in (("game.html", PAGE), ("game.toml", CALIBRATION), ("exploration/found.json", "{}")):
        (folder / name).write_text(text)
    result = screenbot.train("levels", generations=2, workers=1, seed=1)
    calibration = load_game("levels").calibration
    assert [rule.phase for rule in calibration.phases] == ["over", "waiting", "playing"]
    assert [step.press for step in calibration.steps.resume] == ["enter"]
    assert "# A user's comment." in (folder / "game.toml").read_text()
    (played,) = screenbot.play("levels", genome=result.champion, stage="stepped", episodes=1)
    assert (played.end, played.score) == ("over", 6)
