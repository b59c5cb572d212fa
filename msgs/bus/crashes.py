"""Tells a graph, and so its recorder and its viewer, that a node has died."""

from geofriends.msgs import topics
from geofriends.msgs.bus.bus import Bus
from geofriends.msgs.graph import Crash

_WAIT = 5.0  # seconds for a listener that is busy


def announce(bus: Bus, crash: Crash) -> None:
    """`bus` must publish /crash. It is never the dead node's own, whose messages have to replay."""
    bus.await_subscribers(limit=_WAIT)
    bus.publish(topics.CRASH.name, crash)
