"""The Q policy's rules, its pointer, and the limits on its weights."""

import base64
import zlib

import numpy as np
import pytest

from screenbot.learning.rl.choices import choice_symmetries, list_choices
from screenbot.policies.q_policy import QPolicy
from screenbot.policies.scene_features import Symmetry
from screenbot.spec.arrays import Array
from screenbot.spec.calibration import Calibration
from screenbot.spec.errors import BadInputError
from screenbot.spec.protocols import Action, Observation
from screenbot.spec.q_policy import Choice, QPolicySpec, Rule
from screenbot.store.files import validated
from tests.scenes import SCENE, picture

CALIBRATION = Calibration(
    title="",
    size=SCENE.size,
    source={"viewport": SCENE.size, "at": (0, 0)},
    phases=[{"phase": "playing"}],
    buttons={"left": "left", "right": "right", "click": "mouse"},
    actions=("left", "right", "click"),
    pointer=True,
)
CHOICES = (Choice(), Choice(buttons=("left",)), Choice(buttons=("right",)), Choice(buttons=("click",), aim=2))
SPEC = QPolicySpec(scene=SCENE, choices=CHOICES)


def actions(pictures, **changes):
    policy = QPolicy(SPEC.model_copy(update=changes), CALIBRATION)
    return [policy.act(Observation(0, {}, {"game": each})) for each in pictures]


def test_a_rule_steers_toward_its_kind():
    taken = actions([picture((30, 50), (x, 10)) for x in (10, 30, 50)], rule=Rule(follow=2))
    assert [set(action.buttons) for action in taken] == [{"left"}, set(), {"right"}]


@pytest.mark.parametrize(("row", "least_cells", "first"), [(50, 0, 5), (40, 0, None), (50, 10, None)])
def test_a_rule_dodges_only_what_is_large_and_about_to_hit(row, least_cells, first):
    pictures = [picture((10, 50), (x, row)) for x in range(40, 15, -3)]
    taken = actions(pictures, rule=Rule(dodge="left", lead=4, least_cells=least_cells))
    assert next((step for step, action in enumerate(taken) if action.buttons), None) == first


def test_a_click_goes_to_the_object_and_is_released_in_place():
    pressed, released = actions([picture((30, 50), (12, 20))] * 2, rule=Rule(cycle=(3,)))
    assert (pressed, released) == (Action(frozenset(["click"]), (12, 20)), Action())


@pytest.mark.parametrize(("bonus", "held"), [(0, {"right"}), (2, set())])
def test_the_network_replaces_the_rule_only_by_more_than_the_bonus(bonus, held):
    layer = np.zeros((SPEC.input_count - SPEC.object_input_count + 1, len(CHOICES)))
    layer[-1, 2] = 1
    assert (
        actions([picture((30, 50))], layers=(Array.of(layer, "float16"),), rule_bonus=bonus)[0].buttons
        == held
    )


def packed(data):
    return base64.b64encode(zlib.compress(data)).decode()


@pytest.mark.parametrize(
    ("shape", "data", "message"),
    [
        ((8000, 8000), packed(b""), "more than 2,000,000 values"),
        ((2, 2), packed(bytes(10_000_000)), "does not match its shape"),
        ((2, 2), "not base64", "damaged"),
        ((1, 1), packed(np.array([np.nan], "<f2").tobytes()), "not a finite number"),
        ((2, 4), packed(bytes(16)), r"layers.0 needs \d+ rows, not 2"),
    ],
    ids=["huge", "bomb", "damaged", "nan", "shape"],
)
def test_weights_from_a_stranger_are_checked(shape, data, message):
    given = SPEC.model_dump() | {"layers": [{"shape": shape, "type": "float16", "data": data}]}
    with pytest.raises(BadInputError, match=message):
        validated(QPolicySpec, given, "genome.json")


def test_object_layers_must_fit_the_scene():
    layer = Array.of(np.zeros((SPEC.input_count - SPEC.object_input_count + 1, len(CHOICES))), "float16")
    given = dict(SPEC) | {"layers": [layer], "object_layers": [Array.of(np.zeros((3, 4)), "float16")]}
    with pytest.raises(BadInputError, match="object_layers do not lead"):
        validated(QPolicySpec, given, "genome.json")


def test_a_network_that_is_stuck_on_a_still_picture_tries_other_keys():
    layer = np.zeros((SPEC.input_count - SPEC.object_input_count + 1, len(CHOICES)))
    taken = actions([picture((30, 50))] * 50, layers=(Array.of(layer, "float16"),))
    assert set(taken[:15]) == {Action()}
    assert {name for action in taken for name in action.buttons} == {"left", "right"}


def test_a_game_with_no_direction_keys_is_steered_by_places_of_the_pointer_which_mirror_each_other():
    calibration = CALIBRATION.model_copy(update={"actions": ("click",)})
    choices = list_choices(calibration, SCENE)
    left, right = (choices.index(Choice(buttons=("click",), place=(x, 50))) for x in (5, 95))
    assert choice_symmetries(calibration, SCENE, choices)[Symmetry(flip_x=True)][left] == right
    [action] = actions([picture((30, 50), (12, 20))], choices=choices, rule=Rule(cycle=(left,)))
    width, height = SCENE.size
    assert (action.buttons, action.pointer) == ({"click"}, ((width - 1) / 20, (height - 1) / 2))
    assert not any(each.place for each in list_choices(CALIBRATION, SCENE))
