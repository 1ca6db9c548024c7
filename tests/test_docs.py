import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import screenbot
from screenbot.ui.cli import app
from tests.support import BREEZE, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.is_file(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def commands_of(page):
    blocks = re.findall(r"^```\w*\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    lines = re.findall(r"^(?:\./run )?screenbot (.+)", "".join(blocks).replace("\\\n", " "), re.MULTILINE)
    return [words for line in lines if (words := shlex.split(re.split(r" [>|&]", line)[0], comments=True))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_has_only_flags_and_values_that_exist(page):
    for words in commands_of(page):
        command, rest = typer.main.get_command(app), words
        while hasattr(command, "commands"):
            command, rest = command.commands[rest[0]], rest[1:]
        assert command.make_context(words[0], rest).params, words


def test_the_pytest_example_passes_on_a_recording(in_memory):
    screenbot.play(BREEZE, genome="random", stage="stepped", seconds=1, record="recordings/first")
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/using.md").read_text("utf-8"), re.DOTALL)[1]
    Path("test_example.py").write_text(example)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "test_example.py"], capture_output=True, text=True
    )
    assert "1 passed" in done.stdout, done.stdout
