"""A disturbed episode is played again, and never counts."""

import logging
import subprocess

import psutil
import pytest

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.launch import Launch
from screenbot.store.games import load_game
from tests.cluster import browsers_of
from tests.support import BREEZE, breeze_genome


class Saboteur(Callback):
    """Strikes once, a little way into the first episode."""

    def __init__(self, strike):
        self.strike, self.tries = strike, 0

    def on_episode_start(self, seed):
        self.tries += 1

    def on_step(self, step):
        if step.time > 0.3 and self.strike:
            self.strike, strike = None, self.strike
            strike()


def browser_processes():
    return [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]


def kill(runner):
    browsers_of(psutil.Process())[0].kill()


def freeze(runner):
    runner.stage._tab.browser.devtools.patience = 1
    for each in browser_processes():
        each.suspend()


def move(runner):
    find_browser = ["search", "--onlyvisible", "--class", "chrom"]
    subprocess.run(["xdotool", *find_browser, "windowmove", "90", "70"], check=True)


def reload(runner):
    runner.stage._tab.browser.devtools.call("Page.reload")


def pause(runner):
    runner.stage._tab.browser.devtools.evaluate("requestAnimationFrame = () => {}; 0")


@pytest.mark.parametrize("mishap", [kill, freeze, move, reload, pause])
def test_a_live_mishap_costs_the_episode_and_leaves_no_false_result(desktop, caplog, mishap):
    saboteur = Saboteur(lambda: mishap(runner))
    with (
        caplog.at_level(logging.WARNING),
        EpisodeRunner(load_game(BREEZE), Launch(stage="window"), [saboteur]) as runner,
    ):
        record = runner.play_through(breeze_genome(), 1, Limits(3))
    assert (record.end, record.score) == ("limit", pytest.approx(3, abs=0.5))
    assert saboteur.tries > 1
    assert "again" in caplog.text


@pytest.mark.browser
def test_a_stepped_episode_comes_out_the_same_after_its_browser_was_killed():
    game, falls_late = load_game(BREEZE), breeze_genome(bias=-2)
    saboteur = Saboteur(lambda: kill(None))
    with EpisodeRunner(game, Launch(stage="stepped"), [saboteur]) as runner:
        disturbed, calm = (runner.play_through(falls_late, 5) for _ in range(2))
    assert saboteur.tries == 3
    assert (disturbed.end, disturbed.score) == ("over", calm.score)
