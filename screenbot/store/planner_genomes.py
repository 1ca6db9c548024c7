"""Genomes that plan."""

from screenbot.spec.calibration import Calibration, Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.spec.planner import Physics, PlannerModel, PlannerSpec, Solver
from screenbot.store.files import validated


def planner_model(calibration: Calibration) -> PlannerModel:
    if not calibration.planner:
        raise BadInputError(
            f"The calibration of {calibration.title} has no [planner] table. Add one, or use a network."
        )
    return calibration.planner


def planner_genome(game: Game, physics: Physics | None) -> Genome:
    model = planner_model(game.calibration)
    return Genome(
        game=game.name,
        observation=model.observation,
        sensors=game.calibration.observations[model.observation],
        actions=(model.button,),
        controller=PlannerSpec(physics=physics),
    )


def with_solver(genome: Genome, solver: Solver) -> Genome:
    if not isinstance(genome.controller, PlannerSpec):
        raise BadInputError(f"--solver is for a genome that plans, and this is a {genome.controller.kind}.")
    controller = validated(PlannerSpec, genome.controller.model_dump() | {"solver": solver}, "")
    return genome.model_copy(update={"controller": controller})
