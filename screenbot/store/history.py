"""Looking in on a run, which another process may be training."""

from pathlib import Path

from screenbot.spec.errors import BadInputError
from screenbot.store.runs import Run, find_runs, is_run


def find_run(folder: Path) -> Run:
    """The run in a folder, or for `latest` the one under `./runs` that was trained last."""
    if str(folder) != "latest" or is_run(folder):
        return Run(folder)
    if not (runs := find_runs()):
        raise BadInputError("There is no run under ./runs. Name a run's folder.")
    return runs[-1]
