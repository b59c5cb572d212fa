"""Which characters people are playing, at a point in a graph's messages."""

from msgspec import msgpack

from geofriends.msgs import topics
from geofriends.msgs.game import CHARACTERS, MOVES, Character, Clock, Level, Move, Teleop
from geofriends.msgs.graph import NodeInfo
from geofriends.msgs.message import Event
from geofriends.msgs.roster import remapping
from geofriends.msgs.wire import Packet

_TOPICS = {topics.TELEOP.under(who).name: who for who in CHARACTERS}


class HeldMoves:
    """The simulator's clock says. If a log has no clock, or an older one, the people's own messages do."""

    def __init__(self) -> None:
        self._held: dict[Character, tuple[Move, str]] = {}  # with the sender, unless the clock said
        self._topics = _TOPICS
        self._game = ""  # the simulator's id
        self._clock_says = False

    @property
    def moves(self) -> dict[Character, Move]:
        return {who: move for who, (move, _) in self._held.items()}

    def add(self, packet: Packet) -> None:
        message, sender = packet.message, packet.header.sender
        for cause in packet.header.causes:
            if isinstance(cause, Event) and cause.kind == "left":
                self._held = {who: held for who, held in self._held.items() if held[1] != cause.value}
        if isinstance(message, Level | Clock):
            if self._game not in ("", sender):  # a new simulator begins with its agents playing
                self._held = {}
            self._game = sender
        match message:
            case Clock():
                self._clock_says = "teleop" in msgpack.decode(packet.payload)
                if self._clock_says:
                    self._held = {who: (move, "") for who, move in message.teleop.items()}
            case NodeInfo() if message.spec.kind == "simulator":
                names = remapping(message.spec)
                self._topics = {names.get(name, name): who for name, who in _TOPICS.items()}
            case Teleop(move=move) if not self._clock_says and (who := self._topics.get(packet.topic)):
                if move is None:
                    self._held.pop(who, None)
                elif move in MOVES[who]:
                    self._held[who] = move, sender
