"""Building the policy that a genome describes."""

from screenbot.policies.board.falling import FallingPolicy
from screenbot.policies.board.maze import MazePolicy
from screenbot.policies.board.sliding import SlidingPolicy
from screenbot.policies.board.snake import SnakePolicy
from screenbot.policies.bubbles import BubblesPolicy
from screenbot.policies.flappy_planner.policy import FlappyPlanner
from screenbot.policies.hold import HoldPolicy
from screenbot.policies.key_sequence import KeySequencePolicy, PacedSequencePolicy
from screenbot.policies.network import NetworkPolicy
from screenbot.policies.objects.aim import AimPolicy
from screenbot.policies.objects.path import PathPolicy
from screenbot.policies.q_policy import QPolicy
from screenbot.policies.random_input import RandomPolicy
from screenbot.policies.timing import TimingPolicy
from screenbot.spec.boards import FallingSpec, SlidingSpec, SnakeSpec
from screenbot.spec.bubbles import BubblesSpec
from screenbot.spec.calibration import Calibration
from screenbot.spec.genome import Genome
from screenbot.spec.holding import HoldSpec
from screenbot.spec.key_strings import parse_keys
from screenbot.spec.maze import MazeSpec
from screenbot.spec.network import NetworkSpec
from screenbot.spec.objects import AimSpec, PathSpec
from screenbot.spec.planner import PlannerSpec
from screenbot.spec.policies import KeySequenceSpec, PacedSequenceSpec, RandomSpec
from screenbot.spec.protocols import Policy
from screenbot.spec.q_policy import QPolicySpec
from screenbot.spec.timing import TimingSpec


def build_policy(genome: Genome, calibration: Calibration, realtime: bool = False) -> Policy:
    match genome.controller:
        case NetworkSpec() as network:
            return NetworkPolicy(network, genome.sensors, genome.actions, calibration.size)
        case KeySequenceSpec(keys=keys):
            return KeySequencePolicy(parse_keys(keys, genome.actions), calibration.timing.decide_seconds)
        case QPolicySpec() as spec:
            return QPolicy(spec, calibration, genome.sensors)
        case SlidingSpec() as sliding:
            return SlidingPolicy(sliding)
        case FallingSpec() as falling:
            return FallingPolicy(falling)
        case SnakeSpec() as snake:
            return SnakePolicy(snake)
        case MazeSpec() as maze:
            return MazePolicy(maze)
        case BubblesSpec() as bubbles:
            return BubblesPolicy(bubbles)
        case PathSpec() as path:
            return PathPolicy(path)
        case AimSpec() as aim:
            return AimPolicy(aim)
        case HoldSpec() as hold:
            return HoldPolicy(hold)
        case TimingSpec() as timing:
            return TimingPolicy(timing, calibration.pointer)
        case RandomSpec() as chance:
            return RandomPolicy(calibration, chance)
        case PlannerSpec() as planner:
            return FlappyPlanner(planner, calibration, realtime)
        case PacedSequenceSpec(keys=keys, network=network):
            sequence, decide_seconds = parse_keys(keys, genome.actions), calibration.timing.decide_seconds
            return PacedSequencePolicy(sequence, network, genome.sensors, decide_seconds)
