import pytest

from geofriends.msgs import topics, wire
from geofriends.msgs.agent import PLAN_DROPPED, Plan, Status
from geofriends.msgs.game import Level, State
from geofriends.msgs.graph import NodeSpec
from geofriends.msgs.log.writer import LogWriter
from geofriends.msgs.message import Header
from geofriends.nodes.runtime.local import LocalGraph

from support import messages


@pytest.mark.parametrize(("who", "planner"), [("circle", "rrt"), ("rectangle", "opu-scom")])
def test_after_an_offset_a_controller_goes_on_with_the_plan_in_force(gf, tmp_path, who, planner):
    gf.play(who, "--level", 3, "--planner", planner, "--record", "run.mcap")
    log, outputs = tmp_path / "run.mcap", [f"/{who}/{name}" for name in ("action", "status", "replan")]
    settings = {"log": str(log), "start_offset": 5, "rate": "max", "exclude_topics": outputs}
    graph, actions = LocalGraph([NodeSpec("controller", who), NodeSpec("player", parameters=settings)]), []
    graph.listen(topics.ACTION.under(who), actions.append)
    graph.run()
    recorded = [(each["frame"], each["move"]) for each in messages(log, outputs[0])]
    assert len(recorded) > 600
    assert [(action.frame, action.move) for action in actions] == recorded[500:]


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        (Status(follower="pid"), (5, [5, 6, 7, 8, 9])),
        (Status(follower="pid", plan_frame=5), (5, [8, 9])),
        (Status(follower="pid", notes=[PLAN_DROPPED]), (0, list(range(10)))),
        (Status(notes=[PLAN_DROPPED]), (5, [])),
    ],
    ids=["not yet taken", "taken late", "dropped, and the old one goes on", "dropped, and it brakes"],
)
def test_after_an_offset_only_a_plan_that_may_be_in_force_is_caught_up_with(tmp_path, status, expected):
    status.frame, route = 8, {"type": "path"}
    after = {
        0: [("/circle/plan", Plan(route=route)), ("/circle/status", Status(follower="pid"))],
        7: [("/circle/plan", Plan(frame=5, route=route))],
        8: [("/circle/status", status)],
    }
    sent = [("/level", Level(world="w", starts={"circle": (100, 720)}, diamonds=(), time_limit=9))]
    for frame in range(12):
        sent += [("/state", State(frame=frame)), *after.get(frame, [])]
    writer = LogWriter(tmp_path / "run.mcap")
    for number, (topic, message) in enumerate(sent, 1):
        message.header = Header("/test", number, number)
        writer.write(wire.Packet(topic, wire.encode(message), message, message.header))
    writer.close()
    settings = {"log": str(writer.path), "start_offset": 0.1, "rate": "max"}
    graph, plans = LocalGraph([NodeSpec("player", parameters=settings)]), []
    graph.listen(topics.PLAN.under("circle"), plans.append)
    graph.run()
    assert [(plan.frame, [state.frame for state in plan.played]) for plan in plans] == [expected]
