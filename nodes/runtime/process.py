"""Runs one node in this process, on the ZeroMQ bus."""

import contextlib
import inspect
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from geofriends.msgs import topics
from geofriends.msgs.bus.bus import Bus, Left
from geofriends.msgs.graph import Request
from geofriends.msgs.message import Event, Message
from geofriends.msgs.signals import on_ending
from geofriends.msgs.wire import Packet
from geofriends.nodes.runtime.bookmark import Bookmark
from geofriends.nodes.runtime.compiling import watching_compiler
from geofriends.nodes.runtime.host import Host
from geofriends.nodes.runtime.node import Node

_CATCH_UP = 0.05  # the most seconds by which a late clock runs fast to make up
_DRAIN = 0.05
_HELD_LOOK = 0.02
_WAKE_EVERY = 0.1  # seconds, to move the bookmark and to see whether another thread has set `finished`
_LOSSY_START = 1.5  # seconds that a lossy node waits for its subscribers, one of which may be at a breakpoint


class Stop(BaseException):
    """A signal asks the node to end."""


class ProcessHost(Host):
    bus: Bus
    signal = 0  # the one that has stopped it

    def __init__(self, node: Node) -> None:
        super().__init__(node, sender="")
        self._alarm: float | None = None
        self._last_alarm = 0.0
        self.bookmark = Bookmark.open()
        self._sent_ns: list[int] = []  # when the latest inputs were sent

    def send(self, topic: str, message: Message) -> None:
        self.bus.publish(topic, message)

    def has_listener(self, topic: str) -> bool:
        return self.bus.has_listener(topic)

    def count_episode(self) -> int:
        return self.bus.directory.next_episode()

    def set_alarm(self, seconds: float) -> None:
        now = time.monotonic()
        self._alarm = (self._last_alarm if now - self._last_alarm < seconds + _CATCH_UP else now) + seconds

    def spin(
        self,
        graph: str,
        on_started: Callable[[], None],
        quiet: float = 1.0,
        on_failed: Callable[[Exception], None] = lambda _: None,
    ) -> None:
        """Runs the node until it is finished or a signal stops it.

        After `quiet` seconds with no input, it says what it is waiting for.
        If a callback raises, `on_failed` is called while the node is still in the graph.
        """
        node, self.bookmark.done_ns = self.node, time.time_ns()
        services = {name: _help(service) for name, service in node.services.items()}
        options: dict[str, Any] = {"everything": bool(node.tap), "lossy": node.lossy, "services": services}
        with contextlib.suppress(Stop), contextlib.ExitStack() as cleanup:
            cleanup.enter_context(self._ending())
            self.bus = Bus(graph, node.name, self.publications, self.subscriptions, **options)
            cleanup.enter_context(self.bus)
            self.sender = self.bus.card.id
            early = self._early_inputs(_LOSSY_START if node.lossy else math.inf)
            first = list(itertools.islice(early, 1))  # it starts once the launch lets it, or it is called
            self.start()
            cleanup.callback(node.stop)
            on_started()
            with watching_compiler(self.bus.registration.set_compiling):
                try:
                    for received in itertools.chain(first, early):
                        if node.finished:
                            break
                        self._dispatch(received)
                    self._loop(quiet)
                except Exception as error:
                    node.interruptible = False  # no signal may turn a crash into a clean end
                    on_failed(error)
                    raise
            if node.interruptible and not self.bookmark.must_end:
                self.bus.close(linger=None)  # it finished by itself: its last word must arrive
            else:
                self._drain()
        self.bookmark.moment, self.bookmark.done_ns = (0, 0), 0

    @contextlib.contextmanager
    def _ending(self) -> Iterator[None]:
        """Lets a launch end the node, and see it fail."""
        if threading.current_thread() is threading.main_thread():  # no other gets signals
            on_ending(self._on_signal)
            yield
            return
        self.bookmark.threads += 1
        try:
            yield
        except Exception:
            self.bookmark.has_failed = True
            raise
        finally:
            self.bookmark.threads -= 1

    def _early_inputs(self, limit: float) -> Iterator[Packet | Left]:
        """While a launch holds the graph, only requests, since a program may call before it joins."""
        deadline, kept = time.monotonic() + limit, []
        while self.bus.is_held and time.monotonic() < deadline:
            match self.bus.receive(_HELD_LOOK):
                case Packet(message=Request()) as packet if packet.topic in self._callbacks:
                    # A caller that was here before us is heard before it can hear the reply.
                    self.bus.await_listeners([topics.REPLY.under(self.node.name).name], limit)
                    yield packet
                case Packet() | Left() as received:
                    kept.append(received)
        self.bus.await_listeners(self.bus.card.publishes, limit)
        yield from kept

    def _loop(self, quiet: float) -> None:
        node, reported, last_input = self.node, None, time.monotonic()
        while not (node.finished or self.bookmark.must_end):
            wait = math.inf if self._alarm is None else self._alarm - time.monotonic()
            if received := self.bus.receive(min(wait, _WAKE_EVERY)):
                self._dispatch(received)
                last_input = time.monotonic()
            elif self.bus.is_idle:
                self.bookmark.done_ns = time.time_ns()
            if time.monotonic() - last_input >= quiet:
                awaited = node.waiting_for()
                if awaited and awaited != reported:
                    node.log.info("waiting for %s", awaited)
                reported = awaited
            if self._alarm is not None and time.monotonic() >= self._alarm:
                self._last_alarm, self._alarm = self._alarm, None
                self.notify(Event("alarm"))

    def _dispatch(self, received: Packet | Left) -> None:
        if isinstance(received, Left):
            self.notify(Event("left", received.id))
            return
        self.bookmark.moment = received.message.episode, received.message.frame
        if self.node.tap:
            self.node.tap(received)
        if received.topic in self._callbacks:
            self.deliver(received.topic, received.message)
        self.bookmark.moment = 0, 0
        # The bus takes from each peer in turn, so none has a message that is older than a whole round.
        self._sent_ns.append(received.header.time_ns or time.time_ns())
        if len(self._sent_ns) > len(self.bus.peers):
            self.bookmark.done_ns = min(self._sent_ns)
            self._sent_ns.clear()

    def _drain(self) -> None:
        """Takes in what was sent before the signal, however long the backlog."""
        cutoff, newest = time.time_ns() + _DRAIN * 1e9, -math.inf
        # `receive` returns early when a peer connects, so one empty answer is not yet the end.
        while newest < cutoff and (received := self.bus.receive(_DRAIN) or self.bus.receive(_DRAIN)):
            self._dispatch(received)
            if not isinstance(received, Left):
                newest = received.header.time_ns or time.time_ns()

    def _on_signal(self, number: int, _: object) -> None:
        self.node.finished, self.signal = True, number
        if self.node.interruptible:
            raise Stop


def _help(service: Callable[..., object]) -> str:
    return f"{{{', '.join(inspect.signature(service).parameters)}}} {inspect.getdoc(service) or ''}"
