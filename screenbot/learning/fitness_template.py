"""Generate a fitness file for a user to edit, from a game's measures."""

import textwrap

from screenbot.spec.calibration import ABOUT_BUILT_IN_MEASURES, Game

_WIDTH = 100
_TEMPLATE = '''\
"""What a good game of {game} is. Edit `score`, save the file, and train with `--fitness FILE:score`."""

from screenbot import EpisodeRecord

# `score` is called after each episode, and returns a number: the higher, the better.
# Reward near misses too. If all failures are worth the same, there is nothing to learn from them.
#
# episode.end            "won", "over", "limit" when time ran out, or "stuck" on an unknown screen.
# episode.score          {score}
# episode.game_seconds   {seconds}
# episode.measures       Numbers by name:
#
{measures}


def score(episode: EpisodeRecord) -> float:
    measures = episode.measures
    fitness = 0.0
{terms}
    return fitness
'''


def fitness_template(game: Game) -> str:
    """Return Python source whose `score` equals the game's default fitness."""
    calibration = game.calibration
    abouts = calibration.about_measures
    column = max(map(len, abouts)) + 5
    terms = (
        f'    fitness += {repr(weight).removesuffix(".0")} * measures["{name}"]'
        for name, weight in calibration.training.fitness.items()
    )
    return _TEMPLATE.format(
        game=game.name,
        measures="\n".join(_comment(f'"{name}"'.ljust(column), about) for name, about in abouts.items()),
        terms="\n".join(terms),
        **ABOUT_BUILT_IN_MEASURES,
    )


def _comment(heading: str, text: str) -> str:
    # A calibration's text must not be able to end the comment, and so become code.
    printable = "".join(character if character.isprintable() else " " for character in text).strip()
    first = f"#   {heading}"
    return textwrap.fill(
        printable or "-", _WIDTH, initial_indent=first, subsequent_indent="#".ljust(len(first))
    )
