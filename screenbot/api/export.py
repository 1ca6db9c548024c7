"""The `export` command writes a bot as one file."""

import base64
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from screenbot.spec.errors import BadInputError
from screenbot.spec.exports import EXPORT_SUFFIX, Export
from screenbot.spec.genome import Genome
from screenbot.store import bundled
from screenbot.store.files import read_toml
from screenbot.store.games import CALIBRATION_FILE, find_game, is_export, load_game, source_key
from screenbot.store.genomes import load_genome
from screenbot.store.listing import is_file
from screenbot.store.outputs import write_output


def export(game: str | Path, out: str | Path, *, genome: str | Path | None = None) -> Path:
    """Write a game's calibration and a genome as one file, which `play` opens anywhere.

        screenbot.play(screenbot.export("GAME", "mine.screenbot"))

    The file holds no code, no file of the game and no path. If the game is a local file, whoever plays the
    export names their own copy with `source`.

    Args:
        game: The name of a game, or the folder of its calibration.
        out: The file to write, whose name ends in `.screenbot`. Only an earlier export is replaced.
        genome: As for `screenbot.play`. By default the game's own, or else the champion of its latest run.

    Returns:
        The path of the file.

    Raises:
        BadInputError: An argument or a file is wrong.
        ScreenbotError: The file cannot be written.
    """
    path, folder = Path(out), find_game(game)
    if path.suffix.lower() != EXPORT_SUFFIX:
        raise BadInputError(f"An export's name ends in {EXPORT_SUFFIX}, and {path} does not.")
    if is_export(folder):
        raise BadInputError(f"{folder} is an export already. Copy it as it is.")
    loaded = load_game(folder)
    table = {"extends": loaded.name} if loaded.bundled else read_toml(folder / CALIBRATION_FILE)
    own_images = (
        ()
        if loaded.bundled
        else (name for _, name in loaded.calibration.image_files() if is_file(folder / name))
    )
    exported = Export(
        game=loaded.name,
        calibration=_without_local_source(table),
        images={name: base64.b64encode(loaded.files[name]) for name in own_images},
        genome=_without_settings(load_genome(genome, loaded)[1]),
        plays_demo=loaded.calibration.source.remembered == source_key(bundled.DEMO_PAGE.resolve()),
    )
    write_output(path, "screenbot", exported.model_dump_json().encode() + b"\n")
    return path


def _without_local_source(table: dict[str, Any]) -> dict[str, Any]:
    source = {
        name: value for name, value in table.get("source", {}).items() if name not in ("page", "remembered")
    }
    if url := source.get("url"):
        address = urlsplit(url)
        source["url"] = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    return table | {"source": source}


def _without_settings(genome: Genome) -> Genome:
    """Training settings may name the maker's folders."""
    origin = genome.trained and genome.trained.model_copy(update={"settings": {}, "parent": None})
    return genome.model_copy(update={"trained": origin})
