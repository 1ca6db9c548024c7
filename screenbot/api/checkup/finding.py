"""The result of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Literal["ok", "warning", "failed"]
    detail: str
    """What was found, and the cure if one is needed."""
