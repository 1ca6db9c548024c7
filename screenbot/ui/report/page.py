"""Render the report's template from the review of a run."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import Any

import jinja2

from screenbot.env.callbacks import SampledFrame
from screenbot.env.video import ENDING_SECONDS, OPENING_SECONDS, Video
from screenbot.learn.review import Review
from screenbot.spec.genome import Genome
from screenbot.spec.network import NetworkSpec
from screenbot.spec.results import EpisodeRecord
from screenbot.store.plays import Play
from screenbot.ui.output import duration, number, plain
from screenbot.ui.report import charts, network, pictures
from screenbot.ui.report.charts import svg

_SECONDS_BEFORE_THE_END = (2, 1.2, 0.8, 0.5, 0.25, 0)


def render(review: Review) -> str:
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
        "quote": shlex.quote,
        "fields": _fields,
        "still": pictures.still,
        "clip": pictures.clip,
    }
    groups = _score_groups(review.games)
    return environment.get_template("report.html").render(
        review=review,
        fitness_chart=svg(partial(charts.draw_fitness, review.summaries), "fitness", 3.8),
        network_drawing=_network_drawing(review.champion),
        most_links=network.MOST_LINKS,
        moments=_last_moments(review.champion_film) if review.champion_film else [],
        opening_seconds=OPENING_SECONDS,
        ending_seconds=ENDING_SECONDS,
        score_groups=groups,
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
        return min(video.shots, key=lambda sample: abs(sample.time - time))

    samples = (nearest(video.record.game_seconds - before) for before in _SECONDS_BEFORE_THE_END)
    return list({sample.time: sample for sample in samples}.values())


def _score_groups(games: list[Play]) -> dict[str, list[EpisodeRecord]]:
    """Group the games by time limit and by kind of stage, with the stepped ones first."""
    groups = defaultdict(list)
    for game in sorted(games, key=lambda game: (game.stage != "stepped", game.limit or float("inf"))):
        limit = f"{number(game.limit)} s limit" if game.limit else "no limit"
        groups[f"{'stepped' if game.stage == 'stepped' else 'live'}, {limit}"].append(game.episode)
    return groups


def _fields(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the dotted name and the value of each field in nested tables."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, plain(value if isinstance(value, str) else json.dumps(value))
