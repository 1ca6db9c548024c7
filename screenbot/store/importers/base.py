"""The interface of an importer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from screenbot.spec.genome import Genome


@dataclass(frozen=True)
class Importer:
    """Reads one kind of file that another program wrote."""

    title: str
    """The name of the format, as error messages list it."""
    recognises: Callable[[str], bool]
    """Whether a file's text is meant to be of this kind, even if it is damaged."""
    read: Callable[[Path], Sequence[Genome]]
    """Raises `BadInputError`, naming the file and the place in it."""
