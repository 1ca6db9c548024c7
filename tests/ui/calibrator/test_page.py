import pytest

import screenbot
from screenbot.store.games import load_game
from tests import rain
from tests.calibrating import calibrator


@pytest.mark.browser
def test_a_game_calibrated_on_the_page_plays_by_its_name(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with calibrator("rain", *rain.SOURCE) as user:
        rain.play(user)
        rain.mark(user)
        assert not user.text(".problem")
        assert "screenbot train rain" in user.text("#next")
        assert "playing" in user.text("#reading")
        user.press("Finish")
        assert user.process.wait(60) == 0
    assert load_game("rain").page.keys == ["left", "right", "enter"]
    [played] = screenbot.play("rain", keys="+", stage="stepped", seconds=30)
    assert (played.end, played.score) == ("over", 30)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--source URL or FILE"),
        (["--source", "gone.html"], "no such file"),
        (["--from", "nothing"], "no bundled 'nothing'"),
        (["--viewport", "10x10"], "from 200 to 2560"),
    ],
)
def test_a_bad_argument_is_named(cli, arguments, words):
    done = cli("calibrate", "new", *arguments)
    assert done.returncode == 2
    assert words in done.stderr


@pytest.mark.parametrize("arguments", [["--source", rain.SOURCE[1]], ["--stage", "screen"]])
def test_a_new_game_with_a_bundled_games_name_is_refused(cli, arguments):
    done = cli("calibrate", "pong", *arguments)
    assert done.returncode == 2
    assert "bundled game" in done.stderr and "--from pong" in done.stderr
