"""The draft of a calibration, which the calibrator's steps edit."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from screenbot.spec.calibration import Calibration, Game
from screenbot.spec.images import Pixels, encode_png
from screenbot.store.files import merged, validated
from screenbot.store.games import CALIBRATION_FILE

Table = dict[str, Any]

# These placeholders make an incomplete draft valid, so that its sensors can be tried.
_PLACEHOLDERS: Table = {
    "size": [640, 480],
    "source": {"viewport": [640, 480], "at": [0, 0]},
    "phases": [{"phase": "playing"}],
}
_PLACEHOLDER_KEYS: Table = {"buttons": {"space": "space"}, "actions": ["space"]}


@dataclass(frozen=True)
class Start:
    """Holds the calibration as it was before any annotation."""

    name: str
    own: Table
    """This is the content of `game.toml`."""
    inherited: Table = field(default_factory=dict)
    """This is the bundled calibration that it extends."""
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def is_new(self) -> bool:
        return "size" not in self.own | self.inherited

    @property
    def viewport(self) -> tuple[int, int] | None:
        return None if self.is_new else Draft(self).game().calibration.source.viewport


class Draft:
    def __init__(self, start: Start, foreign_files: Collection[str] = ()) -> None:
        """`foreign_files` are names, in lower case, that no new image may take."""
        self.start, self._foreign_files = start, foreign_files
        self.needs_finders = start.is_new
        self.own = copy.deepcopy(start.own)
        self.images: dict[str, bytes] = {}
        """These image files were made from the annotations."""
        self.notes: defaultdict[str, list[str]] = defaultdict(list)
        """These messages for the user are keyed by the step that they concern."""

    @property
    def table(self) -> Table:
        return merged(self.start.inherited, self.own)

    def get(self, place: str, default: Any = None) -> Any:
        """Return the value at a dotted path, such as `training.fitness`."""
        value: Any = self.table
        for key in place.split("."):
            if key not in value:
                return default
            value = value[key]
        return value

    def put(self, place: str, value: Any) -> None:
        *parents, key = place.split(".")
        table = self.own
        for parent in parents:
            table = table.setdefault(parent, {})
        table[key] = _as_toml_holds_it(value)

    def free_name(self, name: str) -> str:
        """Return a name that no inherited sensor or mask has, as tables with one name would be merged."""
        taken = self.start.inherited.get("sensors", {}) | self.start.inherited.get("masks", {})
        names = (name if number == 1 else f"{name}_{number}" for number in itertools.count(1))
        return next(each for each in names if each not in taken and each != "ink")

    def add_sensor(self, name: str, sensor: Table, mask: Table | None = None) -> str:
        name = self.free_name(name)
        if mask:
            self.put(f"masks.{name}", mask)
        self.put(f"sensors.{name}", sensor | ({"mask": name} if mask else {}))
        return name

    def add_image(self, name: str, pixels: Pixels) -> str:
        """Add an image and return its file name, which no different image in the folder has."""
        data = encode_png(pixels)
        names = (f"{name}.png" if number == 1 else f"{name}-{number}.png" for number in itertools.count(1))
        free = (each for each in names if each.lower() not in self._foreign_files)
        file = next(each for each in free if self.files.get(each, data) == data)
        self.images[file] = data
        return file

    @property
    def files(self) -> dict[str, bytes]:
        return {**self.start.files, **self.images}

    def game(self) -> Game:
        table = merged(_PLACEHOLDERS, self.table) if self.needs_finders else self.table
        keys = {} if "actions" in table or table.get("pointer") else _PLACEHOLDER_KEYS
        calibration = validated(Calibration, merged(keys, table), CALIBRATION_FILE)
        return Game(self.start.name, calibration, self.files)


def _as_toml_holds_it(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_toml_holds_it(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [_as_toml_holds_it(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
