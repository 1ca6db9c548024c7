"""Bare `screenbot` on a real 80x24 pseudo-terminal, with a real browser behind it."""

import contextlib
import sys
from pathlib import Path

import pytest

from screenbot.store.genomes import write_genome
from screenbot.store.heartbeat import read_heartbeat
from screenbot.store.runs import find_runs
from tests.made_up import install_breeze
from tests.support import breeze_genome, eventually, still_running
from tests.terminal import DOWN, ENTER, Terminal

SCREENBOT = [sys.executable, "-m", "screenbot"]


@pytest.fixture
def terminal():
    install_breeze()
    write_genome(Path("genomes/steady.json"), breeze_genome())
    terminal = Terminal([*SCREENBOT, "dashboard", "--stage=stepped", "--workers=2"])
    with terminal.process, contextlib.closing(terminal.line):
        yield terminal
        terminal.process.kill()


@pytest.mark.browser
def test_a_picked_genome_plays_stops_and_trains_on_until_the_terminal_closes(terminal):
    terminal.shows("steady")
    terminal.type(ENTER)
    terminal.shows("Genome")
    terminal.type(DOWN)
    terminal.shows("genomes/steady.json")
    terminal.type(ENTER)
    terminal.shows("Ready to play")
    terminal.type("s")
    terminal.shows("Playing", "block.x", "[left]")
    playing = terminal.descendants()
    terminal.type("s")
    terminal.shows("Stopped.")
    eventually(lambda: not still_running(playing))

    terminal.type("t")
    # Of any generation: a warning can push the first one's line out of the short log before it is drawn.
    terminal.shows("Training", "candidate", ": best 3")
    training = terminal.descendants()
    terminal.line.close()
    terminal.process.wait(60)
    eventually(lambda: not still_running(training))
    (run,) = find_runs("breeze")
    assert run.settings().parent == breeze_genome()
    assert run.checkpoint().summary.generation >= 1
    assert not read_heartbeat(run)


def test_bare_screenbot_is_the_picker_on_a_terminal_and_help_elsewhere(cli):
    terminal = Terminal(SCREENBOT)
    with terminal.process, contextlib.closing(terminal.line):
        terminal.shows("Pick a game", "champion")
        terminal.type("q")
        terminal.shows("\x1b[?1049l")  # The screen is given back.
        assert terminal.process.wait(60) == 0
    assert "Usage" in cli().stdout
    refused = cli("dashboard")
    assert (refused.returncode, "needs a terminal" in refused.stderr) == (2, True)
