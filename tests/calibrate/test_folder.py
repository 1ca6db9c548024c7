from pathlib import Path

import pytest

from screenbot.calibrate.draft import Draft
from screenbot.calibrate.folder import Folder
from screenbot.spec.errors import ScreenbotError
from screenbot.store.games import load_game


def draft_for(folder, width):
    draft = Draft(folder.start)
    table = {"size": [width, 50], "pointer": True, "phases": [{"phase": "playing"}]}
    for place, value in (table | {"source": {"viewport": [300, 300], "at": [0, 0]}}).items():
        draft.put(place, value)
    return draft


def test_two_calibrations_that_are_made_at_once_under_one_name_are_both_kept_apart():
    folders = [Folder("rocks", from_scratch=True) for _ in range(2)]
    for number, folder in enumerate(folders):
        folder.create(draft_for(folder, 100 + number), {f"exploration/{number}.png": b""})
    assert [load_game(name).calibration.size[0] for name in ("rocks", "rocks-2")] == [100, 101]
    assert sorted(path.as_posix() for path in Path().rglob("*.png")) == [
        "calibration/rocks-2/exploration/1.png",
        "calibration/rocks/exploration/0.png",
    ]


def test_a_calibration_that_cannot_be_written_whole_leaves_nothing():
    folder = Folder("rocks", from_scratch=True)
    with pytest.raises(ScreenbotError, match="Cannot write"):
        folder.create(draft_for(folder, 100), {"found.png": b"", "found.png/blocked.png": b""})
    assert not [*Path("calibration").iterdir()]
