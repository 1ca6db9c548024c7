"""How episodes end, and the scores with which they end, on a stage that shows a script."""

import logging
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from screenbot.env.episode import Episode, Limits
from screenbot.env.runner import show_failure
from screenbot.spec.protocols import NO_ACTION, Frame
from screenbot.store import failures
from screenbot.store.files import read_image
from screenbot.store.games import load_game
from screenbot.vision.images import sample
from tests.memory_stage import MemoryStage
from tests.support import copy_of_breeze

LAMPS = {"ready": (255, 255, 0), "playing": (0, 255, 0), "over": (255, 0, 0), "waiting": (255, 255, 255)}
RISING = [("playing", score, 0.3) for score in (10, 20, 30, 40)]


class ScriptedStage(MemoryStage):
    """Shows each (phase, score, seconds) in turn. The score is the place of a dot, and None hides it."""

    def __init__(self, page, script):
        super().__init__(page)
        self._script, self.pressed = script, set()

    def step(self, inputs, seconds, areas):
        self._time += seconds
        self.pressed |= inputs.keys
        ends = np.cumsum([seconds for *_, seconds in self._script])
        phase, score, _ = self._script[min(np.searchsorted(ends, self._time), len(ends) - 1)]
        picture = np.zeros((120, 240, 3), np.uint8)
        picture[10:30, 10:30] = LAMPS.get(phase, LAMPS["playing"])
        if score is not None:
            picture[60:70, score - 1 : score + 1] = 255
        frame = Frame(self._time, {area: sample(picture, self.view, area) for area in areas})
        return replace(frame, ended=phase) if phase in ("alert", "reload") else frame


def play(script, *changes, seconds=None, score="block.x"):
    path = copy_of_breeze() / "game.toml"
    text = (f'score = "{score}"\n' if score else "") + path.read_text()
    for old, new in (
        ("phases = [", 'phases = [{ phase = "waiting", probes = ["waiting"] },'),
        ("[sensors]", '[sensors]\nwaiting = { kind = "probe", area = [15, 15, 10, 10], mask = "white" }'),
        *changes,
    ):
        text = text.replace(old, new)
    path.write_text(text)
    game = load_game(path.parent)
    stage = ScriptedStage(game.page, [("ready", None, 0.2), *script])
    episode, rewards = Episode(game, stage), []
    episode.reset(0, Limits(seconds))
    stage.pressed.clear()
    while not episode.end:
        rewards.append(episode.step(NO_ACTION).reward)
    return episode, rewards, stage


@pytest.mark.parametrize(
    "ending",
    [("ready", 10), ("ready", None), ("ready", 200), ("over", None), ("alert", 10), ("reload", None)],
    ids=str,
)
def test_an_ending_that_hides_the_score_keeps_the_last_score_of_play(ending):
    episode, rewards, _ = play([*RISING, ("playing", 50, 0.06), (*ending, 9)])
    assert (episode.end, episode.score, sum(rewards)) == ("over", 50, 50)


def test_an_ending_is_read_until_its_covered_score_shows():
    episode, *_ = play([*RISING, ("playing", None, 1.5), ("over", None, 1.5), ("over", 60, 9)])
    assert (episode.end, episode.score) == ("over", 60)


def test_a_start_screen_that_is_left_at_once_is_an_ending():
    episode, *_ = play([*RISING, ("ready", None, 0.05), ("playing", 10, 9)], seconds=5)
    assert (episode.end, episode.score) == ("over", 40)


def test_a_game_with_no_ending_screen_is_read_in_every_frame():
    changes = ('{ phase = "over", probes = ["over"] },', ""), ("[timing]", "[timing]\nphase_seconds = 1")
    episode, *_ = play([*RISING, ("playing", 50, 0.06), ("ready", None, 0.3), ("playing", 10, 9)], *changes)
    assert (episode.end, episode.score) == ("over", 50)


def test_a_score_of_zero_again_is_an_ending_where_the_calibration_says_so():
    script = [("playing", 10, 1.5), ("playing", None, 9)]
    episode, *_ = play(script, ("title =", "ends_at_zero = true\ntitle ="), score="block.number", seconds=5)
    assert (episode.end, episode.score) == ("over", 1)


def test_waiting_is_not_an_ending_a_loss_or_a_frozen_game():
    script = [("waiting", None, 12), *RISING, ("waiting", None, 12), ("playing", 50, 0.6), ("over", 50, 9)]
    episode, _, stage = play(script)
    assert (episode.end, episode.score, stage.pressed) == ("over", 50, set())
    assert episode.time == pytest.approx(13.8, abs=0.2)


def test_waiting_is_not_survival_and_its_steps_are_taken():
    script = [*RISING, ("waiting", None, 3), ("over", None, 9)]
    episode, _, stage = play(script, ("[steps]", '[steps]\nresume = [{ press = "start" }]'), score=None)
    assert episode.score == pytest.approx(1.1, abs=0.15)
    assert stage.pressed == {"space"}


def test_one_misread_frame_is_no_reward():
    script = [*RISING, ("playing", 200, 0.05), ("playing", 40, 0.5), ("over", 40, 9)]
    _, rewards, _ = play(script, ("[timing]", "[timing]\nscore_seconds = 0"))
    assert set(rewards) == {0, 10}


@pytest.mark.parametrize("seconds", [None, 2.5])
def test_a_score_that_became_unreadable_is_missing_and_its_picture_is_saved(seconds, caplog):
    episode, *_ = play([*RISING, ("playing", None, 1.9), ("over", None, 9)], seconds=seconds)
    record = episode.record()
    assert (record.score, "score" in record.measures, "no-score" in record.symptoms) == (None, False, True)
    with caplog.at_level(logging.WARNING):
        show_failure(episode)
    picture = read_image(Path(caplog.text.rpartition("See ")[2].strip()))
    assert tuple(picture[28, 11]) in (LAMPS["over"], LAMPS["playing"])


def test_failure_pictures_are_bounded_and_spare_the_users_files(monkeypatch):
    monkeypatch.setattr(failures, "MOST_KEPT", 4)
    own = failures.failures_folder() / "own.png"
    own.parent.mkdir(parents=True)
    own.write_text("the user's")
    os.utime(own, (0, 0))
    pictures = [np.full((9, 9, 3), level, np.uint8) for level in range(5)]
    paths = [failures.save_failure("game", label, each) for label in "ab" for each in pictures]
    assert [bool(path) for path in paths] == [True, True, True, False, False] * 2
    assert len(list(own.parent.iterdir())) == 5
    assert own.read_text() == "the user's"


def test_a_start_screen_that_blinks_is_not_taken_for_play():
    game = load_game(copy_of_breeze())
    shown = game.calibration.timing.decide_seconds * 1.5
    stage = ScriptedStage(game.page, [("ready", None, shown), ("playing", None, 9)])
    Episode(game, stage).reset(0)
    assert stage.pressed == {"space"}


def test_a_score_that_counts_up_is_read_to_its_end_at_the_time_limit():
    counting = [("playing", score, 0.0667) for score in range(42, 60, 2)]
    script = [("playing", 38, 1.5), ("playing", 40, 1.5), *counting, ("playing", 60, 9)]
    episode, *_ = play(script, ("[timing]", "[timing]\nscore_seconds = 0"), seconds=3.1)
    assert (episode.end, episode.score) == ("limit", 60)


def test_a_score_that_always_rises_is_taken_at_the_time_limit():
    script = [("playing", score, 0.05) for score in range(10, 200)]
    episode, *_ = play(script, ("[timing]", "[timing]\nscore_seconds = 0"), seconds=2)
    assert episode.score == pytest.approx(50, abs=4)
