import pytest

from screenbot.calibrate.explore.layout import read_layout
from screenbot.stages.browser.elements import Element

WINDOW = (0, 0, 1000, 700)
CANVAS = Element("canvas", (300, 0, 400, 400), "top")
BESIDE, ON_THE_GAME = (20, 100, 160, 30), (400, 100, 160, 30)


@pytest.mark.parametrize(
    ("words", "box", "has_canvas", "may_click"),
    [
        ("Start", BESIDE, True, True),
        ("Play again!", BESIDE, True, True),
        ("Continue for $0.99", BESIDE, True, False),
        ("Start/Pause", BESIDE, True, True),
        ("Play or buy", BESIDE, True, False),
        ("Delete my save", BESIDE, True, False),
        ("Start your free trial", BESIDE, True, False),
        ("", BESIDE, True, False),
        ("Classic mode", ON_THE_GAME, True, True),
        ("Buy gems", ON_THE_GAME, True, False),
        ("New game", BESIDE, False, True),
        ("7", BESIDE, False, True),
        ("Konto löschen", BESIDE, False, False),
    ],
)
def test_only_the_game_and_what_starts_it_may_be_clicked(words, box, has_canvas, may_click):
    button = Element("button", box, "top", words)
    assert read_layout([button, *[CANVAS] * has_canvas], WINDOW).may_click(button.centre) == may_click


def test_no_click_lands_on_or_beside_a_link():
    layout = read_layout([Element("link", (100, 100, 50, 20), "top", "Play")], WINDOW)
    assert [layout.may_click((x, 110)) for x in (90, 98, 120, 160)] == [True, False, False, True]


def test_the_game_is_the_canvas_in_the_largest_frame():
    frames = [
        Element("frame", box, "top") for box in ((0, 0, 800, 600), (50, 50, 700, 500), (820, 0, 160, 600))
    ]
    assert read_layout(frames, WINDOW).surface == (50, 50, 700, 500)
    assert read_layout([*frames, CANVAS], WINDOW).surface == CANVAS.box
