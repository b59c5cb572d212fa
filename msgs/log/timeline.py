"""A log's own clock: game seconds, counted on through its episodes."""

from collections.abc import Iterable, Iterator

from geofriends.msgs.agent import Status
from geofriends.msgs.game import Action, Level, State
from geofriends.msgs.wire import Packet

_FRAME_SECONDS = 0.01


def timed(packets: Iterable[Packet]) -> Iterator[tuple[float, Packet]]:
    """Each message with the game time since the log's start, whatever the speed of the recorded run."""
    episode = frames = 0
    last: int | None = None
    for packet in packets:
        message = packet.message
        if message.episode > episode or isinstance(message, Level):
            episode, last = message.episode, None
        # Only these come on every frame: a latched plan may be far older than the recording.
        if isinstance(message, State | Action | Status) and message.episode == episode:
            if last is not None:
                frames += max(0, message.frame - last)
            last = max(last or 0, message.frame)
        yield round(frames * _FRAME_SECONDS, 2), packet
