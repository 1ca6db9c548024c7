"""Fitness: one number for an episode, from weights or from a function of the user's."""

import contextlib
import inspect
import os
import re
import reprlib
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from screenbot.env.reward import weighted_sum
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import Evaluation
from screenbot.store.files import MEGABYTE, read_text
from screenbot.store.training import layered_training

# Far below the largest float, so that sums and squares of fitnesses stay finite.
_LARGEST = 1e100
_MODULE = "screenbot_user_fitness"
_FUNCTION = re.compile(r"(?P<file>.+\.py)(:(?P<name>[^:]*))?", re.IGNORECASE)
_WEIGHT = re.compile(r"(?P<name>[^\s=:;]+)(\s*=\s*(?P<weight>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?))?")
_FORMS = "Give weights, as in score=1,seconds=-0.5, or a function, as in my.py:score."


_Location = tuple[str, int]
"""A file and a line."""
Fitness = Callable[[EpisodeRecord], float | None]
"""Gives None for a lost episode, and where the fitness depends on a score that could not be read."""
GivenFitness = str | Mapping[str, float] | Fitness
"""The text of `--fitness`, a weight for each measure, or a function."""


class FitnessError(BadInputError):
    """A user's function failed on an episode. The run is intact, and can resume once it is fixed."""


@dataclass(frozen=True)
class UserFitness:
    """Wraps a user's function, and checks that it returns one finite number."""

    function: Callable[[EpisodeRecord], Any]
    label: str
    """The function's name in messages and run folders."""
    prints_to_stderr: bool = False
    """Whether to send what it prints to standard error, where it cannot corrupt `--json`."""

    def __call__(self, record: EpisodeRecord) -> float | None:
        if record.end == "lost":
            return None
        record, output = record.model_copy(deep=True), sys.stderr if self.prints_to_stderr else sys.stdout
        try:
            with contextlib.redirect_stdout(output), _tracing_returns() as returns:
                value = self.function(record)
        except (Exception, SystemExit) as error:
            if record.score is None:  # The function is taken to need the score.
                return None
            fault = f"raised {_describe(error)}.{_hint(error, record)}"
            raise self._error(_locations(error), fault) from error
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if not isinstance(value, str | bytes) and abs(number := float(value)) <= _LARGEST:
                return number
        if record.score is None:
            return None
        fault = f"returned {reprlib.repr(value)}. It must return a number from -{_LARGEST} to {_LARGEST}."
        raise self._error(list(returns.items()), fault)

    def _error(self, locations: Sequence[_Location], fault: str) -> FitnessError:
        """Return an error that names the last of the locations in the function's own file."""
        function = inspect.unwrap(getattr(self.function, "func", self.function))  # Unwrap any `partial`.
        method = inspect.getattr_static(function, "__call__", None)
        origin = self.label
        if code := getattr(function, "__code__", None) or getattr(method, "__code__", None):
            origin = _last_in(code.co_filename, [(code.co_filename, code.co_firstlineno), *locations])
        return FitnessError(f"{origin}: the fitness function {fault}")


def load_function(path: Path, name: str) -> UserFitness:
    """Run a Python file, and return its function `name`."""
    source = read_text(path, MEGABYTE)
    # The file is executed, not imported, as cached bytecode could hide an edit made in the same second.
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = str(path)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # It may import its neighbours. They come last, so they hide no library.
    try:
        with contextlib.redirect_stdout(sys.stderr):
            exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise BadInputError(f"{_last_in(str(path), _locations(error))}: {_describe(error)}.") from error
    if not callable(function := getattr(module, name, None)):
        own = [key for key, each in vars(module).items() if getattr(each, "__module__", "") == _MODULE]
        raise BadInputError(f"{path} has no function {name!r}. It has {', '.join(own) or 'none'}.")
    return UserFitness(function, f"{path.name}:{name}", prints_to_stderr=True)


def weighted(weights: Mapping[str, float]) -> Fitness:
    def fitness(record: EpisodeRecord) -> float | None:
        if record.end == "lost":
            return None
        return (
            None if record.score is None and weights.get("score") else weighted_sum(weights, record.measures)
        )

    return fitness


def known(values: Iterable[float | None]) -> list[float]:
    """Return the scores or fitnesses that are not missing."""
    return [value for value in values if value is not None]


def read_fitness(given: GivenFitness | None) -> tuple[Mapping[str, float] | None, UserFitness | None]:
    """Return the weights or the function that was given, with None for the other.

    This runs a file that the text names, so the text must be the user's own, never one that was stored.
    """
    if callable(given):
        return None, UserFitness(given, getattr(given, "__name__", type(given).__name__))
    if not isinstance(given, str):
        return given, None
    if match := _FUNCTION.fullmatch(given.strip()):
        # Path.expanduser raises an error for an unknown user.
        path = Path(os.path.expanduser(match["file"]))  # noqa: PTH111
        return None, load_function(path, match["name"] or "score")
    return parse_weights(given), None


def parse_weights(text: str) -> dict[str, float]:
    """Parse weights written as `name=number,...`. A name alone has the weight 1."""
    weights: dict[str, float] = {}
    for part in filter(None, map(str.strip, text.split(","))):
        if part.isdecimal():
            raise BadInputError(f"--fitness: {part} has no measure. Write decimals with a point, as in 0.5.")
        if not (match := _WEIGHT.fullmatch(part)):
            raise BadInputError(f"--fitness: cannot read {part!r}. {_FORMS}")
        if match["name"] in weights:
            raise BadInputError(f"--fitness: {match['name']} comes twice. Give each measure one weight.")
        weights[match["name"]] = float(match["weight"] or 1)
    if not weights:
        raise BadInputError(f"--fitness is empty. {_FORMS}")
    return weights


def chosen_fitness(game: Game, given: GivenFitness | None) -> Fitness:
    """Return the fitness that was given, or else the calibration's."""
    weights, function = read_fitness(given)
    training = layered_training(game, game.calibration.training, [], None, {"fitness": weights})
    return function or weighted(training.fitness)


@contextlib.contextmanager
def _tracing_returns() -> Iterator[dict[str, int]]:
    """Record the line of the last return in each file, since a bad return value has no traceback."""
    returns: dict[str, int] = {}

    def note(frame: FrameType, event: str, argument: object) -> None:
        if event == "return":
            returns[frame.f_code.co_filename] = frame.f_lineno

    if sys.getprofile():  # A profiler is running, and Python allows only one.
        yield returns
        return
    sys.setprofile(note)
    try:
        yield returns
    finally:
        sys.setprofile(None)


def _locations(error: BaseException) -> list[_Location]:
    """Return the locations from the outermost call to where the error arose."""
    locations = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        locations.append((error.filename, error.lineno))
    return locations


def _last_in(file: str, locations: Sequence[_Location]) -> str:
    lines = [line for name, line in locations if name == file]
    return f"{file}, line {lines[-1]}" if lines else file


def _describe(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return ": ".join(filter(None, [type(error).__name__, text.partition("\n")[0].rstrip(".")]))


def _hint(error: BaseException, record: EpisodeRecord) -> str:
    if isinstance(error, KeyError):
        return f" The measures are {', '.join(record.measures)}."
    if isinstance(error, AttributeError) and EpisodeRecord.__name__ in str(error):
        return f" An episode has {', '.join(EpisodeRecord.model_fields)}."
    return ""


def with_survival(evaluation: Evaluation) -> float | None:
    """Among equal fitnesses, such as where nobody scores, the longer game ranks higher."""
    if evaluation.fitness is None:
        return None
    return evaluation.fitness + 1e-6 * evaluation.episode.game_seconds
