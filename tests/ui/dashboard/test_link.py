import pytest

from screenbot.store.genomes import write_genome
from screenbot.store.plays import read_plays
from screenbot.ui.dashboard.link import Link
from screenbot.ui.dashboard.messages import Order
from tests.made_up import install_breeze, made_up_run
from tests.support import breeze_genome, eventually


@pytest.mark.browser
def test_a_job_plays_on_while_the_dashboard_reads_nothing(monkeypatch):
    install_breeze()
    run = made_up_run()
    write_genome(run.champion_path(), breeze_genome(bias=5))
    monkeypatch.setattr(Link, "_read", lambda link, pipe: stalled.append(pipe))
    stalled = []
    link = Link(Order(mode="play", game="breeze", genome=run.champion_path(), launch={"stage": "stepped"}))
    try:
        # One picture is more than a pipe holds.
        eventually(lambda: len(read_plays(run, run.champion_path())) >= 3, 120)
    finally:
        for pipe in stalled:
            pipe.close()
        link.close()


def test_a_job_that_fails_says_why():
    link = Link(Order(mode="play", game="nothing", genome=None, launch={"stage": "stepped"}))
    assert eventually(link.poll, 120) == 2
    (note,) = link.new_events()
    link.close()
    assert (note.level, "There is no game 'nothing'" in note.text) == ("error", True)
