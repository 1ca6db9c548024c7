"""The files in a run's `learner` folder, from which the network and its replay buffer are restored."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from screenbot.learning.rl.replay import ReplayBuffer
from screenbot.spec.errors import BadInputError
from screenbot.spec.system import command_line
from screenbot.spec.trajectory import Trajectory
from screenbot.store.files import read_bytes, write_atomically
from screenbot.store.runs import Run
from screenbot.store.trajectories import (
    MAX_BYTES,
    pack_arrays,
    pack_trajectories,
    unpack_arrays,
    unpack_trajectories,
)

_FOLDER = "learner"
T = TypeVar("T")


class LearnerFiles:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.unsaved: list[Trajectory] = []
        self._saved_steps: dict[int, int] = {}
        """For each generation whose transitions are on disk, their number."""

    def save(self, run: Path, generation: int, network: dict[str, Any]) -> list[int]:
        """Write the network and the unsaved steps, and return the generations that the buffer still holds."""
        write_atomically(_file(run, "network", generation), pack_arrays(**network))
        if self.unsaved:
            write_atomically(_file(run, "steps", generation), pack_trajectories(self.unsaved))
            self._saved_steps[generation] = sum(len(each.choices) for each in self.unsaved)
        self.unsaved = []
        # The checkpoint on disk is still the last generation's, so its files must stay too.
        kept = {_file(run, "network", generation - 1), _file(run, "network", generation)}
        kept |= {_file(run, "steps", each) for each in self._saved_steps}
        for path in {*run.glob(f"{_FOLDER}/network-*.zst"), *run.glob(f"{_FOLDER}/steps-*.zst")} - kept:
            path.unlink()
        while sum(list(self._saved_steps.values())[1:]) >= self._capacity:
            del self._saved_steps[min(self._saved_steps)]
        return list(self._saved_steps)

    def load(self, run: Path, generation: int, stored: Iterable[int], buffer: ReplayBuffer) -> dict[str, Any]:
        """Fill the buffer with the steps of the `stored` generations, and return the network's arrays."""
        for each in map(int, stored):
            before = buffer.added
            for trajectory in _unpacked(unpack_trajectories, _file(run, "steps", each)):
                buffer.add(trajectory)
            self._saved_steps[each] = buffer.added - before
        return _unpacked(unpack_arrays, _file(run, "network", generation))


def _unpacked(unpack: Callable[[bytes], T], path: Path) -> T:
    try:
        return unpack(read_bytes(path, MAX_BYTES))
    except (BadInputError, KeyError, ValueError):
        run = path.parent.parent
        command = command_line(["screenbot", "train", Run(run).settings().game, "--genome", str(run)])
        fault = "damaged" if path.exists() else "missing"
        raise BadInputError(f"{path} is {fault}. The run can go on from its champion: {command}") from None


def _file(run: Path, kind: str, generation: int) -> Path:
    return run / _FOLDER / f"{kind}-{generation:06}.zst"
