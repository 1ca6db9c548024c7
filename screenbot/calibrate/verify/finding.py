"""The result of one check."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Verdict = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    detail: str
    """This says what was found, and how to fix it if necessary."""
    field: str | None = None
    """This is the calibration's field to correct."""
    picture: Path | None = None
    """This is the saved picture of a failure."""
