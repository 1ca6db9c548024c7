"""QWOP's calibration on a WebGL page of our own, which is laid out as the site's build is."""

import socket
from pathlib import Path

import pytest
from PIL import Image

import screenbot
from screenbot.spec.errors import StageLostError
from screenbot.stages.browser.devtools import DevTools
from tests.html5_qwop import write_site

pytestmark = pytest.mark.browser

FINISH = "Q100qW100wO100oP100p3000"


@pytest.fixture
def page(tmp_path):
    return write_site(tmp_path)


@pytest.mark.parametrize("stage", ["stepped", "virtual"])
def test_it_is_found_far_down_the_page_and_gets_every_key_in_order(page, stage):
    results = screenbot.play("qwop", source=page, stage=stage, keys=FINISH, episodes=2)
    assert [(each.end, each.score) for each in results] == [("won", 100.1)] * 2


def failure(source, stage):
    """Return the message and the picture that it names."""
    with pytest.raises(screenbot.NotFoundError) as raised:
        screenbot.play("qwop", source=source, stage=stage, keys=FINISH)
    message, _, path = str(raised.value).rpartition(" See ")
    return message, Image.open(path).convert("RGB")


@pytest.mark.parametrize(("stage", "words"), [("stepped", "no finder sees it"), ("virtual", "was not found")])
def test_another_page_is_an_error_with_its_picture(stage, words, monkeypatch):
    monkeypatch.setattr("screenbot.stages.live.stage._LOAD_SECONDS", 1)
    monkeypatch.setattr("screenbot.stages.stepped.stage.SEARCH_WAITS", (0.1,))
    Path("other.html").write_text("<body style='background: #080'>")
    message, picture = failure("other.html", stage)
    assert words in message
    assert picture.getpixel((500, 400)) == (0, 136, 0)


def test_a_covered_game_is_an_error_with_its_picture(page, monkeypatch):
    monkeypatch.setattr("screenbot.env.reset._TRIES", 1)
    monkeypatch.setattr("screenbot.env.reset._FADE_IN_SECONDS", 0.1)
    monkeypatch.setattr("screenbot.env.runner._TRIES", 1)
    message, picture = failure(f"{page}?cover=1", "stepped")
    assert "none of its phases matches" in message
    assert picture.getpixel((600, 390)) == (238, 238, 238)


def test_a_site_that_cannot_be_reached_is_an_error_with_its_picture(monkeypatch):
    call, refusals = DevTools.call, [StageLostError("Not attached to an active page.")]

    def refuse_once(devtools, method, **params):
        if method == "Page.stopLoading" and refusals:
            raise refusals.pop()
        return call(devtools, method, **params)

    monkeypatch.setattr(DevTools, "call", refuse_once)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        message, picture = failure(f"http://127.0.0.1:{unanswered.getsockname()[1]}/", "stepped")
    assert "Check the address and the network" in message
    assert picture.width >= 640
