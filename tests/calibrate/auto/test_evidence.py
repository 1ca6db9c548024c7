"""The parts of automatic calibration that judge text and pictures, with no browser."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from screenbot.api.learn import name_for
from screenbot.calibrate.auto import signs, words
from screenbot.calibrate.auto.score import find_scores
from screenbot.calibrate.auto.sides import find_sides
from screenbot.calibrate.finders import stays_alike
from screenbot.calibrate.frame_log import Clip, FrameLog
from screenbot.spec.geometry import View
from screenbot.vision.text import Line
from tests.scores import font


def text(said, left=0, top=0, height=20):
    centres = tuple(10 * place + 5.0 for place in range(len(said)))
    return words.Text((left, top, 10 * len(said), height), Line(said, (1.0,) * len(said), centres))


@pytest.mark.parametrize(
    ("said", "starting", "unwanted"),
    [
        ("Press N to start a new game", ["n"], ["n"]),
        ("PRESSSPACETOSTART", ["space"], []),
        ("Hit Return to play, P to pause", ["enter"], ["p"]),
        ("Catch a star", [], []),
    ],
)
def test_keys_are_taken_from_the_clause_that_names_their_purpose(said, starting, unwanted):
    assert words.keys_named_for(words.STARTING, [text(said)]) == starting
    assert words.keys_named_for(words.NOT_PLAYING, [text(said)]) == unwanted


def test_a_banner_is_known_by_its_words_and_not_its_number():
    assert text("GAME OVER: 120", left=50).words_box() == (50, 0, 110, 20)


def scene(seed, banner):
    picture, chance = np.full((200, 300), 230, np.uint8), np.random.default_rng(seed)
    cv2.putText(picture, "LIVES", (10, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 0, 2)
    for x, y in chance.integers((0, 40), (300, 200), (12, 2)).tolist():
        cv2.circle(picture, (x, y), 9, 120, -1)
    if banner:
        cv2.putText(picture, "FIN DU JEU", (60, 110), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 0, 2)
    return picture


def test_a_sign_is_found_without_words_and_holds_whatever_lies_behind_it():
    endings = [[scene(seed, banner=True)] * 2 for seed in range(3)]
    games = [
        [scene(10 * seed + tick + 10, banner=False) for tick in range(8)] + endings[seed] for seed in range(3)
    ]
    found = signs.candidates(endings, endings[0][0], [text("LIVES", 8, 6, 24)], words.ENDING, games[0][:4])
    best, *others = signs.ranked(found, endings, games)
    assert not any(sign.text for sign in (best, *others))
    assert all(best.is_on(scene(seed, banner=True)) for seed in range(100, 120))
    assert not any(best.is_on(scene(seed, banner=False)) for seed in range(100, 120))


class Scoreboard:
    """Stands in for the recogniser. Each row of a picture is one line, and its shade is its number."""

    def __init__(self, labels):
        self._labels = labels

    def read(self, crop):
        return text(f"{self._labels[crop[0, 0] // 1000]} {crop[0, 0] % 1000}").line

    def find(self, picture, page, faint):
        rows = range(len(self._labels))
        return [words.Text((0, 50 * row, 100, 20), self.read(picture[50 * row :])) for row in rows]


def board(*numbers):
    rows = np.array([[1000 * row + number] * 100 for row, number in enumerate(numbers)], np.uint16)
    return rows.repeat(50, axis=0)


POINTS = ([0, 0, 5, 5, 20, 25], [0, 10, 30, 30, 60, 90])


@pytest.mark.parametrize(
    ("labels", "rival"),
    [
        (("Best", "Score"), lambda tick, points: points),
        (("", ""), lambda tick, points: tick),
        (("", ""), lambda tick, points: 60 - tick),
        (("", ""), lambda tick, points: 3 - tick // 3),
        (("", ""), lambda tick, points: 58 + tick % 2 * 4),
        (("Level", ""), lambda tick, points: points // 20),
    ],
    ids=["high score", "clock", "countdown", "lives", "frame rate", "level"],
)
def test_the_score_is_told_from_the_number_above_it(labels, rival):
    games = [[(tick, board(rival(tick, each), each)) for tick, each in enumerate(game)] for game in POINTS]
    best = find_scores(Scoreboard(labels), games, *[(0, 0, 100, 100)] * 2)[0]
    assert best.values == tuple(map(tuple, POINTS))


def test_a_length_that_random_play_never_raised_beats_a_bare_zero():
    games = [[(tick, board(0, 1)) for tick in range(6)]] * 2
    assert find_scores(Scoreboard(("", "Length")), games, *[(0, 0, 100, 100)] * 2)[0].label == "length"


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("https://example.org/games/Space%20Rocks/index.html?level=1", "space-rocks"),
        ("https://www.rocks.example.org/", "rocks"),
        ("http://127.0.0.1:8000/index.html", "game"),
        ("C:\\games\\snake.html", "snake"),
    ],
)
def test_a_game_is_named_after_its_address(source, name):
    assert name_for(source) == name


def court(left, right):
    picture = np.zeros((160, 320, 3), np.uint8)
    for top in range(0, 160, 16):
        picture[top : top + 8, 157:163] = 255
    for number, x in ((left, 110), (right, 186)):
        cv2.putText(picture, str(number), (x, 50), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255, 255, 255), 3)
    return picture


@pytest.mark.parametrize("side", [0, 1])
def test_of_two_scores_the_one_that_beats_random_play_is_the_opponents(side):
    pairs = [(int(lost > 3), lost) for lost in range(6) for _ in range(3)]
    own, other = find_sides([court(*pair[:: -1 if side else 1]) for pair in pairs], (0, 0, 320, 160))
    assert [*zip(own.sensor.values, other.sensor.values, strict=True)] == pairs
    assert (own.sensor.table["x"] > 160) == side


def test_two_zeros_that_never_rise_are_not_a_match():
    assert find_sides([court(0, 0)] * 3, (0, 0, 320, 160)) is None


def test_a_faint_label_in_a_corner_of_a_large_page_is_found():
    page = Image.new("L", (1024, 720), 134)
    ImageDraw.Draw(page).rectangle((30, 30, 990, 670), 19)
    ImageDraw.Draw(page).text((48, 696), "Length: 1", 255, font("DejaVuSans", 14), "ls")
    games = [[(tick, np.asarray(page)) for tick in range(3)]] * 2
    assert find_scores(words.Recogniser(), games, *[(0, 0, 1024, 720)] * 2)[0].label == "length"


@pytest.mark.parametrize(("label", "is_landmark"), [("Your score so far: ", True), ("", False)])
def test_a_score_is_a_landmark_only_by_its_label(label, is_landmark):
    log = FrameLog()
    for time, score in enumerate((0, 4, 12, 36, 72, 88, 140, 272, 516)):
        picture = np.zeros((30, 220, 3), np.uint8)
        cv2.putText(picture, f"{label}{score}", (4, 20), cv2.FONT_HERSHEY_PLAIN, 1, (255, 255, 255))
        log.add(time, picture)
    assert stays_alike(Clip(log, View(0, 0, 1, (220, 30))), range(9), (0, 0, 220, 30)) == is_landmark
