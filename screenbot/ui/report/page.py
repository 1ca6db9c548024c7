"""Render the report's template from the review of a run."""

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import Any

import jinja2

from screenbot.env.callbacks import SampledFrame
from screenbot.env.video import ENDING_SECONDS, OPENING_SECONDS, Video
from screenbot.learning.review import Review
from screenbot.learning.verdict import Remedy, remedy_command
from screenbot.spec.descriptions import describe
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.spec.network import NetworkSpec
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.system import command_line
from screenbot.store.games import load_game
from screenbot.store.plays import Play
from screenbot.ui.output import duration, number, plain
from screenbot.ui.report import charts, network, pictures
from screenbot.ui.report.charts import svg

_SECONDS_BEFORE_THE_END = (2, 1.2, 0.8, 0.5, 0.25, 0)
_MOST_FIELD_CHARACTERS = 2000


def render(review: Review, game: str | None = None) -> str:
    """Return the page. `game` is the calibration's name or folder, if the run's own name is not enough."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "duration": duration,
        "median": median,
        "plain": plain,
        "scores": charts.scores_of,
        "fields": _fields,
        "still": pictures.still,
        "clip": pictures.clip,
    }
    groups, verdict = _score_groups(review), review.verdict()
    return environment.get_template("report.html").render(
        review=review,
        verdict=verdict,
        next_command=_next_command(review, game, verdict.remedy) if verdict.remedy else None,
        attention=[plain(each) for each in describe(review.champion)],
        fitness_chart=svg(partial(charts.draw_fitness, review.summaries), "fitness", 3.8),
        network_drawing=_network_drawing(review.champion),
        most_links=network.MOST_LINKS,
        moments=_last_moments(review.champion_video) if review.champion_video else [],
        opening_seconds=OPENING_SECONDS,
        ending_seconds=ENDING_SECONDS,
        score_groups=groups,
        own_stages={
            play.stage == "stepped" for play in review.games if not play.differences(review.settings)
        },
        play_command=partial(_play_command, review, game),
        score_chart=svg(partial(charts.draw_scores, groups), "scores", 0.8 + 0.55 * len(groups)),
    )


def _network_drawing(genome: Genome) -> str | None:
    if not isinstance(spec := genome.controller, NetworkSpec):
        return None
    draw = partial(network.draw_network, spec, [each.value for each in genome.sensors], genome.actions)
    tallest = max(map(len, network.columns(spec)))
    return svg(draw, "network", min(1.4 + 0.5 * tallest, 8))


def _last_moments(video: Video) -> list[SampledFrame]:
    def nearest(time: float) -> SampledFrame:
        return min(video.frames, key=lambda sample: abs(sample.time - time))

    samples = (nearest(video.record.game_seconds - before) for before in _SECONDS_BEFORE_THE_END)
    return list({sample.time: sample for sample in samples}.values())


def _score_groups(review: Review) -> dict[str, list[EpisodeRecord]]:
    """Group the games by game and source, by kind of stage and by time limit. Random input comes last."""

    def order(play: Play) -> tuple[list[str], bool, float]:
        return play.differences(review.settings), play.stage != "stepped", play.limit or float("inf")

    groups = defaultdict(list)
    for player, games in (([], review.games), ([charts.RANDOM], review.random_games)):
        for play in sorted(games, key=order):
            stage = "stepped" if play.stage == "stepped" else "live"
            limit = f"{number(play.limit)} s limit" if play.limit else "no limit"
            label = ", ".join([*player, stage, limit, *play.differences(review.settings)])
            groups[plain(label)].append(play.episode)
    return groups


def _next_command(review: Review, game: str | None, remedy: Remedy) -> str:
    reference, loaded = game or review.settings.game, None
    with contextlib.suppress(BadInputError):  # The run may have come without its calibration.
        loaded = load_game(reference)
    return plain(command_line(["screenbot", *remedy_command(remedy, reference, loaded, review.run)]))


def _play_command(review: Review, game: str | None, stepped: bool) -> str:
    settings = review.settings
    words = ["screenbot", "play", game or settings.game, "--genome", str(review.run.folder)]
    words += ["--episodes", "5", "--seconds", f"{review.summaries[-1].limit:g}"]
    words += ["--source", settings.launch.source] if settings.launch.source else []
    return plain(command_line([*words, *["--stage", "stepped"] * stepped]))


def _fields(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the dotted name and the value of each field in nested tables."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        elif value is not None:
            text = value if isinstance(value, str) else json.dumps(value)
            is_bulky = len(text) > _MOST_FIELD_CHARACTERS or '"data": ' in text or name == "data"
            yield prefix + name, f"({len(text):,} characters, not shown)" if is_bulky else plain(text)
