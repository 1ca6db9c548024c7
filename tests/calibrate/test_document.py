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
