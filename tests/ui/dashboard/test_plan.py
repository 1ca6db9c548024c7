import pytest

from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import Launch
from screenbot.ui.dashboard.catalog import Entry, run_entry
from screenbot.ui.dashboard.plan import Flags, Plan
from tests.made_up import made_up_run


def order(run, mode, **launch):
    plan = Plan("breeze", run_entry(run), Flags(launch))
    plan.mode = mode
    return plan.order()


def test_an_unfinished_run_is_resumed():
    run = made_up_run()
    given = order(run, "train")
    assert (given.resume, given.genome, given.launch["stage"]) == (run.folder, None, "stepped")


@pytest.mark.parametrize(("totals", "flags"), [({"minutes": 0.01}, {}), ({}, {"stage": "virtual"})])
def test_a_finished_run_or_another_stage_starts_a_new_run_from_the_champion(totals, flags):
    run = made_up_run(**totals)
    given = order(run, "train", **flags)
    assert (given.resume, given.genome) == (None, run.champion_file(2))


def test_new_training_leaves_the_stage_to_be_chosen_unless_the_user_picked_one():
    new = Entry("Train a new one", "new")
    plan = Plan("breeze", new, Flags())
    order = plan.order()
    assert (order.mode, order.launch.get("stage")) == ("train", None)

    plan.next_stage()
    assert plan.order().launch["stage"] == plan.stage
    assert Plan("breeze", new, Flags({"stage": "stepped"})).order().launch["stage"] == "stepped"


def test_a_run_cannot_choose_the_program_that_is_started():
    run = made_up_run()
    launch = Launch(stage="stepped", browser="./not-a-browser")
    run.save_settings(run.settings().model_copy(update={"launch": launch}))
    assert order(run, "train").launch.get("browser") is order(run, "play").launch.get("browser") is None


def test_a_run_with_no_champion_cannot_be_played():
    with pytest.raises(BadInputError, match="no champion to play"):
        order(made_up_run(generations=0), "play")
