from screenbot.sensors.reader import Reader
from screenbot.store.games import load_game


def test_an_urgent_plan_leaves_out_a_steady_origin_unless_it_is_observed():
    reader = Reader(load_game("dino"))
    assert reader.plan(["ahead.contact"]).sensors == ("runner", "ahead")
    assert reader.plan(["ahead.contact"], urgent_only=True).sensors == ("ahead",)
    assert reader.plan(["ahead.contact", "runner.bottom"], urgent_only=True).sensors == ("runner", "ahead")
