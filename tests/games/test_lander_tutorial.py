"""The commands and the code of docs/tutorial.md, taken from the page itself."""

import re
import shlex
from pathlib import Path

from tests.support import ROOT

PAGE = (ROOT / "docs/tutorial.md").read_text()
COMMANDS = [shlex.split(line)[1:] for line in re.findall(r"```sh\n(screenbot .*)\n```", PAGE)]
STARTER, EDIT = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
# A later flag overrides the page's own. One generation is always finished.
QUICK_FLAGS = {
    "train": ["--minutes=0.001", "--population=4", "--seconds=0.3", "--workers=1"],
    "play": ["--seconds=0.3"],
    "compare": ["--episodes=1", "--seconds=0.3", "--workers=1"],
}


def test_every_step_works(cli, desktop):
    flying, *commands = COMMANDS
    assert flying == ["open", "lander"]  # tests/ui/test_open.py runs it, as it waits for a person.
    assert len(commands) == PAGE.count("```sh") - 1
    printed = {}
    for name, *arguments in commands:
        done = cli(name, *arguments, *QUICK_FLAGS.get(name, []))
        assert done.returncode == 0, done.stderr
        printed[name] = printed.get(name, "") + done.stdout
        if name == "fitness":
            starter = Path("my.py").read_text()
            assert STARTER in starter
            Path("my.py").write_text(starter.replace("    return fitness", f"{EDIT}    return fitness"))
    assert "Generation 1: best" in printed["train"]
    assert "Random input and the champion at play" in Path(printed["report"].strip()).read_text()
    assert "Episode 1" in printed["play"]
    assert all(name in printed["compare"] for name in ("latest@1", "champion", "runs/lander/mine"))
