"""The fit of arcs, on heights that were probed in the bundled game Flappy."""

import json
from pathlib import Path

import numpy as np
import pytest

from screenbot.learning.physics.arcs import Trace, fit_arcs


def test_the_fit_is_right_where_a_wrong_delay_gives_the_best_first_guess():
    flights = json.loads(Path(__file__).with_name("flappy_traces.json").read_text())
    fit = fit_arcs([Trace(*map(np.array, flight)) for flight in flights])
    assert (fit.gravity, fit.impulse, fit.fastest_fall) == pytest.approx((1, 9, 10), rel=0.02)
