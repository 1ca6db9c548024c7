"""What holds for every command: the version, odd names, and output that cannot be written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, needs_dev_full

SCREENSHOT = ROOT / "fixtures/dino/offline-4.png"
RECORDING = ROOT / "tests/released/recording-dino"


def test_the_version_is_printed(cli):
    done = cli("--version")
    assert done.returncode == 0
    assert re.fullmatch(r"screenbot \d+\.\d+\S*\n", done.stdout)


def test_games_and_genomes_are_named_in_any_case(cli):
    assert cli("genomes", "list", "QWOP").stdout == cli("genomes", "list", "qwop").stdout != ""
    assert "ahead.contact" in cli("genomes", "show", "Dino/Champion").stdout


@pytest.mark.parametrize(
    "command",
    [
        "play LONG",
        "play dino --genome LONG",
        "play dino --stage stepped --source LONG",
        "train dino --config LONG",
        "train dino --out LONG",
        "see dino LONG",
        "see dino SCREENSHOT --overlay LONG",
        "replay LONG",
        "replay RECORDING --gif LONG",
        "report LONG",
        "fitness dino --out LONG.py",
        "genomes import LONG",
    ],
)
def test_a_name_that_is_too_long_is_a_bad_argument(cli, command):
    names = {
        "LONG": "x" * 300,
        "LONG.py": "x" * 300 + ".py",
        "SCREENSHOT": SCREENSHOT,
        "RECORDING": RECORDING,
    }
    done = cli(*(names.get(word, word) for word in command.split()))
    assert done.returncode == 2
    assert names["LONG"] in done.stderr


@needs_dev_full
@pytest.mark.parametrize(
    ("redirection", "status", "message"),
    [
        ("> /dev/full", 1, "Error: Cannot write to standard output: No space left on device.\n"),
        (">&-", 0, ""),
        ("", 1, ""),
    ],
)
def test_output_that_cannot_be_written_gives_no_traceback(redirection, status, message):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'"$0" -m screenbot --version {redirection}', Path(sys.executable)]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, message)


def test_redirected_output_is_utf8():
    shutil.copy(SCREENSHOT, "игра.png")
    done = subprocess.run([sys.executable, "-m", "screenbot", "see", "dino", "игра.png"], capture_output=True)
    assert done.stdout.decode().startswith("игра.png: ")
