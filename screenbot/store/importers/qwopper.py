"""The logs of qwopper and of its sequel, in which a run is `RunInfo#1|string|tick ms|metres|ms|code`."""

import re
from collections import defaultdict
from pathlib import Path

from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome, Origin, Scores
from screenbot.spec.key_strings import format_keys, parse_keys, state_letters
from screenbot.spec.policies import KeySequenceSpec
from screenbot.store.files import MEGABYTE, read_text
from screenbot.store.importers.base import Importer

_RUN_PREFIX = "RunInfo#"
_RUN = re.compile(
    r"RunInfo#1\|(?P<keys>[^|]*)\|(?P<tick>[1-9][0-9]{0,4})\|"
    r"(?P<metres>-?[0-9]{1,6}([.,][0-9]+)?)\|[0-9]+\|[CSW?]"
)
_ACTIONS = ("q", "w", "o", "p")
_MAX_BYTES = 20 * MEGABYTE
_MAX_GENOMES = 20_000


def _read(path: Path) -> list[Genome]:
    """Return a genome for each string, in the order of the log, with the distances of all its runs."""
    written: dict[tuple[str, str], str] = {}
    distances: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for number, line in enumerate(read_text(path, _MAX_BYTES).splitlines(), start=1):
        if _RUN_PREFIX not in line:
            continue
        if not (run := _RUN.fullmatch(line.strip())):
            raise BadInputError(f"{path}: line {number} is not RunInfo#1|string|tick|metres|duration|code.")
        if (played := (run["keys"], run["tick"])) not in written:
            try:
                written[played] = _key_string(run["keys"], int(run["tick"]))
            except ValueError as error:
                raise BadInputError(f"{path}: line {number}: {error}.") from None
        distances[played].append(float(run["metres"].replace(",", ".")))
        if len(written) > _MAX_GENOMES:
            raise BadInputError(f"{path}: more than {_MAX_GENOMES:,} different strings. Split the log.")
    return [
        Genome(
            game="qwop",
            actions=_ACTIONS,
            controller=KeySequenceSpec(keys=written[keys, tick]),
            trained=Origin(learner="qwopper", settings={"string": keys, "tick_ms": int(tick)}),
            scored=(Scores(stage="screen", scores=tuple(metres)),),
        )
        for (keys, tick), metres in distances.items()
    ]


def _key_string(keys: str, tick_ms: int) -> str:
    # In a log, a string with no + is in the sequel's notation, even if it has only O and P.
    sequence = state_letters(keys, _ACTIONS, tick_ms) or parse_keys(keys, _ACTIONS, tick_ms)
    return format_keys(sequence, _ACTIONS)


IMPORTER = Importer("qwopper's logs", lambda text: _RUN_PREFIX in text, _read)
