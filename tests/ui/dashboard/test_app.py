"""Bare `screenbot` on a real 80x24 pseudo-terminal, with a real browser behind it."""

import contextlib
import os
import pty
import re
import select
import subprocess
import sys
import termios
from pathlib import Path

import psutil
import pytest

from screenbot.store.genomes import write_genome
from screenbot.store.heartbeat import read_heartbeat
from screenbot.store.runs import find_runs
from tests.made_up import install_breeze
from tests.support import breeze_genome, eventually, still_running

DOWN, ENTER = "\x1b[B", "\r"
# The terminal becomes the process's own, as under a shell, so that closing it sends SIGHUP.
LOGIN = "import os, runpy; os.login_tty(0); runpy.run_module('screenbot', run_name='__main__')"


class Terminal:
    def __init__(self, *arguments):
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        self.process = subprocess.Popen([sys.executable, "-c", LOGIN, *arguments], stdin=theirs)
        os.close(theirs)
        self.line, self._written = os.fdopen(ours, "r+b", buffering=0), b""

    def type(self, keys):
        self._written = b""
        self.line.write(keys.encode())

    def shows(self, *texts):
        """Waits until each text has been drawn since the last keys."""
        for text in texts:
            try:
                eventually(lambda text=text: text in self._drawn(), 90)
            except AssertionError:
                pytest.fail(f"{text!r} was never drawn. The last output: {self._drawn()[-2000:]!r}")

    def _drawn(self):
        while select.select([self.line], [], [], 0.05)[0] and (more := self.line.read(1 << 16)):
            self._written += more
            if len(more) < 1024:
                break
        return re.sub(r"\x1b\[[0-9;]*m", "", self._written.decode(errors="replace"))

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@pytest.fixture
def terminal():
    install_breeze()
    write_genome(Path("genomes/steady.json"), breeze_genome())
    terminal = Terminal("dashboard", "--stage=stepped", "--workers=2")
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
    terminal = Terminal()
    with terminal.process, contextlib.closing(terminal.line):
        terminal.shows("Pick a game", "champion")
        terminal.type("q")
        terminal.shows("\x1b[?1049l")  # The screen is given back.
        assert terminal.process.wait(60) == 0
    assert "Usage" in cli().stdout
    refused = cli("dashboard")
    assert (refused.returncode, "needs a terminal" in refused.stderr) == (2, True)
