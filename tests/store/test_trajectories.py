import numpy as np

from screenbot.store.trajectories import pack_rollout, unpack_rollout
from tests import toys


def test_a_rollout_comes_back_from_a_worker_with_every_picture():
    _, sent = toys.play(toys.Flapper, toys.random_players(toys.Flapper.calibration())[0], seed=1, seconds=2)
    received = unpack_rollout(pack_rollout(sent))
    assert np.array_equal(received.pictures[0], toys.Flapper(1).picture())
    assert np.array_equal(list(received.pictures), list(sent.pictures))
    assert np.array_equal(received.held, sent.held) and received.terminated == sent.terminated
    assert sum(map(len, sent.pictures.compressed)) < len(sent) * sent.pictures[0].nbytes / 20
