"""Exporting a run's evaluations as CSV."""

import csv
import io
from pathlib import Path

from screenbot.spec.runs import CARRIED_OVER
from screenbot.store.outputs import write_output
from screenbot.store.runs import Run

_COLUMNS = ("generation", "round", "candidate", "fitness")
_EPISODE_COLUMNS = ("score", "end", "game_seconds", "wall_seconds", "seed")
_UNNUMBERED = {None: "champion", CARRIED_OVER: "challenger"}
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_evaluations(run: Run, path: Path) -> int:
    """Write a row for each episode, and return the number of rows. A missing number is an empty cell."""
    measures: dict[str, None] = {}
    rows = []
    for generation in run.generations():
        for each in generation.evaluations:
            episode = each.episode
            measures |= dict.fromkeys(episode.measures)
            rows.append(
                [
                    generation.summary.generation,
                    each.round or "trial",
                    _UNNUMBERED.get(each.candidate, each.candidate),
                    each.fitness,
                    *(getattr(episode, column) for column in _EPISODE_COLUMNS),
                    _as_text(" ".join(episode.symptoms)),
                    *(episode.measures.get(name, "") for name in measures),
                ]
            )
    heading = [*_COLUMNS, *_EPISODE_COLUMNS, "symptoms", *(f"measure.{name}" for name in measures)]
    text = io.StringIO()
    csv.writer(text).writerows([heading, *(row + [""] * (len(heading) - len(row)) for row in rows)])
    write_output(path, "csv", text.getvalue().encode(errors="replace"))
    return len(rows)


def _as_text(cell: str) -> str:
    """Prefix an apostrophe to a cell that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
