"""The parts of automatic calibration that judge text and pictures, with no browser."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from screenbot.api.learn import name_for
from screenbot.calibrate import words
from screenbot.calibrate.controls import Controls
from screenbot.calibrate.endings import EndingFinder, Endings, spent_clock, steps_after_restart
from screenbot.calibrate.finders import stays_alike
from screenbot.calibrate.footage import Footage, Stop
from screenbot.calibrate.frame_log import Clip, FrameLog
from screenbot.calibrate.readouts import Readouts
from screenbot.calibrate.show.inputs import shown_start
from screenbot.calibrate.show.showing import Press, Showing
from screenbot.calibrate.show.stops import StopFinder
from screenbot.calibrate.sides import find_sides
from screenbot.calibrate.signs import Sign, best_sign, sign_of
from screenbot.calibrate.start import Start, Step
from screenbot.calibrate.words import TextReader
from screenbot.spec.geometry import View
from screenbot.spec.inputs import InputState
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


def test_a_label_that_the_search_for_text_has_split_is_joined(monkeypatch):
    picture = footage_of([("Highscore: 0",)])[0]
    monkeypatch.setattr(words, "find_lines", lambda _: [(16, 18, 54, 30), (72, 18, 100, 30)])
    [line] = TextReader().find_joined(picture, (0, 0, 240, 150))
    assert line.squeezed.startswith("highscore")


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
    play = [scene(seed, banner=False) for seed in range(10, 30)]
    best = best_sign(endings, play, [text("LIVES", 8, 6, 24)], words.ENDING)
    assert not best.text
    assert all(best.is_on(scene(seed, banner=True)) for seed in range(100, 120))
    assert not any(best.is_on(scene(seed, banner=False)) for seed in range(100, 120))


def test_the_words_of_an_ending_are_known_in_any_shade():
    picture = footage_of([("Score 0", "Game over")])[0]
    [said] = [each for each in words.TextReader().find(picture) if each.says(words.ENDING)]
    assert sign_of(said, picture, words.ENDING).is_on(255 - picture)


def footage_of(*games):
    """Return footage with a frame a second, in which each frame has some lines of text."""
    footage = Footage()
    for game in games:
        began = footage.begin_take()
        for second, lines in enumerate(game):
            page = Image.new("RGB", (240, 150), "navy")
            for row, line in enumerate(lines):
                ImageDraw.Draw(page).text((20, 40 + 70 * row), line, "white", font("DejaVuSans", 22), "ls")
            footage.add(began + second, np.asarray(page))
    return footage


def best_readout(footage):
    readouts = Readouts(footage, words.TextReader())
    readouts.search(footage.takes[0].frames[-1], (0, 0, *footage.log.size))
    return readouts.ranked()[0]


# The second game is restarted half way.
POINTS = ([0, 0, 5, 5, 20, 25, 25, 40], [0, 10, 30, 60, 0, 0, 15, 35])


@pytest.mark.parametrize(
    ("labels", "rival"),
    [
        (("Best ", "Score "), lambda second, points: points[second]),
        (("", ""), lambda second, points: max(points[: second + 1])),
        (("", ""), lambda second, points: second),
        (("", ""), lambda second, points: 60 - second),
        (("", ""), lambda second, points: 3 - second // 3),
        (("", ""), lambda second, points: 58 + second % 2 * 4),
        (("Level ", ""), lambda second, points: 1 + points[second] // 20),
        (("Time ", "Hits "), lambda second, points: second),
    ],
    ids=["labelled record", "record", "clock", "countdown", "lives", "frame rate", "level", "hits"],
)
def test_the_score_is_told_from_the_number_above_it(labels, rival):
    games = [
        [(f"{labels[0]}{rival(second, game)}", f"{labels[1]}{each}") for second, each in enumerate(game)]
        for game in POINTS
    ]
    assert best_readout(footage_of(*games)).box[1] > 75


@pytest.mark.parametrize(
    ("labels", "share", "has_rival"), [(("", ""), 5, True), (("", "Score "), 5, False), (("", ""), 1, False)]
)
def test_two_rising_numbers_are_rivals_unless_a_label_decides_or_one_is_a_copy(labels, share, has_rival):
    games = [[(f"{labels[0]}{each // share}", f"{labels[1]}{each}") for each in game] for game in POINTS]
    readouts = Readouts(footage := footage_of(*games), words.TextReader())
    readouts.search(footage.takes[0].frames[-1], (0, 0, *footage.log.size))
    assert bool(readouts.rival_of(readouts.ranked()[0])) == has_rival


def test_a_row_of_sprites_is_not_taken_for_words():
    assert [text(each).is_wordy for each in ("灾灾灾灾免灾灾", "WWWWWW", "Good", "游戏结束")] == [
        False,
        False,
        True,
        True,
    ]


def test_lives_that_are_full_again_have_not_risen():
    lives = [3, 3, 2, 2, 1, 3, 3, 2, 1, 3, 3]
    assert best_readout(footage_of([(f"{each}", "0") for each in lives])).box[1] > 75


def test_a_score_that_gains_a_point_a_second_on_average_is_no_clock():
    points = [0, 1, 1, 1, 1, 1, 1, 2, 12, 12, 12, 12, 12, 13]
    assert not best_readout(footage_of([(f"{each}",) for each in points])).is_clock


@pytest.mark.parametrize(("late_points", "is_ending"), [(0, True), (5, False)])
def test_a_clock_that_has_run_out_ends_the_game_if_no_point_follows(late_points, is_ending):
    points = [5 * min(second, 4) + late_points * (second > 12) for second in range(18)]
    footage = footage_of([(f"{max(0, 5 - second)}", f"Score {each}") for second, each in enumerate(points)])
    readouts = Readouts(footage, words.TextReader())
    readouts.search(2, (0, 0, *footage.log.size))
    clock = spent_clock(footage, readouts.all, readouts.ranked()[0])
    assert bool(clock and clock.box[1] < 75) == is_ending


def test_a_board_full_of_rings_does_not_crowd_out_the_score():
    footage = Footage()
    footage.begin_take()
    for second in range(6):
        page = Image.new("RGB", (700, 520), "navy")
        pen = ImageDraw.Draw(page)
        pen.text((20, 500), f"Score {10 * second}", "white", font("DejaVuSans", 22), "ls")
        for row, column in np.ndindex(9, 6):
            pen.text((20 + 110 * column, 40 + 48 * row), "00", "white", font("DejaVuSans", 22), "ls")
        footage.add(second, np.asarray(page))
    assert best_readout(footage).name == "score"


def test_food_that_random_play_never_found_beats_a_count_of_its_steps():
    assert best_readout(footage_of([("Food: 0", f"Blocks: {7 * each}") for each in range(8)])).name == "food"


def test_a_length_that_random_play_never_raised_beats_a_bare_zero():
    assert best_readout(footage_of([("0", "Length: 1")] * 6)).name == "length"


@pytest.mark.parametrize(
    ("after", "said", "phase"),
    [
        ((0, 0, 10), "Fi de la partida", "over"),
        ((20, 20, 30), "Fi de la ronda", "waiting"),
        ((20, 20, 30), "Try again", "waiting"),
    ],
)
def test_a_screen_is_an_ending_only_if_the_score_does_not_go_on_after_it(after, said, phase):
    shown = [(f"Score {each}",) for each in (0, 10, 20)] + [("Score 20", said)] * 3
    footage = footage_of(shown + [(f"Score {each}",) for each in after])
    texts = [each for each in words.TextReader().find(footage[4]) if each.box[1] > 75]
    footage.stops.append(Stop(range(3, 6), 4, texts, is_left=True, left_by="enter", is_dead=True))
    finder = EndingFinder(footage, Start(), (), Controls(keys=["left"]), best_readout(footage))
    endings = finder.find(runs_by_itself=True)
    assert [screen.phase for screen in endings.screens] == [phase]
    assert (endings.restart, endings.resume) == (("enter", []) if phase == "over" else (None, ["enter"]))


def endings_in(footage, *stops, runs_by_itself=True):
    """Return the endings of some footage, given the frames of its stops and what else is known of each."""
    for frames, known in stops:
        texts = [each for each in words.TextReader().find(footage[frames[-1]]) if each.box[1] > 75]
        footage.stops.append(Stop(frames, frames[-1], texts, **known))
    finder = EndingFinder(footage, Start(), (), Controls(keys=["left"]), best_readout(footage))
    return finder.find(runs_by_itself=runs_by_itself)


def test_a_prompt_before_the_first_point_is_no_ending_where_games_end_otherwise():
    game = [("Score 0",), *[("Score 0", "Toca aqui")] * 2, *((f"Score {each}",) for each in (0, 10, 20, 30))]
    footage = footage_of(game + [("Score 30", "Game over")] * 2)
    endings = endings_in(
        footage, (range(1, 3), {"is_left": True, "left_by": "left"}), (range(7, 9), {"is_dead": True})
    )
    assert [screen.phase for screen in endings.screens] == ["over", "waiting"]


def test_a_text_under_which_points_were_won_all_along_is_no_ending():
    game = [("Score 0",), *((f"Score {each}", "Floors") for each in range(8)), ("Score 0",), ("Score 1",)]
    assert not endings_in(footage_of(game), (range(1, 9), {"is_left": True})).stops


def test_a_game_that_was_lost_at_once_does_not_make_its_ending_part_of_play():
    lost = ("Score 0", "Game over")
    footage = footage_of([("Score 0",), ("Score 0",), lost, lost], [("Score 0",), lost])
    footage.log.times[-1] -= 0.6
    assert [sign.matches_keyword for sign in endings_in(footage, (range(2, 4), {"is_dead": True})).signs] == [
        True
    ]


def test_a_player_who_waits_before_an_ending_in_words_is_not_over():
    game = [("Score 0",), ("Score 1",), *[("Score 2",)] * 4, *[("Score 2", "Game over")] * 2]
    left = {"is_left": True, "left_by": "space"}
    footage = footage_of([*game, ("Score 0",), ("Score 0",), ("Score 1",), ("Score 1",)])
    endings = endings_in(footage, (range(3, 6), left), (range(6, 8), left))
    assert [sign.matches_keyword for sign in endings.signs] == [True] and not endings.still_seconds


@pytest.mark.parametrize(("left_by", "later"), [("space", ["space"]), ("enter", []), (None, [])])
def test_a_restart_that_leads_to_the_second_start_screen_skips_the_first(left_by, later):
    footage = footage_of([("",)] * 8)
    footage.stops += [ending := Stop(range(2, 4), 3, (), True, "r"), Stop(range(4, 6), 4, (), True, left_by)]
    start = Start((Step(1, "enter", None), Step(1, "space", None)))
    steps = steps_after_restart(footage, Endings(stops=[ending], restart="r"), start)
    assert [step.control for step in steps] == later


def test_a_dead_picture_is_an_ending_though_the_game_was_never_seen_to_run_by_itself():
    footage = footage_of([*[("Score 0",)] * 3, *[("Score 1",)] * 5])
    assert endings_in(footage, (range(3, 8), {"is_dead": True}), runs_by_itself=False).still_seconds


@pytest.mark.parametrize("gap", [0, 5])
def test_a_score_in_the_corner_of_a_canvas_is_read_within_that(gap):
    page = Image.new("RGB", (400, 200), "white")
    ImageDraw.Draw(page).rectangle((50, 8, 350, 199), "#70c5ce")
    ImageDraw.Draw(page).text((50 + gap, 53), "0", "white", font("DejaVuSans", 45), "ls")
    footage = Footage()
    footage.begin_take()
    for second in range(3):
        footage.add(second, np.asarray(page))
    readouts = Readouts(footage, words.TextReader())
    readouts.search(2, (0, 0, 400, 200), (50, 8, 301, 192))
    (score,) = readouts.ranked()
    assert (score.sensor.table["area"][0], set(score.values.values())) == (50, {0})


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
    frames = [court(*pair[:: -1 if side else 1]) for pair in pairs]
    frames[0][45:70, 105:125] = 255  # Something passes one of the zeros.
    own, other = find_sides(frames, (0, 0, 320, 160))
    assert [*zip(own.sensor.values, other.sensor.values, strict=True)][1:] == pairs[1:]
    assert (own.sensor.table["x"] > 160) == side


def test_a_high_score_is_no_opponent():
    pairs = [(0, 0), (0, 1), (4, 0), (4, 2), (4, 0), (4, 1)]
    assert find_sides([court(*pair) for pair in pairs for _ in range(3)], (0, 0, 320, 160)) is None


def test_two_zeros_that_never_rise_are_not_a_match():
    assert find_sides([court(0, 0)] * 3, (0, 0, 320, 160)) is None


def test_a_faint_label_in_a_corner_of_a_large_page_is_found():
    page = Image.new("L", (1024, 720), 134)
    ImageDraw.Draw(page).rectangle((30, 30, 990, 670), 19)
    ImageDraw.Draw(page).text((48, 696), "Length: 1", 255, font("DejaVuSans", 14), "ls")
    footage = Footage()
    footage.begin_take()
    for second in range(3):
        footage.add(second, np.asarray(page.convert("RGB")))
    assert best_readout(footage).name == "length"


@pytest.mark.parametrize(("label", "is_landmark"), [("Your score so far: ", True), ("", False)])
def test_a_score_is_a_landmark_only_by_its_label(label, is_landmark):
    log = FrameLog()
    for time, score in enumerate((0, 4, 12, 36, 72, 88, 140, 272, 516)):
        picture = np.zeros((30, 220, 3), np.uint8)
        cv2.putText(picture, f"{label}{score}", (4, 20), cv2.FONT_HERSHEY_PLAIN, 1, (255, 255, 255))
        log.add(time, picture)
    assert stays_alike(Clip(log, View(0, 0, 1, (220, 30))), range(9), (0, 0, 220, 30)) == is_landmark


@pytest.mark.parametrize("move", ["left", "right", "a", "w"])
def test_the_first_move_of_the_next_game_is_not_taken_for_the_restart(move):
    footage = Footage()
    footage.begin_take()
    for frame in range(30):
        picture = np.zeros((100, 200, 3), np.uint8)
        cv2.putText(picture, "GAME OVER" * (10 <= frame < 20), (10, 50), 0, 1, (255, 255, 255), 2)
        footage.add(frame / 5, picture)
    sign = Sign(footage[10][20:60, 5:195], (0, 15, 200, 50))
    presses = [Press(3.85, "space"), Press(3.95, move)]
    StopFinder(footage, footage.takes[0].frames, presses, TextReader()).add_stops([sign], None)
    assert footage.stops[0].left_by == "space"


def test_a_label_that_shows_from_just_after_the_opening_on_is_no_stop_of_a_showing():
    footage = footage_of([(), (), *[("", "Distance")] * 28])
    StopFinder(footage, footage.takes[0].frames, [], TextReader()).add_stops([], None)
    assert len(footage.unstopped) == 30


def test_the_first_move_is_not_taken_for_the_start_of_a_screen_that_fades_late():
    showing = Showing(FrameLog(segments=[0]))
    for frame in range(40):
        picture = np.zeros((100, 260, 3), np.uint8)
        cv2.putText(picture, "NEW GAME" * (frame < 14), (10, 50), 0, 1, (255, 255, 255), 2)
        showing.log.add(frame / 10, picture)
        showing.held.append(InputState.holding(*{10: ["enter"], 12: ["down"]}.get(frame, [])))
    assert shown_start(showing, TextReader())[0].controls == ["enter"]


def test_the_ending_of_a_first_game_that_was_lost_at_once_is_no_start_screen():
    showing = Showing(FrameLog(segments=[0]))
    for frame in range(70):
        picture = np.zeros((100, 260, 3), np.uint8)
        cv2.putText(picture, "NEW GAME" * (frame < 12), (10, 30), 0, 1, (255, 255, 255), 2)
        cv2.putText(picture, "GAME OVER" * (20 <= frame < 42), (10, 80), 0, 1, (255, 255, 255), 2)
        showing.log.add(frame / 10, picture)
        showing.held.append(InputState.holding(*{10: ["enter"], 40: ["up"]}.get(frame, [])))
    assert shown_start(showing, TextReader())[0].controls == ["enter"]
