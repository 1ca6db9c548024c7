import warnings

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

from screenbot import BadInputError
from tests.cluster import browsers_of
from tests.stages.test_conformance import SELF_CONTAINED
from tests.support import BREEZE, eventually, still_running

LEFT = 1


def breeze(**arguments):
    return gymnasium.make("screenbot.gym:screenbot/game-v0", game=BREEZE, **arguments)


def play_out(env, decide):
    observation, _ = env.reset(seed=1)
    total, terminated, truncated = 0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(decide(observation))
        total += reward
    return observation, total, terminated, info


def assert_conforms(env):
    with env, warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # The checker only warns of what is nearly the same.
        check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", SELF_CONTAINED)
def test_a_bundled_game_passes_gymnasiums_checks(name):
    assert_conforms(gymnasium.make(f"screenbot.gym:screenbot/{name}-v0"))


def test_a_folder_gives_pixels_and_takes_a_bit_for_each_button():
    with breeze(obs_type="pixels", action_type="multi_binary", render_mode="rgb_array") as env:
        check_env(env.unwrapped)
        picture, *_ = play_out(env, lambda _: np.array([1, 0], np.int8))
        assert np.array_equal(env.render(), picture)
    assert picture.shape == (120, 240, 3)
    assert picture[20, 20].tolist() == [255, 0, 0]
    assert picture[65, 14].tolist() == [255, 255, 255]


def test_dying_is_apart_from_running_out_of_time_and_rewards_add_up_to_the_fitness():
    with breeze(seconds=4, fitness={"seconds": 2}) as env:
        place, total, terminated, info = play_out(env, lambda _: 0)
        assert (terminated, info["end"]) == (True, "over")
        assert place[0] == pytest.approx(0.88, abs=0.03)
        assert total == pytest.approx(2 * info["measures"]["seconds"])
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)
        _, total, terminated, info = play_out(env, lambda place: LEFT * int(place[0] > 0))
        assert (terminated, info["end"], total) == (False, "limit", pytest.approx(8, abs=0.1))


def test_each_point_is_paid_on_its_own_step_in_a_game_that_training_looks_at_less_often():
    with gymnasium.make("screenbot.gym:screenbot/dino-v0") as env:
        env.reset(seed=1)
        rewards = [env.step(0)[1] for _ in range(30)]
    assert set(rewards[1:]) == {0, 1}  # The first holds all that was scored before it.


def test_a_lost_browser_truncates_the_episode_and_the_next_reset_starts_another():
    def browsers():
        return [each for each in browsers_of(psutil.Process()) if each not in before]

    before = psutil.Process().children()
    with breeze() as env:
        first, _ = env.reset(seed=1)
        (browser,) = browsers()
        processes = [browser, *browser.children(recursive=True)]
        browser.kill()
        eventually(lambda: not still_running(processes))  # The page answers until its own process ends.
        *_, terminated, truncated, info = env.step(0)
        assert (terminated, truncated, info["end"]) == (False, True, "lost")
        assert np.array_equal(env.reset(seed=1)[0], first)
        with pytest.raises(BadInputError, match=r"action 4 is not in Discrete\(4\)"):
            env.step(4)
    assert not browsers()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"obs_type": "rgb"}, "Choose from None, 'sensors', 'pixels'"),
        ({"observation": "magic"}, "Choose from place"),
        ({"fitness": {"magic": 1}}, "Choose from score, seconds, won"),
        ({"seconds": 0}, "above 0"),
        ({"stage": "magic"}, "stage"),
    ],
)
def test_a_bad_argument_is_named(arguments, words):
    with pytest.raises(BadInputError, match=words):
        breeze(**arguments)
