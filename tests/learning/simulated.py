"""Trials on made-up fitnesses, whose true means are known."""

import random
from dataclasses import dataclass

from screenbot.learning.champion import Champion
from screenbot.learning.evaluator import Evaluator
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.launch import Launch
from screenbot.spec.policies import KeySequenceSpec
from screenbot.spec.runs import RunSettings
from screenbot.spec.training import Training
from screenbot.workers.jobs import JobResult
from tests.made_up import episode


def genome(skill):
    return Genome(
        game="made-up", actions=("a",), controller=KeySequenceSpec(keys=f"A{round(1000 * skill) + 1}a")
    )


def skill_of(genome):
    return (int(genome.controller.keys[1:-1]) - 1) / 1000


def landing(skill, chance, limit):
    """A player lands with the probability `skill`. Return the fitness and the seconds."""
    return (3.5 + 0.3 * chance.random() if chance.random() < skill else 1.5 * chance.random()), 10


def survival(skill, chance, limit):
    """A player lasts `skill` seconds on average, so good ones tie at the limit."""
    return (min(limit, chance.expovariate(1 / skill)),) * 2


@dataclass
class Workers:
    game: object

    def run(self, jobs):
        for index, job in enumerate(jobs):
            skill, limit = skill_of(job.genome), job.limits.seconds
            score, seconds = self.game(skill, random.Random(f"{skill} {job.seed}"), limit)
            end = "limit" if seconds == limit else "over"
            yield index, JobResult(episode(score, seed=job.seed, game_seconds=seconds, end=end))


class Simulation:
    def __init__(self, game, seed=0, trials=2, needs_proof=True):
        settings = RunSettings(
            game="made-up", launch=Launch(stage="stepped"), seed=seed, training=Training(trials=trials)
        )
        self.evaluator = Evaluator(settings, Workers(game), lambda record: record.score, lambda _: None)
        self.champion = Champion(settings, self.evaluator, None, 0)
        self._generation, self._needs_proof = 0, needs_proof

    def generation(self, skills, limit=60):
        """Let the best of one game each challenge the champion, and return the champion's skill."""
        self._generation += 1
        self.evaluator.begin(self._generation, limit)
        played = self.evaluator.play(dict(enumerate(map(genome, skills), start=1)), 1, 1)
        winner = max(range(len(skills)), key=lambda index: played[index][0].fitness or 0)
        origin = Origin(learner="made-up", generation=self._generation)
        challenger = genome(skills[winner]).model_copy(update={"trained": origin})
        self.champion.challenge(challenger, winner + 1, needs_proof=self._needs_proof)
        return skill_of(self.champion.genome)

    def trial_share(self):
        seconds = [(each.round, each.episode.game_seconds) for each in self.evaluator.evaluations]
        return sum(each for round_, each in seconds if not round_) / sum(each for _, each in seconds)
