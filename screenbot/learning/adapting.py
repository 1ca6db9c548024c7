"""The advice to train a bundled genome further, for a build of the game in which it loses at once."""

import shlex
import subprocess
import sys
from pathlib import Path

from screenbot.spec.calibration import Calibration
from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord

_MINUTES = 30


def advice_to_adapt(
    game: str | Path, calibration: Calibration, launch: Launch, played: EpisodeRecord
) -> str | None:
    """Return what to tell the user if the default genome lost this episode at once."""
    adapting = calibration.adapting
    if not adapting or played.end != "over" or played.score is None or played.score >= adapting.below_score:
        return None
    # Only a game that is already open must be trained live. Any other can be stepped, which is faster.
    where = ["--stage", "screen"] if launch.stage == "screen" else []
    where += ["--source", launch.source] if launch.source else []
    where += ["--online"] if launch.online else []
    train = ["train", str(game), "--preset", adapting.preset, "--genome", calibration.genome]
    return (
        f"The {calibration.genome} lost at once, with a score of {played.score:g}. If it keeps doing so, "
        f"this build of {calibration.title} may differ from the one that it learned. "
        "Adapt it, and play the result:\n"
        f"  {_command(*train, '--minutes', str(_MINUTES), *where)}\n"
        f"  {_command('play', str(game), '--genome', 'latest', *where)}"
    )


def _command(*arguments: str) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["screenbot", *arguments])
