import pytest

from screenbot.vision.numbers import parse_number

WRITTEN = {
    "00048": 48,
    "1,260": 1260,
    "1 260": 1260,
    "1\u202f260": 1260,
    "1'260": 1260,
    "1.260.000": 1_260_000,
    "12,34,567": 1_234_567,
    "1,260.5": 1260.5,
    "1.260,5": 1260.5,
    "1,5": 1.5,
    "0,125": 0.125,
    "1.3k": 1300,
    "1,3 K": 1300,
    "2.125M": 2_125_000,
    "1.2e6": 1_200_000,
    "120m": 120,
    "5 kills": 5,
    "3 km": 3,
    "-0.9 metres": -0.9,
    "\u22127": -7,
    "P1-20": 1,
    "$1,200": 1200,
    "1:23": 83,
    "01:02:03": 3723,
    "0:07.25": 7.25,
    "2m 05s": 125,
    "12/20": 12,
    "Score: 35, Level: 1": 35,
    "x15": 15,
    "GAME OVER": None,
    "1.2.3": None,
}


@pytest.mark.parametrize("text", WRITTEN)
def test_a_number_is_parsed_as_games_write_it(text):
    assert parse_number(text) == WRITTEN[text]


def test_the_decimal_mark_settles_three_digits_after_a_separator():
    assert [parse_number("1.260", decimal=mark) for mark in (None, ".", ",", "none")] == [
        1.26,
        1.26,
        1260,
        1260,
    ]
    assert [parse_number("1,260", decimal=mark) for mark in (None, ".", ",", "none")] == [
        1260,
        1260,
        1.26,
        1260,
    ]


def test_a_label_picks_one_of_several_numbers():
    assert parse_number("High score 900 Scoro: 35, Level: 1", "Score") == 35
    assert parse_number("GAME OVER: 30", "Score") == 30
    assert parse_number("Lives 3 Level 1", "Score") is None
