"""One node's connection to its graph."""

import logging
import math
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import msgspec
import zmq

from geofriends.msgs import wire
from geofriends.msgs.bus.directory import EVERYTHING, Card, Directory, Registration
from geofriends.msgs.bus.heartbeat import HEARTBEAT, Heartbeat, remove_orphans, store_final, stored_for
from geofriends.msgs.bus.publisher import ALL_TOPICS, QUEUE, Publisher, prefix
from geofriends.msgs.bus.sequence import SequenceTracker
from geofriends.msgs.message import Custom, Header, Message
from geofriends.msgs.topics import TYPES, Topic
from geofriends.msgs.wire import Packet

STARTING = "/_starting"  # a launch keeps this in the graph until all its nodes and programs have joined

_STARTING_LOOK = 0.02  # seconds
_HELLO = b"~"  # and the node's id: subscribing to this is how a node says that it has connected
_HEARTBEAT_EVERY = 1.0  # seconds
_BUSY_WAIT = 0.003  # while messages come quicker than this, polling three sockets costs too much
_POLL_EVERY = 0.02  # however busy the inbox is
_BATCH_DELAY = 0.005  # a subscriber to everything reads in batches: waking for each message slows the run
_LEAVING_WAIT = 0.03  # for the last bytes of a peer that has gone
_LOSSY_WAIT = 1.0  # at start-up, for a subscriber that must never stall anyone


class Left(NamedTuple):
    """A peer has ended, and all that it sent has been received."""

    id: str


class Bus:
    """Every node connects straight to every other. Use it from one thread."""

    def __init__(
        self,
        graph: str,
        name: str,
        publishes: Sequence[Topic[Any]] = (),
        subscribes: Iterable[Topic[Any]] = (),
        *,
        everything: bool = False,
        lossy: bool = False,
        services: Mapping[str, str] = {},
    ) -> None:
        self.directory = Directory(graph)
        self.peers: dict[str, Card] = {}
        self._log = logging.getLogger(name.replace("/_", "gf ", 1))
        self._everything = everything
        self._types: dict[str, type[Message]] = {topic.name: topic.type for topic in subscribes}
        wanted = {topic: kind.__name__ for topic, kind in self._types.items()}
        wanted |= {EVERYTHING: ""} if everything else {}
        self.registration = Registration(self.directory, name)
        self.card = card = self.registration.card
        card.publishes = {topic.name: topic.type.__name__ for topic in publishes}
        card.subscribes, card.skips, card.services = wanted, lossy, dict(services)

        self._prefixes = {topic: prefix(topic) for topic in card.publishes}
        self._is_latched = {topic.name for topic in publishes if topic.latched}
        self._latched: dict[str, bytes] = {}
        self._sent: dict[str, int] = {}
        self._sequences = SequenceTracker(self._log)
        self._connected: set[str] = set()  # the peers whose subscriptions are in place
        self._leaving: dict[str, float] = {}  # when each was found dead
        self._closed: set[str] = set()  # the peers that have sent their final heartbeat
        self._busy, self._next_poll, self._next_heartbeat = False, 0.0, 0.0

        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        try:
            self._reliable = Publisher(self._context, card.reliable, reliable=True)
            self._lossy = Publisher(self._context, card.lossy, reliable=False)
            self._inbox = self._context.socket(zmq.SUB)
            self._inbox.setsockopt(zmq.RCVHWM, QUEUE)
            self._inbox.setsockopt(zmq.RCVTIMEO, 0 if everything else round(_BUSY_WAIT * 1000))
            topics = [ALL_TOPICS] if everything else map(prefix, self._types)
            for subscription in (*topics, HEARTBEAT, _HELLO + card.id.encode()):
                self._inbox.subscribe(subscription)
            self._poller = zmq.Poller()
            for socket in (self._reliable.socket, self._lossy.socket, self._inbox):
                self._poller.register(socket, zmq.POLLIN)
            earlier = self.directory.cards() if lossy else []
            self.registration.publish()
            for peer in self.directory.cards():
                self._connect(peer)
            if lossy:
                self._sequences.earlier_senders = {*self.peers, *(peer.id for peer in earlier)}
        except BaseException:
            self._context.destroy(linger=0)
            self.registration.withdraw()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self, linger: float | None = 2.0) -> None:
        """Waits up to `linger` seconds, or for as long as it takes, until subscribers have everything."""
        if self._context.closed:
            return
        try:
            self._send_heartbeat(final=True)
            store_final(self.directory, Heartbeat(self.card.id, self._sent, final=True))
            self._inbox.close(0)
            self._lossy.socket.close(200)
            self._reliable.socket.close(-1 if linger is None else round(linger * 1000))
            self._context.term()
        finally:
            self.registration.withdraw()
            remove_orphans(self.directory)

    @property
    def is_held(self) -> bool:
        """Whether a launch is still waiting for some of its programs to join."""
        return any(card.name == STARTING for card in self.directory.cards())

    def await_subscribers(self, limit: float = math.inf) -> None:
        """Returns once all who subscribe to our topics are sure to get them, a starting launch's too."""
        deadline = time.monotonic() + limit
        while self.is_held and time.monotonic() < deadline:
            time.sleep(_STARTING_LOOK)
        self.await_listeners(self.card.publishes, limit)

    def await_listeners(self, topics: Collection[str], limit: float) -> None:
        """Returns once every node that is running now, and subscribes to these, is sure to get them."""
        for card in self.directory.cards():
            self._connect(card)
        started, said = time.monotonic(), ""
        while (waited := time.monotonic() - started) < limit:
            late = [
                peer
                for peer in self.peers.values()
                if peer.id not in self._connected
                and peer.id not in self._leaving
                and peer.hears(topics)
                and not (peer.skips and waited > _LOSSY_WAIT)
            ]
            if not late:
                return
            if waited > 2 * _LOSSY_WAIT and not said:
                said = ", ".join(peer.name for peer in late)
                self._log.warning("waiting for %s, which is busy or stopped", said)
            if any(zmq.select([self._reliable.socket, self._lossy.socket], [], [], timeout=0.1)):
                self._serve_subscriptions()
            else:
                alive = {card.id for card in self.directory.cards()}
                self._leaving |= {peer.id: math.inf for peer in late if peer.id not in alive}

    def subscribers(self, topic: str) -> list[str]:
        """The names of the connected nodes that ask for this very topic."""
        connected = (peer for peer in self.peers.values() if peer.id in self._connected)
        return [peer.name for peer in connected if topic in peer.subscribes]

    @property
    def is_idle(self) -> bool:
        """Whether no message is waiting to be received."""
        return not self._inbox.poll(0)

    def has_listener(self, topic: str) -> bool:
        return self._reliable.wants(self._prefixes[topic]) or self._lossy.wants(self._prefixes[topic])

    def publish(self, topic: str, message: Message) -> None:
        """Sends a message, and gives it a header unless it has one."""
        seq = self._sent[topic] = self._sent.get(topic, 0) + 1
        if message.header is None:
            message = msgspec.structs.replace(message, header=Header(self.card.id, seq, time.time_ns()))
        topic_prefix = self._prefixes[topic]
        frame = topic_prefix + wire.encode(message)
        if self._reliable.wants(topic_prefix):
            self._reliable.socket.send(frame)
        if self._lossy.wanted and self._lossy.wants(topic_prefix):
            self._lossy.socket.send(frame)
        if topic in self._is_latched:
            self._latched.pop(topic, None)  # keeps them in the order of sending
            self._latched[topic] = frame

    def receive(self, timeout: float = math.inf) -> Packet | Left | None:
        """The next message or departure; None when the time is up, or early when a peer has connected."""
        now = time.monotonic()
        deadline = now + timeout
        while True:
            frame = None
            if self._busy and now < self._next_poll and deadline - now > _BUSY_WAIT:
                frame = self._read_without_polling()
            elif self._poll(deadline - now):
                return None
            elif self._busy:
                frame = self._inbox.recv()
            elif left := self._departure():
                return left
            if frame is not None and (packet := self._unpack(frame)):
                return packet
            now = time.monotonic()
            if now >= deadline:
                return None

    def _read_without_polling(self) -> bytes | None:
        try:
            return self._inbox.recv()
        except zmq.Again:
            self._busy = False
            if self._everything:
                time.sleep(_BATCH_DELAY)
            return None

    def _poll(self, timeout: float) -> bool:
        """Waits on every socket, does the periodic work, and tells whether a peer has connected."""
        timeout = min(timeout, _LEAVING_WAIT if self._leaving else _HEARTBEAT_EVERY)
        ready = dict(self._poller.poll(math.ceil(max(0, timeout) * 1000)))
        now = time.monotonic()
        self._busy, self._next_poll = self._inbox in ready, now + _POLL_EVERY
        if now >= self._next_heartbeat:
            self._send_heartbeat(final=False)
            self._read_final_heartbeats()
        has_subscriptions = self._reliable.socket in ready or self._lossy.socket in ready
        return has_subscriptions and self._serve_subscriptions()

    def _unpack(self, frame: bytes) -> Packet | None:
        name, _, payload = frame.partition(b"\0")
        topic = name.decode(errors="replace")
        try:
            if frame.startswith(HEARTBEAT):
                heartbeat = msgspec.msgpack.decode(payload, type=Heartbeat)
                self._sequences.compare(heartbeat.sender, heartbeat.sent)
                if heartbeat.final:
                    self._closed.add(heartbeat.sender)
                return None
            kind = self._types.get(topic)
            if kind is None and not self._everything:
                raise wire.Malformed("nothing here subscribes to it")
            packet = wire.decode(topic, payload, kind or Custom)
        except ValueError as error:
            self._log.warning("dropped a malformed message on %s: %s", topic[:80], error)
            return None
        return packet if self._sequences.is_new(packet) else None

    def _serve_subscriptions(self) -> bool:
        """Sends latched messages to new subscribers, and tells whether a peer has connected."""
        greeted = False
        for publisher in (self._reliable, self._lossy):
            asked = set()
            for subscribed, what in publisher.changes():
                peer = what.removeprefix(_HELLO).decode(errors="replace")
                if not what.startswith(_HELLO):
                    asked |= {what} if subscribed else set()
                elif subscribed:
                    self._connected.add(peer)
                    greeted = True
                elif peer in self.peers:
                    self._leaving[peer] = math.inf
                else:
                    self._connected.discard(peer)
            for topic, frame in self._latched.items():
                if ALL_TOPICS in asked or self._prefixes[topic] in asked:
                    publisher.socket.send(frame)
        # A newcomer is heard only once it can hear us, so that no answer to it is lost.
        for card in self.directory.cards() if greeted else ():
            if card.id in self._connected:
                self._connect(card)
        return greeted

    def _connect(self, card: Card) -> None:
        if card.id == self.card.id or card.id in self.peers:
            return
        try:
            self._inbox.connect(card.lossy if self.card.skips else card.reliable)
        except zmq.ZMQError as error:
            self._log.warning("cannot connect to %s: %s", card.name, error)
            return
        self.peers[card.id] = card
        if self._everything:
            for topic, kind in card.publishes.items():
                self._types.setdefault(topic, TYPES.get(kind, Custom))

    def _departure(self) -> Left | None:
        """Called only with an empty inbox, since disconnecting drops what has not been read."""
        now = time.monotonic()
        for peer, since in self._leaving.items():
            if since == math.inf and self.directory.card(peer) is None:
                self._leaving[peer] = now
            elif now - since >= _LEAVING_WAIT:
                card = self.peers.pop(peer)
                self._inbox.disconnect(card.lossy if self.card.skips else card.reliable)
                self._read_final_heartbeats()
                if self._sequences.forget(peer) and self.card.skips and peer not in self._closed:
                    self._log.warning("%s ended abruptly: its last messages may have been skipped", card.name)
                del self._leaving[peer]
                self._connected.discard(peer)
                self._closed.discard(peer)
                return Left(peer)
        return None

    def _read_final_heartbeats(self) -> None:
        """Counts what publishers that have ended sent in vain, once nothing more can come from them."""
        for path, heartbeat in stored_for(self.directory, self.card.id) if self.card.skips else ():
            if heartbeat.sender in self.peers:
                self._leaving.setdefault(heartbeat.sender, math.inf)
            elif self.directory.card(heartbeat.sender) is None:
                sent = {topic: seq for topic, seq in heartbeat.sent.items() if self.card.hears([topic])}
                self._sequences.settle(heartbeat.sender, sent)
                path.unlink(missing_ok=True)

    def _send_heartbeat(self, final: bool) -> None:
        self._next_heartbeat = time.monotonic() + _HEARTBEAT_EVERY
        if self._sent and self._lossy.wanted:
            heartbeat = Heartbeat(self.card.id, self._sent, final)
            self._lossy.socket.send(HEARTBEAT + msgspec.msgpack.encode(heartbeat))
