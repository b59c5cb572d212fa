"""The page's calls to services. No call waits for another, and no old click disturbs a run."""

import math
import secrets
import time

from geofriends.msgs.errors import UserError
from geofriends.msgs.graph import Reply, Request
from geofriends.nodes.viewer.live import Call
from geofriends.nodes.viewer.tab import Tab

_READING = ("list_", "get_")  # such a service changes nothing, and so may answer however late
_SILENCE = 1.5  # seconds after a call, from which a node that says nothing counts as halted
_MOST_UNHEARD = 500  # calls to a silent node; many more would fill its queue and stall the viewer


class Calls:
    def __init__(self, lifespan: float) -> None:
        self._lifespan = lifespan
        self._open: dict[str, tuple[Tab, Call]] = {}  # by request
        self._unheard: dict[str, list[float]] = {}  # by node: the times of the calls since it last spoke

    def open(self, tab: Tab, call: Call) -> Request:
        request = Request(id=secrets.token_hex(6), service=call.service, arguments=call.arguments)
        # A planner is deaf for as long as it plans, which is no reason to drop what a person has chosen.
        if not (call.service.startswith(_READING) or call.node.endswith("/planner")):
            request.lifespan = self._lifespan - max(0.0, time.time() - call.made_at)
            if request.lifespan <= 0:
                raise UserError(f"the request could not be sent within {self._lifespan:g} s, and was dropped")
        if len(unheard := self._unheard.setdefault(call.node, [])) >= _MOST_UNHEARD:
            raise UserError("it is not answering")
        # A step is answered only once the controllers have acted, so its silence is not the simulator's.
        unheard.append(math.inf if call.service == "step" else time.monotonic())
        self._open[request.id] = tab, call
        return request

    def heard_from(self, node: str) -> None:
        self._unheard.pop(node, None)

    def close(self, reply: Reply) -> None:
        if waiting := self._open.pop(reply.id, None):
            tab, call = waiting
            tab.answer(call.id, reply.value, reply.error)

    def abandon(self, node: str) -> None:
        self.heard_from(node)
        for key in [key for key, (_, call) in self._open.items() if call.node == node]:
            self.close(Reply(id=key, error="it ended before it answered"))

    def silent_nodes(self) -> list[str]:
        return [node for node, times in self._unheard.items() if time.monotonic() - min(times) > _SILENCE]
