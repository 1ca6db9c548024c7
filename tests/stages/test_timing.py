import itertools

from hypothesis import given
from hypothesis import strategies as st

from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.stages.stepped.timing import Timeline

STATES = st.frozensets(st.sampled_from(["a", "b", (3, 4), (5, 6)])).map(
    lambda held: InputState.holding(*held)
)
PLAYS = st.lists(st.tuples(STATES, st.floats(0, 0.8)), max_size=30)


def events_of(seed, play):
    timeline = Timeline(seed, (5, 40))
    return [event for held, seconds in [*play, (NO_INPUT, 1)] for event in timeline.advance(held, seconds)]


@given(st.integers(0, 2**32), PLAYS)
def test_events_come_in_order_and_every_button_goes_down_then_up(seed, play):
    events = events_of(seed, play)
    assert all(earlier[0] <= later[0] for earlier, later in itertools.pairwise(events))
    down = set()
    for _, kind, button in events:
        if kind not in ("frame", "move"):
            assert (button in down) == (kind != "down")
            down = down - {button} if kind == "up" else down | {button}
    assert not down


@given(st.integers(0, 2**32), PLAYS)
def test_the_frames_do_not_depend_on_the_keys(seed, play):
    idle = [(NO_INPUT, seconds) for _, seconds in play]
    assert [event for event in events_of(seed, play) if event[1] == "frame"] == events_of(seed, idle)


def test_a_held_key_goes_down_once_and_repeats_only_after_a_pause():
    events = [event for event in events_of(1, [(InputState.holding("a"), 0.02)] * 50) if event[1] != "frame"]
    assert [kind for _, kind, _ in events].count("down") == 1
    assert events[1][1] == "repeat"
    assert events[1][0] - events[0][0] >= 250


@given(st.integers(0, 2**32))
def test_a_lag_comes_in_spells_and_within_its_limit(seed):
    timeline, delays = Timeline(seed, (10, 10), lag_ms=100), []
    for press in range(400):
        sent = timeline.now
        events = timeline.advance(NO_INPUT if press % 2 else InputState.holding("a"), 0.3)
        delays += [round(time - sent) - 10 for time, kind, _ in events if kind in ("down", "up")]
    assert (min(delays), len(delays)) == (0, 400)
    assert 0 < max(delays) <= 100
    assert sum(earlier != later for earlier, later in itertools.pairwise(delays)) <= 80
