import logging
from pathlib import Path

import pytest

import screenbot
from screenbot.learning.algorithm import FitInputs
from screenbot.learning.imitation import imitate
from screenbot.learning.imitation.key_strings import recorded_strings, typical_stride, with_recorded_seeds
from screenbot.learning.settings import TrainRequest, plan_run
from screenbot.policies.factory import build_policy
from screenbot.spec.errors import BadInputError
from screenbot.spec.key_strings import format_keys, parse_keys
from screenbot.spec.protocols import Observation
from screenbot.spec.training import Training
from screenbot.store.games import load_game
from screenbot.store.genomes import read_genome
from tests.catch import FOLDER, copy_of_catch
from tests.catch.recorded import follower, record_catch

RELEASED = Path(__file__).parents[2] / "released"

GAME = load_game(FOLDER)
ACTIONS = GAME.calibration.actions


def only_left(paddle, ball):
    return ("left",) if ball < paddle else ()


def pacing(paddle, ball):
    return ("left",) if paddle == 100 else ("right",)


@pytest.mark.browser
def test_a_clone_plays_the_real_game_and_evolution_goes_on_from_it(caplog):
    caplog.set_level(logging.INFO, "screenbot")
    Path("long.toml").write_text("seconds = 6")
    common = {"workers": 1, "seed": 1, "config": "long.toml"}
    result = screenbot.train(FOLDER, learner="imitate", recordings=[record_catch("take")], **common)
    clone = read_genome(result.champion)
    assert result.generation == 1
    assert result.champion_fitness > 5.5  # Standing still lasts about a second.
    assert clone.trained.settings["reaction_seconds"] == 0
    assert min(clone.trained.settings["recall"].values()) > 0.85
    assert "Recall on 1 held-out episode" in caplog.text

    evolved = screenbot.train(FOLDER, genome=result.run, generations=1, seconds=1, workers=1)
    assert read_genome(evolved.champion).sensors == clone.sensors


@pytest.mark.parametrize(
    ("recording", "learner", "message"),
    [
        (None, "imitate", "--from DIR. `screenbot record catch`"),
        ({"teacher": only_left}, "imitate", r"never use right \(the Right key\). Record some play"),
        ({"teacher": lambda *_: ()}, "imitate", "never use left .* or right"),
        ({"frames": 5}, "imitate", "only 0.6 s of play. Record a few minutes"),
        ({"frames": 0}, "imitate", "holds no frames"),
        ({"frames": 1}, "neat", "takes no --from. Use --learner model"),
    ],
)
def test_recordings_that_will_not_do_say_what_to_record(recording, learner, message):
    recordings = [record_catch("take", **{"frames": 30} | recording)] if recording else []
    with pytest.raises(BadInputError, match=message):
        screenbot.train(FOLDER, learner=learner, recordings=recordings, stage="stepped", workers=1)


@pytest.mark.parametrize(("player", "played"), [("genome", "rL50lR50"), ("person", "lR50rL50")])
def test_a_recording_becomes_its_key_string_and_its_stride(player, played):
    whole, stride = recorded_strings(GAME, [record_catch("take", pacing, 1, 21, player=player)], ACTIONS)
    assert parse_keys(whole, ACTIONS).loop == parse_keys(stride, ACTIONS).loop * 10
    assert stride == played


@pytest.mark.browser
def test_a_game_that_is_learned_from_its_picture_is_not_imitated_blindly():
    with pytest.raises(BadInputError, match="screenbot train orchard --from mine"):
        screenbot.train(
            RELEASED / "calibration/orchard",
            learner="imitate",
            recordings=["mine"],
            source=str(RELEASED / "orchard.html"),
        )


def test_a_game_that_is_played_by_key_strings_is_imitated_by_one():
    game = load_game(copy_of_catch(changes={"[training]": '[training]\nlearner = "keys"'}))
    take = record_catch("take", pacing, 1, 21)
    plan = plan_run(
        game, TrainRequest(overrides={"learner": "imitate"}, recordings=[take], launch={"stage": "stepped"})
    )
    assert imitate(FitInputs(plan.game, plan.settings, [take])).controller.kind == "keys"


def test_the_stride_is_the_median_one_after_the_opening():
    steps = parse_keys("R500r L90l R100r L110l R100r L400l R100r L30l 10 L30l", ACTIONS).loop
    assert format_keys(typical_stride(steps), ACTIONS).replace("r", "").replace("l", "") == "R500/L110R100"


def test_recordings_seed_the_key_string_learner():
    training = Training.model_validate({"learner": "keys", "keys": {"seeds": ["L100l100"]}})
    seeds = with_recorded_seeds(GAME, training, [record_catch("take", pacing, 1, 21)]).keys.seeds
    assert (seeds[0], seeds[2]) == ("L100l100", "rL50lR50")


def clone_of_pointer(actions, teacher, aim):
    changes = {'actions = ["left", "right"]': f"actions = {actions}\npointer = true"}
    game = load_game(copy_of_catch(changes=changes))
    plan = plan_run(game, TrainRequest(overrides={"learner": "imitate"}, seed=1, launch={"stage": "stepped"}))
    genome = imitate(FitInputs(game, plan.settings, [record_catch("take", teacher, aim=aim)]))
    return build_policy(genome, game.calibration)


@pytest.mark.parametrize(("actions", "teacher"), [(["left", "right"], follower), ([], lambda *_: ())])
def test_a_clone_points_where_its_teacher_did(actions, teacher):
    policy = clone_of_pointer(actions, teacher, lambda ball: (ball, 100 - ball // 4))
    for ball, button in ((50, "left"), (150, "right")):
        policy.reset(0)
        action = policy.act(Observation(0, {"paddle.x": 100, "ball.x": ball}))
        assert action.pointer == pytest.approx((ball, 100 - ball // 4), abs=5)
        assert action.buttons == {button}.intersection(actions)


def test_recordings_without_a_pointer_are_refused_for_a_game_that_has_only_a_pointer():
    with pytest.raises(BadInputError, match="never move the pointer"):
        clone_of_pointer([], lambda *_: (), None)


def test_a_game_with_only_a_pointer_has_no_key_strings():
    game = load_game(copy_of_catch(changes={'actions = ["left", "right"]': "pointer = true"}))
    with pytest.raises(BadInputError, match="cannot move the pointer"):
        recorded_strings(game, [record_catch("take", frames=3)], ())
