"""The statistics of trials: whether paired games favour a challenger, and the interval of a mean.

Samples are tiny, and fitness is skewed and often tied. A few games may all miss a rare crash, so both
methods take into account the range of fitness that the run has seen.
"""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

import numpy as np

Verdict = Literal["better", "open", "not better"]

LEAST_PAIRS = 3
MOST_PAIRS = 30
_STRAIGHT_WINS = 10
# These were chosen on simulated runs, in which the result is looked at after every few games.
_WINNING_ERRORS = 1.8
_PRIOR_GAMES = 2
_PRIOR_SPREAD_SHARE = 0.3
_LEAST_GAIN_IN_SPREADS = 0.3
_TAIL = 0.025
_DRAWS = 2000
_UNSEEN_SHARE = 0.4


def judge(gains: Sequence[float], fitness_range: float) -> Verdict:
    """Judge a challenger by how much more fitness it earned than the champion in each paired game."""
    count = len(gains)
    if not count or (mean := fmean(gains)) <= 0:
        return "not better"
    if count < LEAST_PAIRS:
        return "open"
    squares = math.fsum((gain - mean) ** 2 for gain in gains)
    prior_squares = _PRIOR_GAMES * (_PRIOR_SPREAD_SHARE * fitness_range) ** 2
    spread = math.sqrt((squares + prior_squares) / (count - 1 + _PRIOR_GAMES))
    if mean * math.sqrt(count) > _WINNING_ERRORS * spread or (count >= _STRAIGHT_WINS and min(gains) > 0):
        return "better"
    # An open trial keeps later challengers out, so a gain that is too small to be proven is given up.
    is_promising = mean > _LEAST_GAIN_IN_SPREADS * math.sqrt(squares / (count - 1))
    return "open" if is_promising and count < MOST_PAIRS else "not better"


def interval(values: Sequence[float], lowest: float, highest: float) -> tuple[float, float]:
    """Return a 95% interval for the mean of a quantity that has been seen between `lowest` and `highest`.

    This is Gaffke's bound: a Bayesian bootstrap with one more value, at the end of the range.
    """
    # A champion is near the top of all that was seen, and may do something that no game has shown yet.
    margin = _UNSEEN_SHARE * (highest - lowest)
    lowest, highest = lowest - margin * (lowest < 0), highest + margin
    weights = np.random.default_rng(0).dirichlet(np.ones(len(values) + 1), _DRAWS)
    low = np.quantile(weights @ [lowest, *values], _TAIL)
    high = np.quantile(weights @ [highest, *values], 1 - _TAIL)
    mean = fmean(values)
    return min(max(float(low), lowest), mean), max(min(float(high), highest), mean)
