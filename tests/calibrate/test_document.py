import tomllib

from hypothesis import given
from hypothesis import strategies as st

from screenbot.calibrate.document import with_changes

NAMES = st.sampled_from(["a", "b", "ball"])
PLAIN = st.integers(-9, 9) | st.text(max_size=4) | st.lists(st.integers(0, 9), max_size=2)
ENTRIES = st.dictionaries(NAMES, PLAIN, min_size=1, max_size=2)
LISTS = st.lists(ENTRIES, min_size=1, max_size=3)
TABLES = st.fixed_dictionaries(
    {"title": st.text(max_size=6)},
    optional={
        "phases": LISTS,
        "find": LISTS,
        "sensors": st.dictionaries(NAMES, ENTRIES, min_size=1),
        "steps": st.dictionaries(NAMES, LISTS, min_size=1),
    },
)

# So few steps are often repeated, and often differ only in their order.
STEPS = st.lists(st.sampled_from([{"press": "a"}, {"press": "b"}, {"click": [1, 2]}]), min_size=1, max_size=5)


@given(TABLES, TABLES)
def test_any_change_gives_a_file_that_reads_as_the_new_table(before, after):
    text = with_changes(None, {}, before)
    assert tomllib.loads(text) == before
    assert tomllib.loads(with_changes(text, before, after)) == after


def test_the_entries_of_a_list_that_stay_keep_their_comments():
    text = "phases = [\n    { a = 1 },  # First.\n    { a = 2 },\n    { a = 3 },  # Last.\n]\n"
    after = {"phases": [{"a": 1}, {"a": 5}, {"a": 3}]}
    changed = with_changes(text, tomllib.loads(text), after)
    assert tomllib.loads(changed) == after
    assert "{ a = 1 },  # First." in changed
    assert "{ a = 3 },  # Last." in changed


@given(STEPS, STEPS)
def test_a_list_keeps_its_repeats_and_its_order(old, new):
    before, after = ({"phases": each, "steps": {"start": each}, "find": each} for each in (old, new))
    assert tomllib.loads(with_changes(with_changes(None, {}, before), before, after)) == after


def test_a_list_that_was_also_edited_by_hand_gets_both_changes_unless_it_holds_steps():
    def lists(*numbers):
        entries = [{"a": number} for number in numbers]
        return {"phases": entries, "steps": {"start": entries}}

    by_hand = with_changes(None, {}, lists(9, 1, 3))
    written = tomllib.loads(with_changes(by_hand, lists(1, 2, 3), lists(3, 2, 1, 1)))
    assert written["phases"] == lists(9, 3, 1, 1)["phases"]
    assert written["steps"] == lists(3, 2, 1, 1)["steps"]
