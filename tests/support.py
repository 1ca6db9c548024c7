"""What several test files need."""

import contextlib
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from screenbot.spec.genome import Genome
from screenbot.spec.launch import Launch
from screenbot.spec.network import NetworkSpec, Node
from screenbot.stages.live.launchers import open_tab
from screenbot.stages.sources import game_address
from screenbot.store.games import load_game

ROOT = Path(__file__).parent.parent
BREEZE = ROOT / "tests/games/breeze"
needs_dev_full = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has /dev/full.")


def copy_of_breeze(pointer=False):
    """Copy Breeze to the working folder. With `pointer`, its actions are `left`, `grab` and the pointer."""
    folder = Path(shutil.copytree(BREEZE, "breeze")).absolute()
    if pointer:
        text = (folder / "game.toml").read_text()
        text = text.replace('actions = ["left", "right"]', 'actions = ["left", "grab"]\npointer = true')
        (folder / "game.toml").write_text(text.replace("buttons = {", 'buttons = { grab = "mouse",'))
    return folder


def breeze_genome(bias=0.0, weight=1.0):
    """By default it holds left whenever the block is right of the middle, and never loses."""
    nodes = (
        Node(bias=bias, activation="identity", sources=(0,), weights=(weight,)),
        Node(bias=-1, activation="identity", sources=(), weights=()),
    )
    return Genome(
        game="breeze",
        observation="place",
        sensors=load_game(BREEZE).calibration.observations["place"],
        actions=("left", "right"),
        controller=NetworkSpec(inputs=1, nodes=nodes, outputs=(1, 2), decoding="strongest"),
    )


@contextlib.contextmanager
def opened_by_user(game, desktop):
    """A browser that shows the game, as the screen stage expects to find it."""
    with contextlib.ExitStack() as stack:
        launch = Launch(stage="window", muted=True)
        page = open_tab(game.page, launch, game_address(game.page, launch, stack), desktop, stack)
        page.browser.open(page.address)
        yield page.browser


@contextlib.contextmanager
def started(*arguments):
    """The command, running in the background."""
    command = [sys.executable, "-m", "screenbot", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def symlink(path, target):
    """Make a link, or skip the test: on Windows that takes a privilege, and Wine only pretends to."""
    with contextlib.suppress(OSError):
        path.symlink_to(target)
    if not path.is_symlink():
        pytest.skip("Links cannot be made here.")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def keys_down():
    """How many keys are down on the current display."""
    from Xlib import display

    with contextlib.closing(display.Display()) as connection:
        return sum(byte.bit_count() for byte in connection.query_keymap())


def still_running(processes):
    def runs(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    return [process for process in processes if runs(process)]
