import shutil

import pytest

import screenbot
from screenbot.learning.warnings import TrainingWarnings
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import Evaluation
from tests.support import BREEZE


def generation(*symptoms):
    record = {"seed": 0, "score": 0, "end": "over", "game_seconds": 1, "wall_seconds": 1, "measures": {}}
    return [
        Evaluation(candidate=place, round=1, fitness=place, episode=EpisodeRecord(**record, symptoms=each))
        for place, each in enumerate(symptoms)
    ]


@pytest.mark.parametrize(
    ("symptoms", "words"),
    [
        ([["slow"], ["slow"], []], "too slow"),
        ([["no-score"]] * 3, "score cannot be read"),
        ([["no-effect"], ["idle"], ["idle"]], "keys have no effect"),
        ([["still:ball.x"]] * 3, "ball.x never changes"),
    ],
)
def test_a_fault_is_told_once(symptoms, words):
    warnings = TrainingWarnings("game")
    (warning,) = (warning for _ in range(6) for warning in warnings.review(generation(*symptoms)))
    assert words in warning


def test_what_some_candidates_get_past_is_no_fault():
    warnings, mixed = (
        TrainingWarnings("game"),
        generation(["no-score", "no-effect", "still:ball.x", "slow"], [], ["idle"]),
    )
    assert not any(warnings.review(mixed) for _ in range(6))


def test_a_run_with_the_wrong_keys_says_why_it_is_not_learning(in_memory, tmp_path, caplog):
    calibration = shutil.copytree(BREEZE, tmp_path / "breeze") / "game.toml"
    calibration.write_text(calibration.read_text().replace('= "left"', '= "a"').replace('= "right"', '= "d"'))
    screenbot.train(calibration.parent, generations=1, workers=1, seed=1)
    assert "Every candidate scores the same" in caplog.text
    assert "Check that the keys work" in caplog.text
