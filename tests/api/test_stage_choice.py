"""`train` and `compare` step a page where they can, and otherwise play it live."""

from pathlib import Path

import pytest

import screenbot
from screenbot.api.compare import compare
from screenbot.env.stage_choice import unattended_launch
from screenbot.store.games import load_game
from screenbot.store.plays import read_plays
from screenbot.store.runs import Run
from tests.catch import copy_of_catch

pytestmark = pytest.mark.browser


def stage_for(folder):
    return unattended_launch(load_game(folder), {}).stage


def test_a_page_on_our_clock_is_stepped():
    assert stage_for(copy_of_catch()) == "stepped"


def catch_that_starts_only_if(condition):
    page = copy_of_catch() / "game.html"
    page.write_text(page.read_text().replace('key === "Enter"', f'{condition} && key === "Enter"'))
    return page.parent


def test_a_page_that_takes_only_real_keys_is_stepped():
    assert stage_for(catch_that_starts_only_if("event.isTrusted")) == "stepped"


def test_a_page_that_does_not_start_on_our_clock_goes_live(caplog):
    # The stepped clock begins on 1 January 2025.
    assert stage_for(catch_that_starts_only_if("Date.now() > Date.UTC(2025, 1)")) == "virtual"
    assert "does not start on the stepped stage" in caplog.text


def test_a_page_that_a_worker_paints_says_so_and_is_trained_and_compared_live(caplog):
    result = screenbot.train(copy_of_catch("loop=painter"), generations=1, seconds=0.2, out="run")
    assert "cannot be stepped: a worker paints it on the real clock" in caplog.text
    assert Run(Path("run")).settings().launch.stage == "virtual"
    assert result.champion.exists()

    caplog.clear()
    (standing,) = compare("./catch", [result.champion], {}, episodes=1, seconds=0.2)
    assert "cannot be stepped: a worker paints it on the real clock" in caplog.text
    assert standing.episodes == 1
    assert [play.stage for play in read_plays(Run(result.run), result.champion)] == ["virtual"]
