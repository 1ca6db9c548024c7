"""Format and print the commands' output. Results go to standard output, and all else to standard error."""

import contextlib
import dataclasses
import json
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from screenbot.spec.errors import ScreenbotError

results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
messages = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: object) -> str:
    """Return the text with its control characters replaced, so that it cannot control a terminal."""
    return _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", str(text))


def say(message: str) -> None:
    with contextlib.suppress(OSError):  # The terminal may have closed.
        messages.print(plain(message))


@contextlib.contextmanager
def _writing_results() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # The reader has had enough, as `head` does, and needs no message.
        raise SystemExit(1) from None
    except OSError as error:
        raise ScreenbotError(f"Cannot write to standard output: {error.strerror}.") from None


def prepare_streams() -> None:
    """Let a command run with a standard stream closed, or in an encoding that lacks some characters."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if (stream := getattr(sys, name)) is None:
            # This takes the lowest free descriptor, which a file of ours would otherwise get.
            setattr(sys, name, stream := Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)
        if mode == "w":
            # Windows gives a file or a pipe the code page of its language, which lacks most others' letters.
            is_code_page = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
            with contextlib.suppress(OSError):  # This seeks, which fails if a file has become a terminal.
                stream.reconfigure(encoding="utf-8" if is_code_page else None, errors="backslashreplace")


def drop_unwritable_output() -> None:
    """Discard what cannot be written, as Python would try again at exit and print a traceback."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_line(text: str) -> None:
    with _writing_results():
        results.print(plain(text))


def print_json(result: Any) -> None:
    """Print a dataclass or a mapping as one line of JSON. Whole floats are printed as integers."""
    fields = result if isinstance(result, Mapping) else dataclasses.asdict(result)
    with _writing_results():
        print(json.dumps({name: _whole(value) for name, value in fields.items()}, default=str), flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    with _writing_results():
        results.print(table, soft_wrap=False)


def number(value: float | None) -> str:
    return "unreadable" if value is None else f"{value:z,.2f}".rstrip("0").rstrip(".")


def duration(seconds: float) -> str:
    """Format a duration roughly, as in `45 s`, `12 min` or `3 h 05 min`."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes:02} min" if hours else f"{minutes} min"


def short_number(value: float) -> str:
    """Format a number in about six characters."""
    return f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{round(value, 3) + 0:.3g}"


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _ToMessages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_log() -> None:
    log = logging.getLogger("screenbot")
    log.setLevel(logging.INFO)
    log.handlers = [_ToMessages()]
    log.propagate = False
