"""The viewer node: shows a graph or a log in a browser, and passes on what the person does there."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import psutil
from msgspec import Meta

from geofriends.msgs import topics
from geofriends.msgs.bus.bus import Bus
from geofriends.msgs.bus.directory import Card
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import CHARACTERS, ROLES, Character, Level, Move, Teleop
from geofriends.msgs.graph import NodeSpec, Reply, Request
from geofriends.msgs.message import Event, node_name
from geofriends.msgs.topics import M, Topic
from geofriends.msgs.wire import Packet
from geofriends.nodes.runtime.node import Node
from geofriends.nodes.runtime.parameters import Parameters
from geofriends.nodes.runtime.process import ProcessHost
from geofriends.nodes.viewer.calls import Calls
from geofriends.nodes.viewer.entries import Entry, encode
from geofriends.nodes.viewer.level_file import LevelFile
from geofriends.nodes.viewer.live import Call, Drive, Live
from geofriends.nodes.viewer.monitor import GraphMonitor
from geofriends.nodes.viewer.narrator import Narrator
from geofriends.nodes.viewer.recording import Recording
from geofriends.nodes.viewer.replies import ReplyOrder
from geofriends.nodes.viewer.server import Server, Serving
from geofriends.nodes.viewer.stall import Stall
from geofriends.nodes.viewer.tab import Tab
from geofriends.sim.levels.reading import BUNDLED

_WATCHED_TICK, _IDLE_TICK = 0.015, 0.25  # seconds between looks at the page's commands
_SNAPSHOT_EVERY, _MEASURE_EVERY = 0.2, 1.0
_WHICH_WORLD = "which world"  # a request's id
# A node declares its topics as it starts, so these are all the nodes that the page could come to call.
_CALLABLE = (
    "/simulator",
    *(NodeSpec(kind, role).name for role in ROLES for kind in ("planner", "controller")),
)


class Settings(Serving):
    log: Annotated[str, Meta(description="A recording to show instead of the graph")] = ""
    keyboard: Annotated[tuple[Character, ...], Meta(description="Those that an open page plays")] = ()
    lifespan: Annotated[float, Meta(gt=0, description="Seconds that a click may wait for its node")] = 5.0


class ViewerNode(Node):
    lossy = True

    def __init__(self, spec: NodeSpec) -> None:
        super().__init__(spec, {"": Settings()})
        self._settings: Settings = self.parameters.groups[""]
        self._live, self._narrator, self._monitor = Live(self._settings.keyboard), Narrator(), GraphMonitor()
        self._stall = Stall(self._monitor, self._narrator.roster)
        self._replies_in_order = ReplyOrder()
        self._calls = Calls(self._settings.lifespan)
        self._unsent: list[tuple[Tab, Call]] = []  # for nodes that have yet to connect to this one
        self._last_snapshot = self._last_measure = time.monotonic()
        self._drivers: dict[Character, dict[Tab, Move]] = {who: {} for who in CHARACTERS}
        self._level_file, self._world_is_known = LevelFile(), False
        log = self._settings.log
        self._server = Server((Recording(log) if log else self._live).serve, self._settings.port)
        if not log:
            self.tap = self._on_packet
            self.interruptible = False  # so that it hears of the crash that ends a launch
            self.log.addFilter(lambda _: not self.finished)  # what it skips as all nodes stop is no news
            self.publications += [topics.REQUEST.under(name) for name in _CALLABLE]
            self.publications += [topics.TELEOP.under(who) for who in CHARACTERS]

    @property
    def _bus(self) -> Bus:
        assert isinstance(self.port, ProcessHost)
        return self.port.bus

    def start(self) -> None:
        self.log.warning("watch at %s", self._server.url)
        if self._settings.browser:
            self._server.open_browser(self.log)
        if not self._settings.log:
            self.port.set_alarm(0)

    def stop(self) -> None:
        if self._live.tabs:
            self._take_snapshot()
            self._live.close()

    def reconfigure(self, parameters: Parameters) -> None:
        raise UserError("the viewer's parameters are fixed once it has started")

    def on_event(self, event: Event) -> None:
        if self._settings.log:
            return
        if event.kind == "left":
            self._on_left(event.value)
            return
        unsent, self._unsent = self._unsent, []
        for tab, call in unsent:
            self._call(tab, call)
        while not self._live.commands.empty():
            tab, command = self._live.commands.get()
            if isinstance(command, Drive):
                self._drive(tab, command.character, command.move)
            else:
                self._call(tab, command)
        now = time.monotonic()
        if now - self._last_measure >= _MEASURE_EVERY:
            self._monitor.measure(now - self._last_measure)
            self._last_measure = now
        if now - self._last_snapshot >= _SNAPSHOT_EVERY:
            self._last_snapshot = now
            self._follow_level_file()
            self._take_snapshot()
        self.port.set_alarm(_WATCHED_TICK if self._live.tabs else _IDLE_TICK)

    def _on_packet(self, packet: Packet) -> None:
        for each in self._replies_in_order.add(packet):
            self._monitor.add(each)
            self._stall.add(each)
            self._show(self._narrator.add(each))
        self._calls.heard_from(node_name(packet.header.sender))
        match message := packet.message:
            case Level():
                self._world_is_known = False
            case Reply(value=str(world)) if message.id == _WHICH_WORLD:
                self._level_file.watch(_path_of(world, self._bus.peers.get(packet.header.sender)))
            case Reply():
                self._calls.close(message)

    def _follow_level_file(self) -> None:
        """While a page is open, a level that is saved starts again as it was saved."""
        requests, level = topics.REQUEST.under("/simulator"), self._narrator.level
        if not (level and self._live.tabs and "/simulator" in self._bus.subscribers(requests.name)):
            return
        if not self._world_is_known:  # a level has only its file's name
            self._world_is_known = True
            self._publish(
                requests, Request(id=_WHICH_WORLD, service="get_parameter", arguments={"name": "world"})
            )
        elif self._level_file.has_changed(level):
            self._publish(requests, Request(id="saved", service="reset", lifespan=self._settings.lifespan))

    def _on_left(self, sender: str) -> None:
        self._monitor.remove(sender)
        self._show(self._narrator.left(sender))
        self._calls.abandon(node_name(sender))
        if node_name(sender) == "/simulator":  # the next one begins with its agents playing
            self._drivers = {who: {} for who in CHARACTERS}

    def _show(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._live.feed.add(entry)

    def _take_snapshot(self) -> None:
        bus = self._bus
        for card in (bus.card, *bus.peers.values()):
            self._monitor.add_card(card)
        activities = dict.fromkeys(self._calls.silent_nodes(), "busy or halted") | _activities(bus)
        graph = self._monitor.snapshot(self._stall.awaited(), activities)
        players = self._narrator.roster.players
        file = {"saves": self._level_file.saves, "error": self._level_file.error}
        self._live.graph = encode("Graph", graph | {"players": players, "file": file, "now": time.time()})

    def _call(self, tab: Tab, call: Call) -> None:
        try:
            if call.node not in _CALLABLE or not self._monitor.is_alive(call.node):
                raise UserError("it is not running")
            requests = topics.REQUEST.under(call.node)
            if call.node in self._bus.subscribers(requests.name):
                self._publish(requests, self._calls.open(tab, call))
            else:
                self._unsent.append((tab, call))
        except UserError as error:
            tab.answer(call.id, error=str(error))

    def _drive(self, tab: Tab, character: Character, move: Move | None) -> None:
        """The tab that spoke last has the character, and the controller once none does."""
        moves = self._drivers[character]
        was_driving = moves.pop(tab, None)
        if move:
            moves[tab] = move
        if move or was_driving:
            latest = next(reversed(moves.values()), None)
            self._publish(topics.TELEOP.under(character), Teleop(move=latest))

    def _publish(self, topic: Topic[M], message: M) -> None:
        """The bus does not bring a node its own messages, and the page has to know of them too."""
        self.port.publish(topic, message)
        assert message.header
        self._on_packet(Packet(topic.name, b"", message, message.header))


def _path_of(world: str, simulator: Card | None) -> Path | None:
    if world in BUNDLED or not simulator:
        return None
    with contextlib.suppress(psutil.Error):
        return Path(psutil.Process(simulator.pid).cwd()) / Path(world).expanduser()
    return None


def _activities(bus: Bus) -> dict[str, str]:
    """What keeps nodes from speaking for themselves."""
    compiling, activities = bus.directory.compiling(), {}
    for card in bus.peers.values():
        if card.id.partition("#")[2] in compiling:
            activities[card.name] = "compiling"
        with contextlib.suppress(psutil.Error, ValueError):
            if card.pid and psutil.Process(card.pid).status() == psutil.STATUS_STOPPED:
                activities[card.name] = "suspended"
    return activities
