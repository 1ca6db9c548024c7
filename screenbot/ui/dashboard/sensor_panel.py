"""Draw the sensors' values as bars, and the held keys."""

from collections.abc import Mapping, Sequence

from rich.text import Text
from textual.widget import Widget

from screenbot.ui.dashboard.colours import BLUE, DARK, DIM, GREEN, GREY
from screenbot.ui.dashboard.messages import SensorValue
from screenbot.ui.output import short_number

_VALUE_WIDTH = 6
_NARROWEST_BAR = 3


def bar(share: float, width: int, colour: str) -> Text:
    whole, half = divmod(round(2 * share * width), 2)
    return Text.assemble(("━" * whole + "╸" * half, colour), ("━" * (width - whole - half), DIM))


def key_caps(keys: Mapping[str, bool]) -> Text:
    """Draw the keys. A held key is also in brackets, for terminals with no colour."""
    return Text(" ").join(
        Text(f"[{name}]", f"bold black on {GREEN}") if held else Text(f" {name} ", f"{GREY} on {DARK}")
        for name, held in keys.items()
    )


class SensorPanel(Widget):
    """Shows a bar for each sensor, in as many columns as are needed."""

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.border_title = "Sensors"
        self._sensors: Sequence[SensorValue] = ()
        self._when_empty = "Nothing yet."

    def show(self, sensors: Sequence[SensorValue], sees_picture: bool = False) -> None:
        self._sensors = sensors
        self._when_empty = "It finds the objects in the picture." if sees_picture else "It plays blind."
        self.refresh()

    def render(self) -> Text:
        if not self._sensors:
            return Text(self._when_empty, GREY)
        rows = max(1, self.size.height)
        columns = -(-len(self._sensors) // rows)
        width = (self.size.width + 2) // columns - 2
        room = max(1, width - _VALUE_WIDTH - _NARROWEST_BAR - 2)
        name_width = min(room, max(len(each.name) for each in self._sensors))
        cells = [_cell(each, name_width, width) for each in self._sensors]
        lines = (Text("  ").join(cells[row::rows]) for row in range(rows))
        return Text("\n", no_wrap=True, overflow="crop").join(lines)


def _cell(sensor: SensorValue, name_width: int, width: int) -> Text:
    name = (
        sensor.name
        if len(sensor.name) <= name_width
        else "…" + sensor.name[len(sensor.name) - name_width + 1 :]
    )
    length = max(0, width - name_width - _VALUE_WIDTH - 2)
    value, colour = ("-", GREY) if sensor.value is None else (short_number(sensor.value), BLUE)
    return Text.assemble(
        f"{name:<{name_width}} ", bar(sensor.share, length, colour), (f" {value:>{_VALUE_WIDTH}}", colour)
    )
