"""Genomes from key strings that users type."""

from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.spec.key_sequence import KeySequenceSpec


def key_genome(keys: str, game: Game) -> Genome:
    controller, actions = KeySequenceSpec(keys=keys), game.calibration.actions
    if misfit := controller.misfit((), actions):
        raise BadInputError(f"--keys: {misfit}.")
    return Genome(game=game.name, actions=actions, controller=controller)
