"""`screenbot doctor GAME` on a game that stands still until the player moves."""

import contextlib

from screenbot.calibrate.verify import game
from screenbot.doctor.game import check_game
from tests.memory_stage import MemoryStage
from tests.support import copy_of_breeze


class TurnStage(MemoryStage):
    """Breeze with no breeze and no ending."""

    def _move(self):
        self._frames += bool(self._inputs.keys)


def test_a_game_that_waits_for_a_move_has_not_missed_its_ending(monkeypatch):
    monkeypatch.setattr(game, "open_stage", lambda page, _: contextlib.nullcontext(TurnStage(page)))
    path = copy_of_breeze() / "game.toml"
    path.write_text(path.read_text().replace("frozen_seconds = 2", "frozen_seconds = 60"))
    verdicts = {each.check: each.verdict for each in check_game(path.parent, {}, seconds=5)}
    assert verdicts["ends"] == "warning"
