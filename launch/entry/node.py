"""The node that stands in for the simulator, while the official game runs on its own clock."""

import time
from collections.abc import Callable, Collection
from functools import partial

from geofriends.launch.entry.protocol import End, Pipes, Setup
from geofriends.launch.entry.sensing import Sensing
from geofriends.msgs import topics
from geofriends.msgs.game import MOVES, Action, Character
from geofriends.msgs.graph import NodeSpec
from geofriends.msgs.message import Event
from geofriends.nodes.runtime.node import Node
from geofriends.nodes.runtime.reports import clock_of, is_clock_due, result_of

_GLANCE, _IDLE = 0.002, 0.02  # seconds between looks at the pipe, and at the bus, while waiting on the other


class GameNode(Node):
    """It waits on the bus while an action is due, and otherwise on the game's pipe."""

    def __init__(
        self,
        pipes: Pipes,
        played: Collection[Character],
        check: Callable[[], None],
        is_compiling: Callable[[], object],
    ) -> None:
        """`check` raises if another node has died."""
        super().__init__(NodeSpec("game"), {})
        self._pipes, self._played, self._check = pipes, played, check
        self._is_compiling = is_compiling
        self.publications += topics.LEVEL, topics.STATE, topics.CLOCK, topics.RESULT
        for who in played:
            self.subscriptions[topics.ACTION.under(who)] = partial(self._on_action, who)
        self._sensing: Sensing | None = None
        self._due: set[Character] = set()
        self._run, self._started = 0, 0.0

    def start(self) -> None:
        self.port.set_alarm(0)

    def on_event(self, event: Event) -> None:
        if event.kind != "alarm":
            return
        self._check()
        sensors = self._pipes.sensors(0 if self._due else _IDLE)
        if isinstance(sensors, Setup):
            self._run, self._sensing = sensors.run, Sensing(sensors, self.port.next_episode())
            self.port.publish(topics.LEVEL, self._sensing.level)
            self._publish(self._sensing)
        elif sensors and self._sensing:
            self._sensing.update(sensors)
            self._publish(self._sensing)
            if isinstance(sensors, End):
                self._publish_result(self._sensing, sensors.caught)
        if self._due and self._sensing and self._sensing.state.frame == 0:  # the game waits
            if self._is_compiling():
                self._pipes.compiling()
            self.port.set_alarm(_IDLE)
        else:
            self.port.set_alarm(_GLANCE if self._due else 0)

    def _on_action(self, who: Character, action: Action) -> None:
        state = self._sensing and self._sensing.state
        if not state or action.episode != state.episode or action.move not in MOVES[who]:
            return
        self._pipes.move(self._run, action.frame, who, action.move)
        if action.frame == 0:
            self._started = time.perf_counter()
        if action.frame == state.frame:
            self._due.discard(who)
        if not self._due:
            self.port.set_alarm(0)

    def _publish(self, sensing: Sensing) -> None:
        state = sensing.state
        self.port.publish(topics.STATE, state)
        self._due = set() if state.over else set(self._played)
        for who in sensing.level.starts:
            if who not in self._played and not state.over:
                self._pipes.move(self._run, state.frame, who, "none")
        if is_clock_due(state):
            self.port.publish(topics.CLOCK, clock_of(sensing.level, state, paused=False))

    def _publish_result(self, sensing: Sensing, caught: int) -> None:
        result = result_of(sensing.level, sensing.state, caught, time.perf_counter() - self._started)
        self.port.publish(topics.RESULT, result)
