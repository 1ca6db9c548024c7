import logging
from pathlib import Path

import pytest

import screenbot
from screenbot.learn.imitation.key_strings import recorded_strings, seeded, typical_stride
from screenbot.spec.errors import BadInputError
from screenbot.spec.key_strings import format_keys, parse_keys
from screenbot.spec.training import Training
from screenbot.store.games import load_game
from screenbot.store.genomes import read_genome
from tests.catch import FOLDER
from tests.catch.recorded import record_catch

GAME = load_game(FOLDER)
ACTIONS = GAME.calibration.actions


def only_left(paddle, ball):
    return ("left",) if ball < paddle else ()


def pacing(paddle, ball):
    return ("left",) if paddle == 100 else ("right",)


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
        ({"looks": 5}, "imitate", "only 0.6 s of play. Record a few minutes"),
        ({"looks": 0}, "imitate", "holds no frames"),
        ({"looks": 1}, "neat", "takes no --from. Use --learner imitate"),
    ],
)
def test_recordings_that_will_not_do_say_what_to_record(recording, learner, message):
    recordings = [record_catch("take", **{"looks": 30} | recording)] if recording else []
    with pytest.raises(BadInputError, match=message):
        screenbot.train(FOLDER, learner=learner, recordings=recordings, workers=1)


@pytest.mark.parametrize(("player", "played"), [("genome", "rL50lR50"), ("person", "lR50rL50")])
def test_a_recording_becomes_its_key_string_and_its_stride(player, played):
    whole, stride = recorded_strings(GAME, [record_catch("take", pacing, 1, 21, player=player)], ACTIONS)
    assert parse_keys(whole, ACTIONS).loop == parse_keys(stride, ACTIONS).loop * 10
    assert stride == played


def test_the_stride_is_the_median_one_after_the_opening():
    steps = parse_keys("R500r L90l R100r L110l R100r L400l R100r L30l 10 L30l", ACTIONS).loop
    assert format_keys(typical_stride(steps), ACTIONS).replace("r", "").replace("l", "") == "R500/L110R100"


def test_recordings_seed_the_key_string_learner():
    training = Training.model_validate({"learner": "keys", "keys": {"seeds": ["L100l100"]}})
    seeds = seeded(GAME, training, [record_catch("take", pacing, 1, 21)]).keys.seeds
    assert (seeds[0], seeds[2]) == ("L100l100", "rL50lR50")
