"""Input states, the events between them, and calibrations that use the mouse."""

import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screenbot.spec.errors import BadInputError
from screenbot.spec.inputs import MOUSE, NO_INPUT, InputState, input_events, nearest_inside, with_pointer
from screenbot.spec.protocols import Action
from screenbot.store.games import load_game

SIZE = (200, 100)
POINTS = st.sampled_from([(0, 0), (5, 7), (199, 99)])
STATES = st.builds(
    lambda buttons, pointer: InputState.holding(*buttons, pointer=pointer),
    st.lists(st.sampled_from(["a", "space", MOUSE]) | POINTS, max_size=3),
    POINTS,
)
CALIBRATION = """
title = "Paint"
size = [200, 100]
source = { viewport = [200, 100], at = [0, 0] }
phases = [{ phase = "playing" }]
"""


def events_through(*states):
    pairs = zip((NO_INPUT, *states), states, strict=False)
    return [(event.kind, event.target) for pair in pairs for event in input_events(*pair)]


def calibration(*lines):
    Path("paint").mkdir()
    Path("paint/game.toml").write_text(CALIBRATION + "\n".join(lines))
    return load_game("paint").calibration


@settings(max_examples=200)
@given(STATES | st.just(NO_INPUT), STATES | st.just(NO_INPUT))
def test_applying_the_events_gives_the_next_state(before, after):
    keys, pointer, mouse_down = set(before.keys), before.pointer, before.mouse_down
    for time, kind, target in input_events(before, after, 3):
        assert time == 3
        if kind == "move":
            assert target != pointer
            pointer = target
        elif isinstance(target, str):
            assert (target in keys) == (kind == "up")
            keys ^= {target}
        else:
            assert (target, mouse_down) == (pointer, kind == "up")
            mouse_down = not mouse_down
    assert (keys, pointer, mouse_down) == (after.keys, after.pointer or before.pointer, after.mouse_down)
    assert input_events(after, after) == []


@given(st.lists(st.tuples(st.integers(0, 199), st.integers(0, 99)), min_size=2, max_size=6, unique=True))
def test_a_drag_is_one_press_then_moves_then_one_release(path):
    held = [InputState.holding(MOUSE, pointer=point) for point in path[:-1]]
    first, *moves = [("move", point) for point in path]
    expected = [first, ("down", path[0]), *moves, ("up", path[-1])]
    assert events_through(*held, InputState(pointer=path[-1])) == expected


def test_a_change_between_fixed_clicks_is_two_clicks():
    points = (1, 2), (30, 40)
    expected = [(kind, point) for point in points for kind in ("move", "down", "up")]
    assert events_through(*map(InputState.holding, points), NO_INPUT) == expected


@pytest.mark.parametrize(
    ("point", "pixel"),
    [
        ((10.4, 20.6), (10, 21)),
        ((-5, 100), (0, 99)),
        ((199.9, -0.9), (199, 0)),
        ((math.inf, -math.inf), (199, 0)),
        ((math.nan, 50), (0, 50)),
    ],
)
def test_a_point_is_moved_to_the_nearest_pixel_of_the_game(point, pixel):
    assert nearest_inside(point, SIZE) == pixel


@given(st.floats(), st.floats(), st.floats(1, 1000), st.floats(1, 1000))
def test_no_point_ends_up_outside_the_game(x, y, width, height):
    column, row = nearest_inside((x, y), (width, height))
    assert 0 <= column <= width - 1
    assert 0 <= row <= height - 1


def test_a_press_with_no_place_happens_at_the_last_one():
    assert with_pointer(InputState.holding(MOUSE), (5, 7), SIZE).pointer == (5, 7)
    assert with_pointer(NO_INPUT, (5, 7), SIZE) == NO_INPUT


def test_a_game_with_a_pointer_needs_no_buttons_and_holds_the_pointer_at_its_edge():
    paint = calibration("pointer = true")
    assert paint.uses_mouse
    assert paint.input_state(Action(pointer=(500, -3))) == InputState(pointer=(199, 0))


def test_a_mouse_button_is_pressed_at_the_pointer_and_is_not_a_key():
    paint = calibration(
        "pointer = true", 'actions = ["draw", "undo"]', 'buttons = { draw = "mouse", undo = "z" }'
    )
    state = paint.input_state(Action(frozenset(["draw", "undo"]), (5, 7)))
    assert state == InputState(frozenset("z"), (5, 7), mouse_down=True)
    assert load_game("paint").page.keys == ["z"]


@pytest.mark.parametrize(("button", "uses_mouse"), [('"mouse"', True), ("[5, 7]", True), ('"z"', False)])
def test_a_calibration_knows_whether_its_buttons_use_the_mouse(button, uses_mouse):
    assert calibration('actions = ["draw"]', f"buttons.draw = {button}").uses_mouse == uses_mouse


def test_a_game_with_neither_actions_nor_a_pointer_is_refused():
    with pytest.raises(BadInputError, match=r"actions: .*pointer = true"):
        calibration()
