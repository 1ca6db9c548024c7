"""Play is recognised, never assumed: also by a calibration whose `playing` rule has no probes."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from screenbot.env.episode import Episode, Limits
from screenbot.env.recognition import Novelty, PlayRecogniser
from screenbot.spec.protocols import NO_ACTION, Action
from screenbot.store.games import load_game
from tests.memory_stage import MemoryStage
from tests.support import BREEZE, copy_of_breeze


def scene(sky, ground=(58, 125, 68), x=20):
    picture = np.full((96, 160, 3), sky, np.uint8)
    picture[80:] = ground
    return cv2.rectangle(picture, (x, 70, 8, 8), (244, 162, 97), cv2.FILLED)


def text_page(paper):
    page = np.full((96, 160, 3), paper, np.uint8)
    return cv2.putText(page, "Inbox", (10, 40), cv2.FONT_HERSHEY_SIMPLEX, 1, (128, 128, 128))


NIGHT = (10, 10, 10)


@pytest.mark.parametrize(
    ("picture", "shows_score", "is_play"),
    [
        (scene(NIGHT, x=90), False, True),
        (255 - scene(NIGHT), False, True),
        (text_page((250, 250, 250)), False, False),
        (np.full((96, 160, 3), NIGHT, np.uint8), False, False),
        (text_page((200, 60, 60)), True, True),
    ],
    ids=["moved", "inverted", "another page", "blank", "a new level with the score"],
)
def test_what_follows_play(picture, shows_score, is_play):
    recogniser = PlayRecogniser()
    assert recogniser.recognises(scene(NIGHT), is_known=False)
    assert recogniser.recognises(picture, shows_score) == is_play
    assert recogniser.recognises(scene(NIGHT), is_known=False)


def test_a_fade_is_play_all_the_way():
    recogniser = PlayRecogniser()
    assert all(
        recogniser.recognises(scene((level,) * 3, (level, 90, 0), level // 2), False)
        for level in range(0, 250, 10)
    )


def test_a_blinking_screen_shows_nothing_new_but_a_rising_score_is_news():
    blinking, scoring = Novelty(), Novelty()
    stale = [blinking.stale_seconds(time, scene(NIGHT, x=time % 2 * 50), 0) for time in range(10)]
    assert stale[-1] == 8
    assert [scoring.stale_seconds(time, scene(NIGHT), time) for time in range(10)] == [0] * 10


def breeze_that_assumes_play():
    path = copy_of_breeze() / "game.toml"
    text = path.read_text().replace("frozen_seconds", "# frozen_seconds")
    path.write_text(text.replace('phase = "playing", probes = ["playing"]', 'phase = "playing"'))
    return path.parent


class CoveredStage(MemoryStage):
    def _draw(self):
        return np.full((120, 240, 3), (32, 32, 48), np.uint8) if self._frames > 150 else super()._draw()


@pytest.mark.parametrize(
    ("realtime", "end", "score"), [(True, "lost", None), (False, "stuck", pytest.approx(3.1, abs=0.3))]
)
def test_a_picture_that_is_not_the_game_gets_no_keys_and_earns_nothing(realtime, end, score):
    game = load_game(breeze_that_assumes_play())
    stage = CoveredStage(game.page)
    stage.realtime = realtime
    episode, steps = Episode(game, stage), 0
    episode.reset(1, Limits(60))
    while not episode.end:
        steps += 1
        episode.step(Action(frozenset(["left"] * (steps % 2))))
    assert (episode.end, episode.score) == (end, score)
    assert max(event.time for event in stage.events) < 3.7


@pytest.mark.browser
@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (
            "requestAnimationFrame = () => Missing.draw()",
            "its script failed with ReferenceError: Missing is not",
        ),
        ("requestAnimationFrame = () => {}", "a screen that the bot cannot leave"),
    ],
)
def test_play_ends_with_the_reason_when_the_game_stops(cli, mishap, words):
    folder = breeze_that_assumes_play()
    page = Path(folder, "game.html")
    page.write_text(f"{page.read_text()}<script>setTimeout(() => {{ {mishap} }}, 900)</script>")
    done = cli("play", folder, "--genome", "random", "--stage", "stepped")
    assert done.returncode == 1
    assert words in done.stderr and done.stderr.strip().endswith(".png")
    assert "stuck" in done.stdout and "score 0." in done.stdout


class FlickeringStage(MemoryStage):
    """It shows its ending in every third picture of play."""

    pictures = 0

    def _draw(self):
        self.pictures += 1
        phase = self._phase
        self._phase = "over" if phase == "playing" and self.pictures % 3 == 0 else phase
        picture, self._phase = super()._draw(), phase
        return picture


def test_an_ending_that_shows_for_one_frame_does_not_disturb_the_watch_for_a_stuck_game():
    game = load_game(BREEZE)
    episode = Episode(game, FlickeringStage(game.page))
    episode.reset(1, Limits(1, stuck_seconds=5))
    while not episode.end:
        episode.step(NO_ACTION)
    assert episode.end == "limit"
