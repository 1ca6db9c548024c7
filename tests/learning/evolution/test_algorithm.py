import math

from hypothesis import given
from hypothesis import strategies as st

from screenbot.learning.evolution.algorithm import race
from screenbot.spec.training import Round

ROUNDS = st.lists(
    st.builds(Round, share=st.floats(0.01, 1), episodes=st.integers(1, 3)), min_size=1, max_size=4
)


@given(st.integers(1, 30), ROUNDS, st.randoms(use_true_random=False))
def test_the_dropped_rank_below_all_who_played_on(population, rounds, rng):
    reached = {}

    def play(number, candidates, episodes):
        reached.update(dict.fromkeys(candidates, number))
        return [[rng.randint(-3, 3) for _ in range(episodes)] for _ in candidates]

    standings = race(population, rounds, play)
    assert len(reached) == population
    assert reached[standings.winner] == len(rounds)
    assert all(map(math.isfinite, standings.ranked))
    for one in reached:
        assert all(
            standings.ranked[one] > standings.ranked[other]
            for other in reached
            if reached[other] < reached[one]
        )


def test_a_lucky_start_does_not_win():
    scores = {1: [[9], [5], [1]], 2: [[0, 0], [5, 5]]}
    standings = race(3, [Round(), Round(share=0.67, episodes=2)], lambda number, *_: scores[number])
    assert (standings.winner, standings.means) == (1, [3, 5, 1])
