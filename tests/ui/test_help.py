import re

import pytest
from typer.main import get_command

from screenbot.learning.learners import LEARNERS
from screenbot.ui.cli import app

ROOT = get_command(app)
COMMANDS = {
    **{name: each for name, each in ROOT.commands.items() if name != "genomes"},
    **{f"genomes {name}": each for name, each in ROOT.commands["genomes"].commands.items()},
}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_the_command_accepts(cli, name):
    examples = re.findall(rf"(?m)^ +screenbot {name}\b(.*)$", cli(*name.split(), "--help").stdout)
    assert examples
    for example in examples:
        COMMANDS[name].make_context(name, example.split())


def test_help_lists_the_choices_of_flags_or_the_command_that_does(cli):
    text = " ".join(cli("train", "--help").stdout.split())
    assert f"One of {', '.join(sorted(LEARNERS))}." in text
    assert "screen|window|virtual|stepped" in text
    assert re.search(r"--preset:\n.*dino: iamdinosaur.*--seat:\n.*pong: top", cli("games").stdout, re.DOTALL)
