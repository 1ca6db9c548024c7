"""The `screenbot games` command."""

from typing import Any

from screenbot.spec.errors import BadInputError
from screenbot.ui import options
from screenbot.ui.output import print_json, print_table


def games(as_json: options.Json = False) -> None:
    """List the games, with every key that each may press."""
    from screenbot.store.games import game_folders

    listed = [{"name": name, "folder": folder, **_about(name)} for name, folder in game_folders().items()]
    if as_json:
        for each in listed:
            print_json(each)
    else:
        rows = ([each["name"], each["title"], " ".join(each["keys"]), each["source"]] for each in listed)
        print_table(["Game", "Title", "Keys", "Source"], rows)


def _about(name: str) -> dict[str, Any]:
    from screenbot.store.games import load_game

    try:
        game = load_game(name)
    except BadInputError as error:
        return {"title": f"broken: {error}", "keys": [], "source": ""}
    calibration = game.calibration
    source = calibration.source.url or ("included" if calibration.source.page else "bring your own")
    return {
        "title": calibration.title,
        "keys": [*game.page.keys, *["click"] * calibration.uses_mouse],
        "source": source,
    }
