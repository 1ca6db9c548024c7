"""A control that also starts a game must not start the next one before the ending is read."""

import pytest

from screenbot.env.episode import Episode
from screenbot.spec.protocols import Action
from screenbot.stages.stepped.timing import Timeline
from screenbot.store.games import load_game
from tests.memory_stage import MemoryStage
from tests.support import copy_of_breeze


class KeyboardStage(MemoryStage):
    """Notes each event that a keyboard would send, repeats included, with the phase that it meets."""

    def reload(self):
        self._timeline, self.sent = Timeline(self._seed, (10, 40)), []
        return super().reload()

    def step(self, inputs, seconds, areas):
        events = self._timeline.advance(inputs, seconds)
        self.sent += [(self._phase, each.kind, each.target) for each in events if each[1] != "frame"]
        return super().step(inputs, seconds, areas)


def holding_the_start_key(seed, fields):
    path = copy_of_breeze() / "game.toml"
    path.write_text(fields + path.read_text())
    game = load_game(path.parent)
    stage = KeyboardStage(game.page)
    episode = Episode(game, stage)
    episode.reset(seed)
    stage.sent.clear()
    while not episode.end:
        episode.step(Action(frozenset(["start"])))
    return game, stage


@pytest.mark.parametrize("seed", range(3))
def test_with_a_spare_key_it_neither_repeats_nor_is_released_until_the_ending_is_read(seed):
    game, stage = holding_the_start_key(seed, 'spare_key = "j"\n')
    assert stage.sent == [("playing", "down", "space"), ("playing", "down", "j"), ("playing", "up", "j")]
    assert (stage.events[-1].kind, stage.events[-1].target) == ("up", "space")
    assert "j" in game.page.keys


def test_without_a_spare_key_it_repeats_as_on_a_keyboard():
    _, stage = holding_the_start_key(0, "")
    assert {("playing", "repeat", "space"), ("over", "up", "space")} <= set(stage.sent)
