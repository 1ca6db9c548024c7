"""Champions are replaced only on evidence, and their intervals hold the truth."""

import math
import random

import pytest

from screenbot.learning.evidence import interval, judge
from screenbot.learning.evolution.algorithm import race
from screenbot.spec.errors import UnreadableScoreError
from screenbot.spec.runs import CARRIED_OVER, TrialState
from screenbot.spec.training import Round
from tests.learning.simulated import Simulation, landing, survival


def steady(skill, chance, limit):
    return skill, 10


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [
        ([], "not better"),
        ([0] * 20, "not better"),
        ([3, 3], "open"),
        ([3, 3, 3], "better"),
        ([0.2, 0.2, 0.2], "open"),
        ([0.01] * 10, "better"),
        ([3, -2.9, 3, -2.9], "not better"),
    ],
)
def test_paired_games_are_judged_against_the_range_of_fitness(gains, verdict):
    assert judge(gains, 4) == verdict


def test_a_tie_at_the_limit_keeps_the_champion_and_asks_for_a_longer_limit():
    run = Simulation(survival)
    assert [run.generation([skill] * 4) for skill in (8e4, 7e4, 6e4)] == [8e4] * 3
    assert run.champion.outlasts_limit


def test_a_much_worse_challenger_seldom_wins_and_a_much_better_one_soon():
    def champion_after(seed, first, later):
        run = Simulation(landing, seed)
        run.generation([first] * 16)
        return [run.generation([later] * 16) for _ in range(4)][-1]

    assert sum(champion_after(seed, 0.6, 0.2) == 0.2 for seed in range(20)) <= 1
    assert sum(champion_after(seed, 0.2, 0.8) == 0.8 for seed in range(20)) >= 17


def test_an_open_trial_goes_on_in_later_generations_within_its_share_of_time():
    run, carried = Simulation(steady), False
    run.generation([0, *[50] * 15])
    while run.generation([0, *[51] * 15]) == 50:
        assert run.trial_share() <= 1 / 3
        carried |= any(each.candidate == CARRIED_OVER for each in run.evaluator.evaluations)
        state = run.champion.state
        assert TrialState.model_validate_json(state.model_dump_json()) == state
    assert carried


def test_without_proof_a_small_gain_is_enough_and_a_loss_is_not():
    run = Simulation(steady, needs_proof=False)
    run.generation([0, *[50] * 15])
    assert [run.generation([0, *[skill] * 15]) for skill in (51, 40, 52)] == [51, 51, 52]


def test_a_champions_fitness_comes_from_later_games_under_one_limit():
    run = Simulation(survival)
    run.generation([1] * 16)
    assert run.generation([8e4] * 16) == 8e4
    selecting = {each.episode.seed for each in run.evaluator.evaluations if each.candidate}
    assert not selecting & {game.seed for game in run.champion.state.games}
    assert run.champion.fitnesses == [60, 60]
    assert run.champion.interval[0] < 30  # Two ties do not show that it always lasts.
    run.generation([1] * 16, limit=120)
    assert run.champion.fitnesses == [120, 120]


@pytest.mark.parametrize("count", [1, 3, 20])
@pytest.mark.parametrize(
    ("game", "skill", "truth"), [(landing, 0.9, 0.9 * 3.65 + 0.075), (survival, 15, 15 * (1 - math.exp(-4)))]
)
def test_the_interval_holds_the_mean_of_small_skewed_samples(count, game, skill, truth):
    chance, held = random.Random(count), 0
    for _ in range(60):
        seen = [game(skill, chance, 60)[0] for _ in range(count + 16)]
        low, high = interval(seen[:count], 0, max(seen))
        held += low <= truth <= high
    assert held >= 54


def test_a_race_leaves_out_games_with_no_fitness_and_summarises_its_first_round():
    fitnesses = {1: [[None], [5], [4], [-1]], 2: [[-9], [None]]}
    standings = race(4, [Round(), Round(share=0.5)], lambda number, *_: fitnesses[number])
    assert sorted(range(4), key=standings.ranked.__getitem__) == [0, 3, 1, 2]
    assert standings.first_round == (5, 4)
    with pytest.raises(UnreadableScoreError):
        race(4, [Round()], lambda *_: [[None]] * 4)
