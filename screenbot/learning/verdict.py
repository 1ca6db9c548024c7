"""Says whether a run has learned its game, by comparing its champion's fresh games with random input's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, quantiles
from typing import Literal

from screenbot.spec.calibration import Game
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import RunSettings, Summary
from screenbot.store.games import address_of
from screenbot.store.runs import Run

Outcome = Literal["learned", "chance", "unknown"]
Remedy = Literal["train", "show", "doctor"]

LEAST_GAMES = 3
_MOST_P_VALUE = 0.01
# A champion that is surely, but hardly, ahead of chance has not learned the game in any useful sense.
_LEAST_GAIN_SHARE = 0.5
_CHANCE_GAIN_SHARE = 0.25
_IMPROVING_SHARE, _LEAST_IMPROVEMENT_SHARE = 0.6, 0.1
_LEAST_GENERATIONS = 3
_SPENT_SHARE = 0.8


@dataclass(frozen=True)
class Played:
    """The games of one player under one time limit."""

    records: Sequence[EpisodeRecord]
    fitnesses: Sequence[float]
    """Those that are known."""

    @property
    def scores(self) -> list[float]:
        return [each.score for each in self.records if each.score is not None]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    headline: str
    sentences: tuple[str, ...]
    """The evidence, the trend, and the likeliest cause if it has not learned."""
    remedy: Remedy | None


def outcome_of(champion: Sequence[float], chance: Sequence[float]) -> Outcome:
    """Compare two players' fitnesses."""
    if not champion or len(chance) < LEAST_GAMES:
        return "unknown"
    own, usual = median(champion), median(chance)
    lower, _, upper = quantiles(chance, method="inclusive")
    scale = max(abs(usual) if usual > 0 else min(abs(usual), abs(own)), upper - lower)
    if own <= upper or own - usual <= _CHANCE_GAIN_SHARE * scale:
        return "chance" if len(champion) >= LEAST_GAMES else "unknown"
    # Few games cannot give a small p-value, but they can all lie far above all of chance's.
    worst, best = min(champion), max(chance)
    is_far_ahead = len(champion) > 1 and worst - best > max(min(abs(worst), abs(best)), best - min(chance))
    is_sure = is_far_ahead or _p_value(champion, chance) <= _MOST_P_VALUE
    return "learned" if is_sure and own - usual >= _LEAST_GAIN_SHARE * scale else "unknown"


def judge(settings: RunSettings, summaries: Sequence[Summary], champion: Played, chance: Played) -> Verdict:
    outcome, last = outcome_of(champion.fitnesses, chance.fitnesses), summaries[-1]
    is_improving = _is_improving(summaries)
    sentences = [_evidence(settings, champion, chance, last.limit), _trend(last, champion, is_improving)]
    if outcome == "learned":
        return Verdict(outcome, "It has learned the game.", tuple(sentences), None)
    headline = (
        "It plays no better than chance."
        if outcome == "chance"
        else "It is not clear yet that it has learned the game."
    )
    records, scores = [*champion.records, *chance.records], [*champion.scores, *chance.scores]
    remedy: Remedy
    if 2 * len(scores) < len(records):
        cause, remedy = "Most final scores could not be read, so there was little to learn from.", "doctor"
    elif len(scores) >= 2 * LEAST_GAMES and len(set(scores)) == 1:
        cause = "Every game had the same score. Either a point takes skill, or the wrong number is read."
        remedy = "show"
    elif outcome == "unknown" or is_improving or last.generation < _LEAST_GENERATIONS:
        cause, remedy = "The likeliest cause is that it has played too few games.", "train"
    else:
        cause, remedy = "The likeliest cause is that it has not found out what earns points.", "show"
    return Verdict(outcome, headline, (*sentences, cause), remedy)


def resuming_flags(run: Run) -> list[str]:
    """Return the flags without which a resumed run would train no further, as its budget is spent."""
    settings, checkpoint = run.settings(), run.checkpoint()
    if checkpoint and settings.generations and checkpoint.summary.generation >= settings.generations:
        return ["--generations", str(2 * checkpoint.summary.generation)]
    if checkpoint and settings.minutes and checkpoint.wall_seconds >= _SPENT_SHARE * 60 * settings.minutes:
        return ["--minutes", str(math.ceil(2 * max(settings.minutes, checkpoint.wall_seconds / 60)))]
    return []


def remedy_command(remedy: Remedy, reference: str, game: Game | None, run: Run) -> list[str]:
    """Return the arguments of the command to try next. `reference` is the game as the user named it."""
    given = run.settings().launch.source
    if remedy == "show" and game and not game.bundled:
        source = game.calibration.source
        if source.window:
            return ["learn", "--window", source.window, "--show"]
        if address := given or address_of(source):
            viewport = ["--viewport", "{}x{}".format(*source.viewport)] if source.viewport else []
            return ["learn", address, "--show", *viewport]
    if remedy == "doctor":
        return ["doctor", reference, *(["--source", given] if given else [])]
    return ["train", reference, "--resume", "--out", str(run.folder), *resuming_flags(run)]


def _is_improving(summaries: Sequence[Summary]) -> bool:
    """Return whether a champion of the last part of the run is well ahead of the one before that part."""
    last, since = summaries[-1], _IMPROVING_SHARE * summaries[-1].wall_seconds
    earlier = [summaries[0], *(each for each in summaries if each.wall_seconds <= since)][-1]
    if earlier.limit != last.limit:  # Fitnesses under different limits cannot be compared.
        earlier = next(each for each in summaries if each.limit == last.limit)
        if earlier is last:
            return last.champion_generation > 1 and last.champion_generation == last.generation
    before, now = earlier.champion_fitness or 0, last.champion_fitness or 0
    is_new = last.champion_generation > earlier.generation
    return is_new and now - before > _LEAST_IMPROVEMENT_SHARE * abs(before)


def _p_value(champion: Sequence[float], chance: Sequence[float]) -> float:
    from scipy.stats import mannwhitneyu  # It is slow to import.

    return float(mannwhitneyu(champion, chance, alternative="greater").pvalue)


def _evidence(settings: RunSettings, champion: Played, chance: Played, limit: float) -> str:
    is_score = not settings.fitness_function and settings.training.fitness.keys() == {"score"}
    measure = "score" if is_score else "fitness"
    own, usual = (each.scores if is_score else each.fitnesses for each in (champion, chance))
    if not own:
        return "None of the champion's fresh games has a score that could be read."
    text = f"The champion's median {measure} is {_number(median(own))}"
    text += f" in {_games(len(own))} of at most {limit:g} s"
    if not usual:
        return f"{text}, and no game of random input has a score to compare with."
    return f"{text}. That of random input is {_number(median(usual))} in {_games(len(usual))}."


def _trend(last: Summary, champion: Played, is_improving: bool) -> str:
    crowning = f"generation {last.champion_generation} of {last.generation}"
    if is_improving:
        return f"It is still improving: its champion is from {crowning}."
    if champion.records and all(
        each.end == "limit" and each.game_seconds > 0.9 * last.limit for each in champion.records
    ):
        return "It lasts to the time limit in every game."
    if last.generation == 1:
        return "One generation cannot tell whether it is still improving."
    return f"It is no longer improving much: its champion is from {crowning}."


def _games(count: int) -> str:
    return f"{count} fresh game{'s' * (count > 1)}"


def _number(value: float) -> str:
    return f"{value:z,.2f}".rstrip("0").rstrip(".")
