from geofriends.msgs.graph import Reply, Request
from geofriends.msgs.message import Header
from geofriends.msgs.wire import Packet
from geofriends.nodes.viewer.marks import ChangeMarks
from geofriends.nodes.viewer.replies import ReplyOrder


def test_a_change_is_marked_once_whether_its_request_or_its_reply_arrives_first():
    asked = Request(id="1", service="set_parameter", arguments={"name": "kp", "value": 7})
    request = Packet("/circle/controller/request", b"", asked, Header(sender="/_call#1", seq=1, time_ns=1))
    header = Header(sender="/circle/controller#2", seq=1, time_ns=2)
    reply = Packet("/circle/controller/reply", b"", Reply(id="1"), header)
    for arrivals in ((request, reply), (reply, request)):
        order, changes = ReplyOrder(), ChangeMarks()
        marks = [mark for packet in arrivals for each in order.add(packet) for mark in changes.add(each, 0)]
        assert len(marks) == 1
        assert not changes.is_changing("/circle/controller")
