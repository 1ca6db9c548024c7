"""The `screenbot games` command."""

from typing import Any

from screenbot.spec.errors import BadInputError
from screenbot.ui import options
from screenbot.ui.output import print_json, print_line, print_table


def games(as_json: options.Json = False) -> None:
    """List the games, with the keys that each may press, and its presets and seats."""
    from screenbot.store.games import game_folders

    listed = [{"name": name, "folder": folder, **_about(name)} for name, folder in game_folders().items()]
    if as_json:
        for each in listed:
            print_json(each)
    else:
        rows = ([each["name"], each["title"], " ".join(each["keys"]), each["source"]] for each in listed)
        print_table(["Game", "Title", "Keys", "Source"], rows)
        for flag, field in (("--preset", "presets"), ("--seat", "seats")):
            choices = [f"  {each['name']}: {', '.join(each[field])}" for each in listed if each[field]]
            print_line("\n".join([f"\nChoices of {flag}:", *choices]))


def _about(name: str) -> dict[str, Any]:
    from screenbot.store.games import load_game

    try:
        game = load_game(name)
    except BadInputError as error:
        return {"title": f"broken: {error}", "keys": [], "source": "", "presets": [], "seats": []}
    calibration = game.calibration
    source = calibration.source.url or ("included" if calibration.source.page else "bring your own")
    return {
        "title": calibration.title,
        "keys": [*game.page.keys, *["click"] * calibration.uses_mouse],
        "source": source,
        "presets": list(calibration.presets),
        "seats": list(calibration.seats),
    }
