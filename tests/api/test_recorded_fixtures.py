"""Any recording folder that is dropped into fixtures/GAME/ is a test."""

from pathlib import Path

import pytest

from screenbot.api.replay import replay
from screenbot.store.recordings import MANIFEST_FILE

FIXTURES = Path(__file__).parents[2] / "fixtures"
FOLDERS = sorted(manifest.parent for manifest in FIXTURES.glob(f"*/*/{MANIFEST_FILE}"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_a_recording_replays_as_it_was_played(folder):
    for result in replay(folder, game=folder.parent.name):
        assert result.decisions
        assert result.differences == ()
        if result.recorded_end:
            assert (result.end, result.score) == (result.recorded_end, result.recorded_score)
