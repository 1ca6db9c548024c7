"""The `screenbot see` command."""

import itertools
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from screenbot.spec.errors import BadInputError, NotFoundError, ScreenbotError
from screenbot.ui import options
from screenbot.ui.output import number, print_json, print_line

if TYPE_CHECKING:
    from screenbot.env.screenshot import Sighting


def see(
    game: options.Game,
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Screenshots, each read alone.")],
    overlay: Annotated[Path | None, Option(metavar="DIR", help="Draw the readings into this folder.")] = None,
    genome: options.Genome = None,
    as_json: options.Json = False,
) -> None:
    """Read a game's state from screenshots."""
    from screenbot.env.screenshot import Sighting, read_picture, seeing_genome
    from screenbot.spec.images import encode_png
    from screenbot.store.files import read_image
    from screenbot.store.games import load_game
    from screenbot.store.outputs import write_output

    loaded = load_game(game)
    if overlay and overlay.exists() and not overlay.is_dir():
        raise BadInputError(f"{overlay} is a file. --overlay takes a folder.")
    seeing = seeing_genome(genome, loaded) if overlay else None
    taken = {os.path.realpath(image) for image in images}
    unreadable: list[ScreenbotError] = []
    missed = 0
    for image in images:
        try:
            picture = read_image(image)
        except BadInputError as error:
            unreadable.append(error)
            _report(Sighting(image, found=False), as_json)
            continue
        sighting, drawn = read_picture(loaded, image, picture, seeing)
        missed += not sighting.found
        _report(sighting, as_json)
        if overlay:
            write_output(_free_name(overlay, image.stem, taken), "png", encode_png(drawn))
    if unreadable:
        raise unreadable[0]
    if missed:
        raise NotFoundError(
            f"{loaded.name} was not found in {missed} of {len(images)} images. All of it must show."
        )


def _free_name(folder: Path, stem: str, taken: set[str]) -> Path:
    """Return a path that is not in `taken`, and that is free or holds the overlay of an earlier command."""
    from screenbot.store.outputs import may_write

    names = itertools.chain([stem, f"{stem}-overlay"], (f"{stem}-overlay-{n}" for n in itertools.count(2)))
    paths = (folder / f"{name}.png" for name in names)
    path = next(each for each in paths if os.path.realpath(each) not in taken and may_write(each, "png"))
    taken.add(os.path.realpath(path))
    return path


def _report(sighting: "Sighting", as_json: bool) -> None:
    if as_json:
        print_json(sighting if sighting.found else {"image": sighting.image, "found": False})
    elif not sighting.found:
        print_line(f"{sighting.image}: not found")
    else:
        score = "" if sighting.score is None else f", score {number(sighting.score)}"
        place = ", at {}, {}, {}x{}".format(*sighting.region) if sighting.region else ""
        print_line(f"{sighting.image}: {sighting.phase}{score}{place}")
