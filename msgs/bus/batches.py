"""The recorder's outlet. Waking a recorder for every message would halve a run at full speed."""

import threading
import time

import msgspec
import zmq

from geofriends.msgs.bus.outlet import Outlet

BATCH = b"!batch\0"  # and a msgpack array of frames

_RAPID = 0.0004  # seconds between two messages of a topic; a slower one is never held back
_SIZE = 64
_QUEUE = 1000  # batches
_LONGEST_HOLD = 0.05  # seconds, should the node stop at a breakpoint with a batch half full


class BatchingOutlet(Outlet):
    """Call `flush` before any other use of the socket: until then the timer's thread may be using it."""

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], endpoint: str) -> None:
        super().__init__(context, endpoint, reliable=True, queue=_QUEUE)
        self._held: list[bytes] = []
        self._last_sent: dict[bytes, float] = {}
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def send(self, topic_prefix: bytes, frame: bytes) -> None:
        now = time.monotonic()
        rapid = now - self._last_sent.get(topic_prefix, 0.0) < _RAPID
        self._last_sent[topic_prefix] = now
        with self._lock:
            self._held.append(frame)
        if not rapid or len(self._held) >= _SIZE:
            self.flush()
        elif self._timer is None:
            self._timer = timer = threading.Timer(_LONGEST_HOLD, self._on_timer)
            timer.daemon = True
            timer.start()

    def flush(self) -> None:
        with self._lock:
            if self._held:
                self.socket.send(BATCH + msgspec.msgpack.encode(self._held))
                self._held.clear()

    def _on_timer(self) -> None:
        self._timer = None
        self.flush()


def unbatched(frame: bytes) -> list[bytes]:
    return msgspec.msgpack.decode(frame[len(BATCH) :], type=list[bytes])
