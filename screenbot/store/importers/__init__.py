"""Importing the files of other programs as genomes."""

import os
from collections.abc import Sequence
from pathlib import Path

from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.store.files import MEGABYTE, read_text
from screenbot.store.genomes import read_genome, write_genome
from screenbot.store.importers import iamdinosaur, qwopper
from screenbot.store.importers.base import Importer

IMPORTERS: tuple[Importer, ...] = (iamdinosaur.IMPORTER, qwopper.IMPORTER)
_MAX_BYTES = 20 * MEGABYTE


def read_foreign(path: Path) -> Sequence[Genome]:
    """Return the genomes in a file of any format that an importer recognises."""
    text = read_text(path, _MAX_BYTES)
    if not text.strip():
        raise BadInputError(f"{path}: the file is empty.")
    importer = next((each for each in IMPORTERS if each.recognises(text)), None)
    if importer is None:
        known = " and ".join(each.title for each in IMPORTERS)
        raise BadInputError(f"{path}: not a file that screenbot imports. It reads {known}.")
    if not (genomes := importer.read(path)):
        raise BadInputError(f"{path}: it holds no genome.")
    return genomes


def import_genomes(path: Path, folder: Path) -> dict[Path, Genome]:
    """Write a file's genomes as `STEM-NUMBER.json`. If any would replace another file, write none."""
    genomes = read_foreign(path)
    if folder.exists() and not folder.is_dir():
        raise BadInputError(f"{folder} is a file. --out takes a folder.")
    digits = len(str(len(genomes)))
    planned = {folder / f"{path.stem}-{n:0{digits}}.json": each for n, each in enumerate(genomes, start=1)}
    for target, genome in planned.items():
        if os.path.lexists(target) and not _holds(target, genome):
            raise BadInputError(f"{target} exists and holds something else. Choose another folder for --out.")
    for target, genome in planned.items():
        write_genome(target, genome)
    return planned


def _holds(path: Path, genome: Genome) -> bool:
    try:
        return read_genome(path) == genome
    except BadInputError:
        return False
