"""The result of one check."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    detail: str
    """What was found, and the cure if one is needed."""
    field: str | None = None
    """The place in the calibration to mend."""
