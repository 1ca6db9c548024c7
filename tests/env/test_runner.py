from types import SimpleNamespace

import pytest

from screenbot.env.episode import Episode
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.errors import EpisodeInterruptedError, FocusLostError, NotFoundError
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import NO_NEEDS
from screenbot.store.games import load_game
from tests.memory_stage import MemoryStage
from tests.support import BREEZE

FAIR_GAME = SimpleNamespace(end="over")


def play_with(monkeypatch, errors):
    def play(*_):
        if errors:
            raise errors.pop()
        return FAIR_GAME

    monkeypatch.setattr(Episode, "play", play)
    monkeypatch.setattr(Episode, "score", 0)
    monkeypatch.setattr(EpisodeRunner, "stage", MemoryStage(load_game(BREEZE).page))
    return EpisodeRunner(load_game(BREEZE), Launch(stage="window")).play_policy(
        SimpleNamespace(needs=NO_NEEDS), 0
    )


def test_the_user_may_take_the_focus_any_number_of_times(monkeypatch):
    assert play_with(monkeypatch, [FocusLostError("away")] * 50) is FAIR_GAME


def test_a_game_that_is_always_interrupted_is_given_up(monkeypatch):
    with pytest.raises(
        NotFoundError, match=r"No game could be played through: stuck.* See .*breeze-not-played-\w+\.png"
    ):
        play_with(monkeypatch, [EpisodeInterruptedError("stuck")] * 50)
