"""A planner's route, for a single picture."""

import contextlib
from collections.abc import Sequence

from screenbot.control.planner.controller import Planner
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.planner import PlannerSpec
from screenbot.spec.protocols import Mark, Values
from screenbot.store.genomes import load_genome


def route_marks(game: Game, values: Values) -> Sequence[Mark]:
    """One picture shows no speed, so the route is that of a body at the top of its arc."""
    if not (model := game.calibration.planner):
        return ()
    spec = PlannerSpec()
    with contextlib.suppress(BadInputError):  # A new calibration has no genome yet.
        if isinstance(controller := load_genome(None, game)[1].controller, PlannerSpec):
            spec = controller
    if not (spec.physics or model.physics):
        return ()
    planner = Planner(spec, game.calibration)
    planner.act(values, 0)
    return planner.marks()
