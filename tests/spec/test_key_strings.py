import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.spec.key_strings import (
    MAX_CHARACTERS,
    KeySequence,
    Step,
    format_keys,
    joined,
    letters,
    parse_keys,
    timeline_steps,
)

ACTIONS = ("q", "w", "o", "p")
steps = st.lists(st.builds(Step, st.frozensets(st.sampled_from(ACTIONS)), st.integers(1, 999)), max_size=6)


def written(part):
    return " ".join(f"{''.join(a for a in ACTIONS if a in held) or '-'}:{ms}" for held, ms in part)


@pytest.mark.parametrize(
    ("text", "opening", "loop"),
    [
        ("Q+qW+wO+oP+p", "", "q:150 w:150 o:150 p:150"),
        ("Q140qW160w", "", "q:140 w:160"),
        ("Q++20q+", "", "q:320 -:150"),
        (" Q 140 q\r\n\tW160w\n", "", "q:140 w:160"),
        ("O100o/Q140qW160w", "o:100", "q:140 w:160"),
        ("O100/Q140q60", "o:100", "qo:140 o:60"),
        ("Q10qW20", "q:10", "w:20 qw:10"),
        ("Q500/", "q:500", ""),
        ("AHPP", "", "q:150 wo:150 -:300"),
    ],
)
def test_a_string_means_what_the_notation_says(text, opening, loop):
    assert tuple(map(written, parse_keys(text, ACTIONS))) == (opening, loop)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Q+qX+", "'X' at position 4"),
        ("Q 1.5q", "'.' at position 4"),
        ("Q-5", "'-' at position 2"),
        ("Q٣", "at position 2"),
        ("Q+/W+/+", "the / at position 6"),
        ("Q" + "9" * 5000, "the wait at position 2"),
        ("", "without a wait"),
        ("QW", "without a wait"),
        ("Q+/q0", "without a wait"),
        ("+" * (MAX_CHARACTERS + 1), "longer than 100,000"),
    ],
    ids=lambda each: ascii(each[:12]),
)
def test_a_fault_is_named_with_its_position(text, message):
    with pytest.raises(ValueError, match=message):
        parse_keys(text, ACTIONS)


@given(steps, steps)
def test_any_sequence_comes_back_from_its_string(opening, loop):
    sequence = KeySequence(joined(opening), joined(loop))
    if opening or loop:
        assert parse_keys(format_keys(sequence, ACTIONS), ACTIONS) == sequence


@given(st.text("QWOPqwop+/015 x", max_size=20))
def test_any_text_is_refused_or_round_trips(text):
    try:
        sequence = parse_keys(text, ACTIONS)
    except ValueError:
        return
    assert parse_keys(format_keys(sequence, ACTIONS), ACTIONS) == sequence


def test_each_action_takes_the_first_free_letter_of_its_name():
    assert list(letters(["left", "lift", "2", "a"]).values()) == ["L", "I", "A", "B"]


def test_a_timeline_becomes_steps():
    changes = [(0, ["q"]), (0.1, ["q"]), (0.25, [])]
    assert written(timeline_steps(changes, 0.3)) == "q:250 -:50"
