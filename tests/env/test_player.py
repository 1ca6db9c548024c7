import pytest

from screenbot.env.episode import Episode
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.errors import EpisodeInterruptedError, FocusLostError, NotFoundError
from screenbot.spec.launch import Launch
from screenbot.store.games import load_game
from tests.support import BREEZE


def drive_through(monkeypatch, mishaps):
    def play(*_):
        if mishaps:
            raise mishaps.pop()
        return "a fair game"

    monkeypatch.setattr(Episode, "play", play)
    monkeypatch.setattr(EpisodeRunner, "stage", None)
    return EpisodeRunner(load_game(BREEZE), Launch(stage="window")).drive(None, [], 0)


def test_the_user_may_take_the_focus_any_number_of_times(monkeypatch):
    assert drive_through(monkeypatch, [FocusLostError("away")] * 50) == "a fair game"


def test_a_game_that_is_always_spoiled_is_given_up(monkeypatch):
    with pytest.raises(NotFoundError, match="No game could be played through: stuck"):
        drive_through(monkeypatch, [EpisodeInterruptedError("stuck")] * 50)
