import warnings

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

from screenbot import BadInputError
from screenbot.env.study import Amount
from screenbot.gym import OBJECT_COLUMNS
from tests.cluster import browsers_of
from tests.stages.test_conformance import SELF_CONTAINED
from tests.support import BREEZE, ROOT, copy_of_breeze, eventually, still_running

LEFT = 1


def breeze(game=BREEZE, **arguments):
    return gymnasium.make("screenbot.gym:screenbot/game-v0", game=game, **arguments)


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
@pytest.mark.browser
def test_a_bundled_game_passes_gymnasiums_checks(name):
    assert_conforms(gymnasium.make(f"screenbot.gym:screenbot/{name}-v0"))


def test_a_folder_gives_pixels_and_takes_a_bit_for_each_button(in_memory):
    with breeze(obs_type="pixels", action_type="multi_binary", render_mode="rgb_array") as env:
        check_env(env.unwrapped)
        picture, *_ = play_out(env, lambda _: np.array([1, 0], np.int8))
        assert np.array_equal(env.render(), picture)
    assert picture.shape == (120, 240, 3)
    assert picture[20, 20].tolist() == [255, 0, 0]
    assert picture[65, 14].tolist() == [255, 255, 255]


def test_dying_is_apart_from_running_out_of_time_and_rewards_add_up_to_the_fitness(in_memory):
    with breeze(seconds=4, fitness={"seconds": 2}) as env:
        place, total, terminated, info = play_out(env, lambda _: 0)
        assert (terminated, info["end"]) == (True, "over")
        assert place[0] == pytest.approx(0.88, abs=0.03)
        assert total == pytest.approx(2 * info["measures"]["seconds"])
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)
        _, total, terminated, info = play_out(env, lambda place: LEFT * int(place[0] > 0))
        assert (terminated, info["end"], total) == (False, "limit", pytest.approx(8, abs=0.1))


@pytest.mark.browser
def test_each_point_is_paid_on_its_own_step_in_a_game_that_training_reads_less_often():
    with gymnasium.make("screenbot.gym:screenbot/dino-v0") as env:
        env.reset(seed=1)
        rewards = [env.step(0)[1] for _ in range(30)]
    assert set(rewards[1:]) == {0, 1}  # The first holds all that was scored before it.


@pytest.mark.browser
def test_a_lost_browser_truncates_the_episode_and_the_next_reset_starts_another():
    def browsers():
        return [each for each in browsers_of(psutil.Process()) if each not in before]

    before = psutil.Process().children(recursive=True)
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
        ({"obs_type": "rgb"}, "Choose from None, 'sensors', 'objects', 'pixels'"),
        ({"observation": "magic"}, "Choose from place"),
        ({"fitness": {"magic": 1}}, "Choose from score, seconds, won"),
        ({"image_size": (513, 64)}, "image_size.*512"),
        ({"image_size": (64, 64), "obs_type": "sensors"}, "image_size is for"),
        ({"seconds": 0}, "above 0"),
        ({"stage": "magic"}, "stage"),
    ],
)
def test_a_bad_argument_is_named(arguments, words):
    with pytest.raises(BadInputError, match=words):
        breeze(**arguments)


def test_image_size_gives_a_small_image_that_shows_the_block(in_memory):
    assert_conforms(breeze(image_size=(24, 12)))
    with breeze(image_size=(24, 12)) as env:
        image, _ = env.reset(seed=1)
    assert image.shape == (12, 24, 3)
    assert image[6].min(axis=1).max() == 255


@pytest.mark.parametrize(
    ("action_type", "press", "release"),
    [
        ("discrete", {"buttons": 2, "pointer": [-1, -1]}, {"buttons": 0, "pointer": [9, 1]}),
        ("multi_binary", {"buttons": [0, 1], "pointer": [-1, -1]}, {"buttons": [0, 0], "pointer": [9, 1]}),
        ("continuous", [-1, 1, -1, -1], [-1, -1, 9, 1]),
    ],
)
def test_an_agent_drags_in_a_pointer_game(in_memory, action_type, press, release):
    folder = copy_of_breeze(pointer=True)
    assert_conforms(breeze(folder, action_type=action_type))
    with breeze(folder, action_type=action_type) as env:
        kind = gymnasium.spaces.Box if action_type == "continuous" else gymnasium.spaces.Dict
        assert isinstance(env.action_space, kind)
        env.reset(seed=1)
        env.step(press)
        env.step(release)
        events = env.unwrapped._runner.stage.events[-4:]
        assert [event[1:] for event in events] == [
            ("move", (0, 0)),
            ("down", (0, 0)),
            ("move", (239, 119)),
            ("up", (239, 119)),
        ]
        for wrong in (None, [0, 0, np.nan, 0], {"buttons": 0}, {"buttons": 0, "pointer": [np.nan, 0]}):
            with pytest.raises(BadInputError, match="is not in"):
                env.step(wrong)


@pytest.mark.browser
def test_a_page_that_cannot_be_stepped_is_played_live(caplog):
    page = copy_of_breeze() / "game.html"
    worker = "new Worker(URL.createObjectURL(new Blob(['requestAnimationFrame(() => {})'])))"
    page.write_text(f"{page.read_text()}<script>const ticker = {worker}</script>")
    with breeze(page.parent) as env:
        env.reset(seed=1)
        assert env.unwrapped._runner.stage.realtime
    assert "cannot be stepped: a worker paints it" in caplog.text


@pytest.mark.browser
def test_the_stable_baselines3_recipe_of_the_docs_trains():
    pytest.importorskip("stable_baselines3")
    section = (ROOT / "docs/gymnasium.md").read_text("utf-8").partition("## Stable-Baselines3")[2]
    recipe = {"__name__": "recipe"}
    exec(section.split("```")[1].removeprefix("python"), recipe)
    model = recipe["train_ppo"](BREEZE, steps=128, workers=1)
    assert model.num_timesteps == 128
    assert model.observation_space.shape == (12, 84, 84)
    assert model.ep_info_buffer


def test_objects_come_with_the_player_first(in_memory, monkeypatch, tmp_path):
    monkeypatch.setattr("screenbot.env.study.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr("screenbot.env.study.STUDY", Amount(steps=700, games=12, seconds=4))
    assert_conforms(breeze(obs_type="objects"))
    with breeze(obs_type="objects") as env:
        env.reset(seed=1)
        for _ in range(10):
            table, *_, info = env.step(LEFT)
    player, other = (dict(zip(OBJECT_COLUMNS, row, strict=True)) for row in table[:2])
    assert (player["player"], player["y"], player["red"]) == (1, pytest.approx(65 / 120, abs=0.01), 1)
    assert player["velocity_x"] < 0 < other["velocity_x"]
    assert table[:, 0].sum() == 2
    assert all(type(each) is float for each in (info["score"], *info["measures"].values()))
