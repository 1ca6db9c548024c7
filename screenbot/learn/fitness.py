"""Fitness: one number for an episode, from weights or from a function of the user's."""

import contextlib
import inspect
import re
import reprlib
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from screenbot.env.reward import weighted_sum
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.results import EpisodeRecord
from screenbot.store.files import MEGABYTE, read_text
from screenbot.store.training import layered_training

# Far below the largest float, so that sums and squares of fitnesses stay finite.
_LARGEST = 1e100
_MODULE = "screenbot_user_fitness"

_Place = tuple[str, int]
"""A file and a line."""


class FitnessError(BadInputError):
    """A user's function failed on an episode. The run is intact, and can go on once it is mended."""


@dataclass(frozen=True)
class UserFitness:
    """A user's function, held to giving one finite number."""

    function: Callable[[EpisodeRecord], Any]
    label: str
    """What to call it in messages and run folders."""
    prints_aside: bool = False
    """Send what it prints to standard error, where it cannot spoil `--json`."""

    def __call__(self, record: EpisodeRecord) -> float:
        record, output = record.model_copy(deep=True), sys.stderr if self.prints_aside else sys.stdout
        try:
            with contextlib.redirect_stdout(output), _noting_returns() as returns:
                value = self.function(record)
        except (Exception, SystemExit) as error:
            fault = f"raised {_described(error)}.{_hint(error, record)}"
            raise self._error(_places(error), fault) from error
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if not isinstance(value, str | bytes) and abs(number := float(value)) <= _LARGEST:
                return number
        fault = f"returned {reprlib.repr(value)}. It must return a number from -{_LARGEST} to {_LARGEST}."
        raise self._error(list(returns.items()), fault)

    def _error(self, places: Sequence[_Place], fault: str) -> FitnessError:
        """The fault, at the last of the places that lies in the function's own file."""
        function = inspect.unwrap(getattr(self.function, "func", self.function))  # Past any `partial`.
        method = inspect.getattr_static(function, "__call__", None)
        origin = self.label
        if code := getattr(function, "__code__", None) or getattr(method, "__code__", None):
            origin = _last_in(code.co_filename, [(code.co_filename, code.co_firstlineno), *places])
        return FitnessError(f"{origin}: the fitness function {fault}")


def load_function(path: Path, name: str) -> UserFitness:
    """Run a Python file and take a function from it."""
    source = read_text(path, MEGABYTE)
    # Not imported, as a cached copy could hide an edit made within the same second.
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = str(path)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # For the files beside it. Last, so that they hide no library.
    try:
        with contextlib.redirect_stdout(sys.stderr):
            exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise BadInputError(f"{_last_in(str(path), _places(error))}: {_described(error)}.") from error
    if not callable(function := getattr(module, name, None)):
        own = [key for key, each in vars(module).items() if getattr(each, "__module__", "") == _MODULE]
        raise BadInputError(f"{path} has no function {name!r}. It has {', '.join(own) or 'none'}.")
    return UserFitness(function, f"{path.name}:{name}", prints_aside=True)


@contextlib.contextmanager
def _noting_returns() -> Iterator[dict[str, int]]:
    """For each file, the line of the last return from it. A bad value has no traceback to tell that."""
    returns: dict[str, int] = {}

    def note(frame: FrameType, event: str, argument: object) -> None:
        if event == "return":
            returns[frame.f_code.co_filename] = frame.f_lineno

    if sys.getprofile():  # A profiler is at work, and there is room for only one.
        yield returns
        return
    sys.setprofile(note)
    try:
        yield returns
    finally:
        sys.setprofile(None)


def _places(error: BaseException) -> list[_Place]:
    """From the outermost call to where the error arose."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    return places


def _last_in(file: str, places: Sequence[_Place]) -> str:
    lines = [line for name, line in places if name == file]
    return f"{file}, line {lines[-1]}" if lines else file


def _described(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return ": ".join(filter(None, [type(error).__name__, text.partition("\n")[0].rstrip(".")]))


def _hint(error: BaseException, record: EpisodeRecord) -> str:
    if isinstance(error, KeyError):
        return f" The measures are {', '.join(record.measures)}."
    if isinstance(error, AttributeError) and EpisodeRecord.__name__ in str(error):
        return f" An episode has {', '.join(EpisodeRecord.model_fields)}."
    return ""


Fitness = Callable[[EpisodeRecord], float]
GivenFitness = str | Mapping[str, float] | Fitness
"""The text of `--fitness`, a weight for each measure, or a function."""

_FUNCTION = re.compile(r"(?P<file>.+\.py)(:(?P<name>[^:]*))?", re.IGNORECASE)
_WEIGHT = re.compile(r"(?P<name>[^\s=:;]+)(\s*=\s*(?P<weight>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?))?")
_FORMS = "Give weights, as in score=1,seconds=-0.5, or a function, as in my.py:score."


def weighted(weights: Mapping[str, float]) -> Fitness:
    return lambda record: weighted_sum(weights, record.measures)


def read_fitness(given: GivenFitness | None) -> tuple[Mapping[str, float] | None, UserFitness | None]:
    """The weights or the function that was given, with None for the other.

    This runs a file that the text names, so the text must be the user's own, never one that was stored.
    """
    if callable(given):
        return None, UserFitness(given, getattr(given, "__name__", type(given).__name__))
    if not isinstance(given, str):
        return given, None
    if match := _FUNCTION.fullmatch(given.strip()):
        return None, load_function(Path(match["file"]).expanduser(), match["name"] or "score")
    return parse_weights(given), None


def parse_weights(text: str) -> dict[str, float]:
    """Weights from `name=number,...`. A name alone weighs 1."""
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
    """The fitness that was given, or else the calibration's."""
    weights, function = read_fitness(given)
    training = layered_training(game, game.calibration.training, [], None, {"fitness": weights})
    return function or weighted(training.fitness)
