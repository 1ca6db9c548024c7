"""From a genome to the controller that plays it."""

from screenbot.control.key_sequence import KeySequenceController
from screenbot.control.network import NetworkController
from screenbot.control.paced_sequence import PacedSequenceController
from screenbot.control.planner.controller import Planner
from screenbot.spec.calibration import Calibration
from screenbot.spec.genome import Genome
from screenbot.spec.key_sequence import KeySequenceSpec, PacedSequenceSpec
from screenbot.spec.key_strings import parse_keys
from screenbot.spec.network import NetworkSpec
from screenbot.spec.planner import PlannerSpec
from screenbot.spec.protocols import Controller


def build_controller(genome: Genome, calibration: Calibration, real_time: bool = False) -> Controller:
    match genome.controller:
        case NetworkSpec() as network:
            return NetworkController(network, genome.sensors, genome.actions)
        case KeySequenceSpec(keys=keys):
            return KeySequenceController(parse_keys(keys, genome.actions), calibration.timing.decide_seconds)
        case PlannerSpec() as planner:
            return Planner(planner, calibration, real_time)
        case PacedSequenceSpec(keys=keys, network=network):
            sequence, beat = parse_keys(keys, genome.actions), calibration.timing.decide_seconds
            return PacedSequenceController(sequence, network, genome.sensors, beat)
