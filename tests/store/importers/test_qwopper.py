from pathlib import Path

import pytest

from screenbot.spec.errors import BadInputError
from screenbot.store.games import load_game
from screenbot.store.genomes import incompatibility, read_genome
from screenbot.store.importers.qwopper import IMPORTER
from tests.support import json_lines

FIRST = "RunInfo#1|Q+qW++w|150|0.2|2379|C\nRunInfo#1|Q+qW++w|150|-1.5|900|?\nRunInfo#1|O+o+|100|100.3|9|W\n"
SEQUEL = (
    "#### Generation 0 ####\r\n0) AHP  avgFitness: 1\nRunInfo#1|AHP|150|3,5|60000|S\r\nRunInfo#1|OP|150|0|9|C"
)


def imported(data):
    Path("log.txt").write_bytes(data)
    return [(each.controller.keys, each.scored[0].scores) for each in IMPORTER.read(Path("log.txt"))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_each_string_is_one_genome_with_all_its_distances(encoding, newline):
    data = FIRST.replace("\n", newline).encode(encoding)
    assert imported(data) == [("wQ150qW300", (0.2, -1.5)), ("O100o100", (100.3,))]


def test_in_the_sequels_log_a_letter_is_all_that_is_held():
    assert imported(SEQUEL.encode()) == [("Q150qWO150wo150", (3.5,)), ("QWOP150qwop150", (0,))]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("RunInfo#1|Q+x|150|1|1|C", "line 4: 'x' at position 3"),
        ("RunInfo#1|Q+q|150|1", "line 4 is not RunInfo"),
        ("RunInfo#1|Q+q|0|1|1|C", "line 4 is not RunInfo"),
    ],
)
def test_a_bad_run_is_named_by_its_line(line, message):
    with pytest.raises(BadInputError, match=message):
        imported((FIRST + line).encode())


def test_the_command_writes_genomes_that_fit_the_game(cli):
    Path("log.txt").write_text(FIRST + SEQUEL)
    lines = json_lines(cli("genomes", "import", "log.txt", "--out", "out", "--json").stdout)
    assert [incompatibility(read_genome(Path(each["path"])), load_game("qwop")) for each in lines] == [
        None
    ] * 4
